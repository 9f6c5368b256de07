// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "systemd.h"

static struct {
	struct sockaddr_un address;
	socklen_t address_len; /* 0 without NOTIFY_SOCKET */
	int fd;
	char detail[400];
	char *last_message;
} manager;

void ringnl_systemd_open(void)
{
	const char *path = getenv("NOTIFY_SOCKET");

	if (!path || strlen(path) >= sizeof(manager.address.sun_path))
		return;
	manager.address.sun_family = AF_UNIX;
	strcpy(manager.address.sun_path, path);
	if (*path == '@')
		manager.address.sun_path[0] = '\0';
	manager.address_len = offsetof(struct sockaddr_un, sun_path) + strlen(path);
	manager.fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	unsetenv("NOTIFY_SOCKET");
}

bool ringnl_systemd_is_enabled(void)
{
	return manager.address_len;
}

/* @detail may quote the file. A newline would start another field, and systemd drops bad UTF-8. */
void ringnl_systemd_set_detail(const char *detail)
{
	snprintf(manager.detail, sizeof(manager.detail), "%s%s", *detail ? "; " : "", detail);
	for (char *cursor = manager.detail; *cursor; cursor++) {
		if ((u8)*cursor < ' ' || (u8)*cursor > '~')
			*cursor = '?';
	}
}

/* If sendto() fails, the next call retries. */
void ringnl_systemd_report(const char *status, u64 stop_timeout_ns)
{
	const char *state = "READY=1", *message;

	if (stop_timeout_ns)
		state = ringnl_sprintf("STOPPING=1\nEXTEND_TIMEOUT_USEC=%llu",
				       stop_timeout_ns / NSEC_PER_USEC);
	message = ringnl_sprintf("%s\nSTATUS=%s%s", state, status, manager.detail);
	if (manager.last_message && !strcmp(manager.last_message, message))
		return;
	if (sendto(manager.fd, message, strlen(message), MSG_NOSIGNAL,
		   (struct sockaddr *)&manager.address, manager.address_len) < 0)
		return;
	free(manager.last_message);
	manager.last_message = ringnl_check_alloc(strdup(message));
}
