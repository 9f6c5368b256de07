// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "temporary_file.h"
#include "text.h"

#define FD_DIRECTORY "/proc/self/fd"

void ringnl_block_signals(sigset_t *saved_mask)
{
	sigset_t all_signals;

	sigfillset(&all_signals);
	sigprocmask(SIG_BLOCK, &all_signals, saved_mask);
}

static int open_directory(struct ringnl_temporary_file *file, const char *path)
{
	const char *name = basename(path);

	if (!*name || strlen(name) > NAME_MAX) {
		errno = *name ? ENAMETOOLONG : ENOENT;
		return -1;
	}
	strcpy(file->target_name, name);
	file->directory_fd = open(name == path ? "." : strndupa(path, name - path),
				  O_PATH | O_DIRECTORY | O_CLOEXEC);
	return file->directory_fd < 0 ? -1 : 0;
}

/* Gives @file a directory entry, by creating it or by linking its O_TMPFILE descriptor. */
static int create_entry(struct ringnl_temporary_file *file, mode_t mode)
{
	const char *name = file->is_exclusive ?
				   file->target_name :
				   ringnl_sprintf(".ringnl-%08x%08x", arc4random(), arc4random());

	/* A signal that ended the process would leave the entry behind. */
	ringnl_block_signals(&file->saved_signal_mask);
	file->has_blocked_signals = true;
	if (file->fd < 0)
		file->fd = openat(file->directory_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
				  mode);
	else if (linkat(AT_FDCWD, ringnl_sprintf(FD_DIRECTORY "/%d", file->fd), file->directory_fd,
			name, AT_SYMLINK_FOLLOW))
		return -1;
	if (file->fd < 0)
		return -1;
	strcpy(file->name, name);
	return 0;
}

int ringnl_temporary_file_open(struct ringnl_temporary_file *file, const char *path, mode_t mode,
			       bool is_exclusive)
{
	*file = (struct ringnl_temporary_file){ .fd = -1, .is_exclusive = is_exclusive };
	if (open_directory(file, path))
		return -1;
	/* O_TMPFILE leaves nothing even after SIGKILL, but needs /proc, and NFS lacks it. */
	if (!access(FD_DIRECTORY, F_OK))
		file->fd = openat(file->directory_fd, ".", O_WRONLY | O_TMPFILE | O_CLOEXEC, mode);
	if (file->fd >= 0 || !create_entry(file, mode))
		return 0;
	ringnl_temporary_file_close(file);
	return -1;
}

static int sync_directory(const struct ringnl_temporary_file *file)
{
	int fd = openat(file->directory_fd, ".", O_RDONLY | O_CLOEXEC), result;

	/* A directory without read permission cannot be opened for fsync(). */
	if (fd < 0)
		return errno == EACCES ? syncfs(file->fd) : -1;
	/* EINVAL: the file system has no fsync() for directories. */
	result = fsync(fd) && errno != EINVAL ? -1 : 0;
	close(fd);
	return result;
}

int ringnl_temporary_file_commit(struct ringnl_temporary_file *file)
{
	if (fsync(file->fd) || (!*file->name && create_entry(file, 0)))
		return -1;
	if (!file->is_exclusive &&
	    renameat(file->directory_fd, file->name, file->directory_fd, file->target_name))
		return -1;
	*file->name = '\0';
	return sync_directory(file);
}

void ringnl_temporary_file_close(struct ringnl_temporary_file *file)
{
	int saved_errno = errno;

	if (file->fd >= 0)
		close(file->fd);
	if (*file->name)
		unlinkat(file->directory_fd, file->name, 0);
	close(file->directory_fd);
	if (file->has_blocked_signals)
		sigprocmask(SIG_SETMASK, &file->saved_signal_mask, nullptr);
	errno = saved_errno;
}
