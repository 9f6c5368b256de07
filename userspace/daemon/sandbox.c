// SPDX-License-Identifier: GPL-2.0-only
#include <argz.h>
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/text.h"
#include "sandbox.h"

#define PROC_PREFIX "/proc/"
#define PROC_MOUNT_FLAGS (MS_NOSUID | MS_NODEV | MS_NOEXEC)

/* The restrictions that a new procfs inherits from the one that it overmounts. */
struct proc_restrictions {
	unsigned long mount_flags;
	char *options; /* argz vector */
	size_t options_size;
	char *submounts; /* argz vector of paths relative to /proc */
	size_t submounts_size;
};

/* The kernel removes @capability from the ambient set too. */
static int clear_capability(int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
	struct __user_cap_data_struct *word = &sets[CAP_TO_INDEX(capability)];

	if (syscall(SYS_capget, &header, sets))
		return -1;
	word->effective &= ~CAP_TO_MASK(capability);
	word->permitted &= ~CAP_TO_MASK(capability);
	word->inheritable &= ~CAP_TO_MASK(capability);
	return syscall(SYS_capset, &header, sets);
}

int ringnl_drop_child_privileges(void)
{
	const char *setting = getenv("RINGNL_DROP_SYS_ADMIN");

	if (!setting || !strcmp(setting, "no"))
		return 0;
	/*
	 * The process has the daemon's memory and file descriptors. Once it has no more
	 * capabilities than the other children, only this denies them ptrace access to it.
	 */
	if (prctl(PR_SET_DUMPABLE, 0, 0, 0, 0))
		return -1;
	/* Without no_new_privs, execve() gives root every capability in the bounding set. */
	if (prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1 &&
	    prctl(PR_CAPBSET_DROP, CAP_SYS_ADMIN, 0, 0, 0))
		return -1;
	return clear_capability(CAP_SYS_ADMIN);
}

static int parse_proc_options(struct proc_restrictions *restrictions, const struct mntent *entry)
{
	static const char *const names[] = { "hidepid", "gid", "subset" };

	restrictions->mount_flags = hasmntopt(entry, MNTOPT_RO) ? MS_RDONLY : 0;
	restrictions->options_size = 0;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const char *option = hasmntopt(entry, names[i]);

		if (option && argz_add(&restrictions->options, &restrictions->options_size,
				       ringnl_sprintf("%.*s", (int)strcspn(option, ","), option)))
			return -1;
	}
	argz_stringify(restrictions->options, restrictions->options_size, ',');
	return 0;
}

/* A new mount namespace lists a mount after its parent, so the last /proc is the visible one. */
static int read_proc_restrictions(struct proc_restrictions *restrictions)
{
	FILE *table = setmntent("/proc/self/mounts", "r");
	const size_t prefix_length = strlen(PROC_PREFIX);
	struct mntent *entry;
	int err = 0;

	if (!table)
		return -1;
	while (!err && (entry = getmntent(table))) {
		const char *path = entry->mnt_dir;

		/* getmntent() skips the empty source of a mount, and so shifts the fields. */
		if (*path != '/') {
			path = entry->mnt_fsname;
			entry->mnt_opts = entry->mnt_type;
		}
		/* /proc/PID would name another process in the new PID namespace. */
		if (!strncmp(path, PROC_PREFIX, prefix_length) && !isdigit((u8)path[prefix_length]))
			err = argz_add(&restrictions->submounts, &restrictions->submounts_size,
				       path + prefix_length);
		else if (!strcmp(path, "/proc"))
			err = parse_proc_options(restrictions, entry);
	}
	if (ferror(table))
		err = -1;
	endmntent(table);
	return err ? -1 : 0;
}

/* The source is an O_PATH descriptor because a path would trigger the binfmt_misc automount. */
static int bind_submount(int old_proc_fd, const char *relative_path)
{
	int source_fd = openat(old_proc_fd, relative_path, O_PATH | O_CLOEXEC);
	int err;

	/* ENOENT: another submount covers this one. */
	if (source_fd < 0)
		return errno == ENOENT ? 0 : -1;
	err = mount(ringnl_sprintf("/proc/self/fd/%d", source_fd),
		    ringnl_sprintf(PROC_PREFIX "%s", relative_path), nullptr, MS_BIND | MS_REC,
		    nullptr);
	close(source_fd);
	return err;
}

static int mount_restricted_proc(const struct proc_restrictions *restrictions)
{
	int old_proc_fd = open("/proc", O_PATH | O_CLOEXEC);
	const char *path = nullptr;
	int err;

	if (old_proc_fd < 0)
		return -1;
	err = mount("proc", "/proc", "proc", PROC_MOUNT_FLAGS | restrictions->mount_flags,
		    restrictions->options_size ? restrictions->options : nullptr);
	while (!err &&
	       (path = argz_next(restrictions->submounts, restrictions->submounts_size, path)))
		err = bind_submount(old_proc_fd, path);
	close(old_proc_fd);
	return err;
}

int ringnl_mount_proc(void)
{
	struct proc_restrictions restrictions = {};
	struct statfs filesystem;
	struct statx directory;
	int err;

	if (statfs("/proc", &filesystem) || statx(AT_FDCWD, "/proc", 0, 0, &directory))
		return -1;
	if (!(directory.stx_attributes & STATX_ATTR_MOUNT_ROOT))
		return mount_restricted_proc(&restrictions);
	/* Another file system on /proc, as from InaccessiblePaths=/proc, restricts all of it. */
	if (filesystem.f_type != PROC_SUPER_MAGIC)
		return 0;
	err = read_proc_restrictions(&restrictions) ?: mount_restricted_proc(&restrictions);
	free(restrictions.options);
	free(restrictions.submounts);
	return err;
}
