/* SPDX-License-Identifier: GPL-2.0-only */
/* A file that appears at its path only when complete. A failure returns -1 and sets errno. */
#ifndef RINGNL_UTIL_TEMPORARY_FILE_H
#define RINGNL_UTIL_TEMPORARY_FILE_H

#include <limits.h>
#include <signal.h>
#include <sys/types.h>

struct ringnl_temporary_file {
	int fd;
	int directory_fd;
	bool is_exclusive;
	char target_name[NAME_MAX + 1];
	char name[NAME_MAX + 1]; /* the temporary name, unlinked on close; empty if none */
	bool has_blocked_signals;
	sigset_t saved_signal_mask;
};

/*
 * Opens @file->fd in the directory of @path, with mode @mode & ~umask. If @is_exclusive, an
 * existing @path makes this or the commit fail with EEXIST. A symlink at @path is not followed.
 *
 * Without O_TMPFILE the file needs a name, and signals stay blocked until it is closed.
 */
int ringnl_temporary_file_open(struct ringnl_temporary_file *file, const char *path, mode_t mode,
			       bool is_exclusive);

/* Syncs @file, moves it to its path, and syncs the directory. */
int ringnl_temporary_file_commit(struct ringnl_temporary_file *file);

/* Removes @file unless it was committed. Preserves errno. */
void ringnl_temporary_file_close(struct ringnl_temporary_file *file);

/* Defers the signals that would interrupt a change to a file, until @saved_mask is restored. */
void ringnl_block_signals(sigset_t *saved_mask);

#endif
