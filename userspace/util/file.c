// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <linux/limits.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "file.h"
#include "temporary_file.h"
#include "text.h"

#define ACL_ATTRIBUTE "system.posix_acl_access"

enum write_method {
	WRITE_SPECIAL, /* a device or a FIFO: directly */
	WRITE_LIVE, /* a new or empty file that is read while it grows: directly */
	WRITE_REPLACE, /* to a temporary file, which is renamed */
	WRITE_OVERWRITE, /* to memory, which is copied into a file that cannot be replaced */
};

struct output_file {
	struct output_file *next;
	FILE *stream;
	enum write_method method;
	bool is_new;
	int target_fd; /* -1 while the target does not exist */
	int memory_fd; /* -1 except for WRITE_OVERWRITE */
	struct ringnl_temporary_file temporary; /* for WRITE_REPLACE */
	char resolved_path[PATH_MAX];
};

static struct output_file *open_files;

static const char *format_write_error(const char *path)
{
	return ringnl_sprintf("cannot write '%s': %m", path);
}

bool ringnl_is_same_file(const char *path, const char *other_path)
{
	struct stat a, b;

	if (stat(path, &a) || stat(other_path, &b))
		return !strcmp(path, other_path);
	return a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

const char *ringnl_check_distinct_outputs(const char *path, const char *other_path)
{
	if (path && other_path && ringnl_is_same_file(path, other_path))
		return ringnl_sprintf("'%s' is the file of two outputs: specify one for each",
				      path);
	return nullptr;
}

const char *ringnl_set_output_file(void *field, const char *path)
{
	struct stat status;

	*(const char **)field = path;
	if (!stat(path, &status)) {
		errno = EISDIR;
		return S_ISDIR(status.st_mode) || access(path, W_OK) ? format_write_error(path) :
								       nullptr;
	}
	if (errno != ENOENT || !*path || access(dirname(strdupa(path)), W_OK))
		return format_write_error(path);
	return nullptr;
}

/*
 * Follows the symlinks in the last component of @path, whose target need not exist. A link in
 * /proc, such as the target of /dev/stdout, refers to an open descriptor and is not followed.
 */
static int resolve_symlinks(const char *path, char resolved_path[PATH_MAX])
{
	for (int link_count = 0; link_count <= 2 * MAXSYMLINKS; link_count++) {
		char target[PATH_MAX] = {}, directory_buffer[PATH_MAX];
		struct statfs file_system;
		const char *directory;

		if (snprintf(resolved_path, PATH_MAX, "%s", path) >= PATH_MAX) {
			errno = ENAMETOOLONG;
			return -1;
		}
		if (readlink(resolved_path, target, sizeof(target) - 1) < 0)
			return 0;
		directory = dirname(strcpy(directory_buffer, resolved_path));
		if (statfs(directory, &file_system))
			return -1;
		if (file_system.f_type == PROC_SUPER_MAGIC)
			return 0;
		path = *target == '/' ? ringnl_sprintf("%s", target) :
					ringnl_sprintf("%s/%s", directory, target);
	}
	errno = ELOOP;
	return -1;
}

/* Returns whether a rename to @path is permitted, and is visible to every user of the file. */
static bool is_replaceable(const char *path)
{
	struct statx status;

	return !statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_TYPE | STATX_NLINK, &status) &&
	       S_ISREG(status.stx_mode) && status.stx_nlink == 1 &&
	       !(status.stx_attributes & STATX_ATTR_MOUNT_ROOT) &&
	       !faccessat(AT_FDCWD, dirname(strdupa(path)), W_OK, AT_EACCESS);
}

static int copy_acl(int to_fd, int from_fd)
{
	char acl[XATTR_SIZE_MAX];
	ssize_t size = fgetxattr(from_fd, ACL_ATTRIBUTE, acl, sizeof(acl));

	if (size >= 0)
		return fsetxattr(to_fd, ACL_ATTRIBUTE, acl, size, 0);
	/* @to_fd may have inherited the default ACL of its directory. */
	if (errno == ENODATA && !fremovexattr(to_fd, ACL_ATTRIBUTE))
		return 0;
	return errno == ENODATA || errno == EOPNOTSUPP ? 0 : -1;
}

static int copy_permissions(int to_fd, int from_fd, const struct stat *status)
{
	if (fchown(to_fd, status->st_uid, status->st_gid) || copy_acl(to_fd, from_fd))
		return -1;
	return fchmod(to_fd, status->st_mode & ALLPERMS);
}

/* This function and the next two return the descriptor to write to, or -1. */
static int open_temporary(struct output_file *output, mode_t mode)
{
	if (ringnl_temporary_file_open(&output->temporary, output->resolved_path, mode, false))
		return -1;
	output->method = WRITE_REPLACE;
	return output->temporary.fd;
}

static int open_replacement(struct output_file *output, const struct stat *status)
{
	if (is_replaceable(output->resolved_path)) {
		int fd = open_temporary(output, 0600);

		if (fd < 0 || !copy_permissions(fd, output->target_fd, status))
			return fd;
		ringnl_temporary_file_close(&output->temporary);
	}
	output->method = WRITE_OVERWRITE;
	output->memory_fd = memfd_create("ringnl-output", MFD_CLOEXEC);
	return output->memory_fd;
}

static int open_output(struct output_file *output, const char *path, bool is_live)
{
	struct stat status;

	output->is_new = stat(path, &status);
	if ((output->is_new && errno != ENOENT) || resolve_symlinks(path, output->resolved_path))
		return -1;
	if (output->is_new && !is_live)
		return open_temporary(output, DEFFILEMODE);
	/* Open the target even before a rename, which ignores its mode and fs.protected_regular. */
	output->target_fd = open(path, O_WRONLY | O_CREAT | O_NOCTTY | O_CLOEXEC, DEFFILEMODE);
	if (output->target_fd < 0 || fstat(output->target_fd, &status))
		return -1;
	if (S_ISREG(status.st_mode) && (status.st_size || !is_live))
		return open_replacement(output, &status);
	output->method = S_ISREG(status.st_mode) ? WRITE_LIVE : WRITE_SPECIAL;
	return output->target_fd;
}

static int copy_range(const struct output_file *output, off_t offset, off_t end)
{
	if (lseek(output->target_fd, offset, SEEK_SET) < 0)
		return -1;
	while (offset < end)
		if (sendfile(output->target_fd, output->memory_fd, &offset, end - offset) <= 0)
			return -1;
	return 0;
}

/* Extends the file first, so that a full disk is detected while the old content is intact. */
static int copy_to_target(const struct output_file *output)
{
	off_t old_size = lseek(output->target_fd, 0, SEEK_END);
	off_t new_size = lseek(output->memory_fd, 0, SEEK_END);

	if (old_size < 0)
		return -1;
	if (copy_range(output, old_size, new_size) || fsync(output->target_fd)) {
		int write_errno = errno;

		if (!ftruncate(output->target_fd, old_size))
			errno = write_errno;
		return -1;
	}
	if (copy_range(output, 0, MIN(old_size, new_size)) ||
	    ftruncate(output->target_fd, new_size))
		return -1;
	return fsync(output->target_fd);
}

static int commit_output(struct output_file *output)
{
	sigset_t saved_mask;
	int result;

	if (output->method == WRITE_SPECIAL)
		return 0;
	if (output->method == WRITE_LIVE)
		return fsync(output->target_fd);
	if (output->method == WRITE_REPLACE)
		return ringnl_temporary_file_commit(&output->temporary);
	ringnl_block_signals(&saved_mask);
	result = copy_to_target(output);
	sigprocmask(SIG_SETMASK, &saved_mask, nullptr);
	return result;
}

static int revert_output(const struct output_file *output)
{
	if (output->method != WRITE_LIVE)
		return 0;
	return output->is_new ? unlink(output->resolved_path) : ftruncate(output->target_fd, 0);
}

static void free_output(struct output_file *output)
{
	if (output->method == WRITE_REPLACE)
		ringnl_temporary_file_close(&output->temporary);
	if (output->memory_fd >= 0)
		close(output->memory_fd);
	if (output->target_fd >= 0)
		close(output->target_fd);
	free(output);
}

static const char *create_stream(const char *path, bool is_live, FILE **file)
{
	struct output_file *output = ringnl_check_alloc(malloc(sizeof(*output)));
	const char *error;
	int fd;

	*file = nullptr;
	*output = (struct output_file){ .next = open_files, .target_fd = -1, .memory_fd = -1 };
	fd = open_output(output, path, is_live);
	/* Duplicate the descriptor, because the commit needs it after fclose(). */
	if (fd >= 0)
		fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (fd < 0) {
		error = format_write_error(path);
		revert_output(output);
		free_output(output);
		return error;
	}
	output->stream = ringnl_check_alloc(fdopen(fd, "w"));
	open_files = output;
	*file = output->stream;
	return nullptr;
}

const char *ringnl_file_create(const char *path, FILE **file)
{
	return create_stream(path, false, file);
}

const char *ringnl_file_create_live(const char *path, FILE **file)
{
	return create_stream(path, true, file);
}

static struct output_file *remove_open_file(FILE *file)
{
	struct output_file **link = &open_files, *output;

	while ((*link)->stream != file)
		link = &(*link)->next;
	output = *link;
	*link = output->next;
	return output;
}

const char *ringnl_file_finish(const char *path, FILE *file)
{
	struct output_file *output = remove_open_file(file);
	bool has_failed = ferror(file);
	const char *error = nullptr;

	if (fclose(file) || has_failed || commit_output(output)) {
		error = format_write_error(path);
		revert_output(output);
	}
	free_output(output);
	return error;
}

void ringnl_file_discard(FILE *file)
{
	struct output_file *output = remove_open_file(file);

	fclose(file);
	revert_output(output);
	free_output(output);
}
