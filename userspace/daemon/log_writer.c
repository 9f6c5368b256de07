// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "log_writer.h"

#define SOCKET_FD (STDERR_FILENO + 1) /* in the writer */

struct record {
	int fd;
	u32 line_count;
	char text[BUFSIZ];
};

static struct {
	FILE *original_stdout;
	FILE *original_stderr;
	atomic_uint *drop_count; /* shared with the writer */
	u32 reported_drop_count; /* the count that the next record reports */
	int socket;
} writer;

static bool write_all(int fd, const char *text, size_t len)
{
	while (len) {
		ssize_t written = write(fd, text, len);

		if (written < 0 && errno != EAGAIN)
			return false;
		if (written < 0) {
			poll(&(struct pollfd){ fd, POLLOUT }, 1, -1);
			continue;
		}
		text += written;
		len -= written;
	}
	return true;
}

/* Exits with the daemon, and blocks the signals that are sent to their process group. */
static __attribute__((__noreturn__)) void run_writer(int socket, pid_t daemon_pid)
{
	struct record record;
	sigset_t signals;
	ssize_t len;

	sigfillset(&signals);
	sigprocmask(SIG_SETMASK, &signals, nullptr);
	prctl(PR_SET_NAME, "ringnl-log");
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	dup2(socket, SOCKET_FD);
	closefrom(SOCKET_FD + 1);
	while (getppid() == daemon_pid && (len = read(SOCKET_FD, &record, sizeof(record))) > 0) {
		if (!write_all(record.fd, record.text, len - offsetof(struct record, text)))
			atomic_fetch_add(writer.drop_count, record.line_count);
	}
	_exit(0);
}

static int start_writer(void)
{
	pid_t daemon_pid = getpid(), pid;
	int sockets[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets))
		return -1;
	pid = fork();
	if (!pid)
		run_writer(sockets[1], daemon_pid);
	close(sockets[1]);
	writer.socket = sockets[0];
	return pid < 0 ? -1 : 0;
}

static ssize_t queue_text(void *fd, const char *text, size_t len)
{
	struct record record;

	for (size_t offset = 0, part_len; offset < len; offset += part_len) {
		u32 newline_count = 0;

		part_len = ringnl_min(len - offset, sizeof(record.text));
		memcpy(record.text, text + offset, part_len);
		for (size_t i = 0; i < part_len; i++)
			newline_count += record.text[i] == '\n';
		record.fd = (intptr_t)fd;
		record.line_count = writer.reported_drop_count ?: ringnl_max(newline_count, 1);
		writer.reported_drop_count = 0;
		if (send(writer.socket, &record, offsetof(struct record, text) + part_len,
			 MSG_DONTWAIT | MSG_NOSIGNAL) < 0)
			atomic_fetch_add(writer.drop_count, record.line_count);
	}
	return len;
}

static FILE *open_stream(intptr_t fd)
{
	FILE *stream = fopencookie((void *)fd, "w", (cookie_io_functions_t){ .write = queue_text });

	setlinebuf(ringnl_check_alloc(stream));
	return stream;
}

const char *ringnl_log_writer_open(void)
{
	writer.drop_count = mmap(nullptr, sizeof(*writer.drop_count), PROT_READ | PROT_WRITE,
				 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (writer.drop_count == MAP_FAILED || start_writer())
		return ringnl_sprintf("cannot start the log writer: %m");
	writer.original_stdout = stdout;
	writer.original_stderr = stderr;
	stdout = open_stream(STDOUT_FILENO);
	stderr = open_stream(STDERR_FILENO);
	return nullptr;
}

/* The socket becomes readable only when the writer has exited. */
static bool wait_for_writer(int timeout_ms)
{
	return poll(&(struct pollfd){ writer.socket, POLLIN }, 1, timeout_ms) > 0;
}

void ringnl_log_writer_close(int timeout_ms)
{
	if (!writer.original_stdout)
		return;
	fclose(stdout);
	fclose(stderr);
	stdout = writer.original_stdout;
	stderr = writer.original_stderr;
	writer.original_stdout = nullptr;
	shutdown(writer.socket, SHUT_WR);
	wait_for_writer(timeout_ms);
	close(writer.socket);
}

u32 ringnl_log_writer_take_drop_count(void)
{
	if (!writer.original_stdout || !atomic_load(writer.drop_count))
		return 0;
	/* Restart the writer if it was killed. */
	if (wait_for_writer(0)) {
		int old_socket = writer.socket;

		start_writer();
		if (writer.socket != old_socket)
			close(old_socket);
	}
	writer.reported_drop_count = atomic_exchange(writer.drop_count, 0);
	return writer.reported_drop_count;
}
