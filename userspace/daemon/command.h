/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs the holder's command in a new PID namespace, so that the module can kill all of it. */
#ifndef RINGNL_DAEMON_COMMAND_H
#define RINGNL_DAEMON_COMMAND_H

#include <sys/types.h>

#include "config/run_options.h"

/* Resolved in advance, so that a failover never finds an unknown user or waits for LDAP. */
struct ringnl_account {
	char *name; /* NULL to keep the current user */
	char *home;
	gid_t *groups;
	int group_count;
	uid_t uid;
	gid_t gid;
};

/* Check that the command can start, and fill in @account. Returns an error message or NULL. */
const char *ringnl_command_prepare(const struct ringnl_run_settings *settings,
				   struct ringnl_account *account);
void ringnl_account_free(struct ringnl_account *account);

/* Give the calling process the credentials of @account. Returns 0, or -1 with errno set. */
int ringnl_account_switch(const struct ringnl_account *account);

/*
 * Returns the PID of the namespace's init, or a negative errno. Init starts @argv when a byte is
 * sent to *@start_fd, and exits if that is closed first. Its exit status is the command's.
 */
pid_t ringnl_command_spawn(char **argv, const struct ringnl_account *account, const char *ring,
			   u64 token, int *start_fd);

/* Return the exit status in @wait_status, or 128 plus the number of the fatal signal. */
int ringnl_get_exit_status(int wait_status);

#endif
