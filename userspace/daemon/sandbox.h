/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeps the command, the check and the notifications inside the sandbox of `ringnl run`. */
#ifndef RINGNL_DAEMON_SANDBOX_H
#define RINGNL_DAEMON_SANDBOX_H

/*
 * If RINGNL_DROP_SYS_ADMIN is set to any value but "no", as it is by the systemd
 * unit, remove CAP_SYS_ADMIN from the calling process and all its descendants, and
 * make the process non-dumpable until execve(). Otherwise do nothing.
 *
 * Call it after fork(), not vfork(), and before a change of user.
 * Returns 0, or -1 with errno set.
 */
int ringnl_drop_child_privileges(void);

/*
 * Mount a procfs for the caller's PID namespace over /proc, with the options and the
 * submounts of the procfs that it covers. The caller must be in a new mount namespace
 * whose mounts do not propagate. Returns 0, or -1 with errno set.
 */
int ringnl_mount_proc(void);

#endif
