// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/text.h"
#include "recording.h"
#include "tracer.h"

#define BUFFER_KIB "4096" /* per CPU */

/* Creates a private mount, because `ip netns exec` hides /sys/kernel/tracing. */
static int open_tracefs(void)
{
	int context = fsopen("tracefs", FSOPEN_CLOEXEC), root = -1;

	if (context < 0)
		return -1;
	if (!fsconfig(context, FSCONFIG_CMD_CREATE, nullptr, nullptr, 0))
		root = fsmount(context, FSMOUNT_CLOEXEC, 0);
	close(context);
	return root;
}

static const char *format_tracefs_error(void)
{
	return ringnl_sprintf("cannot mount tracefs: %m%s",
			      errno == EPERM ? ": run it as root" : "");
}

const char *ringnl_tracer_check_access(void)
{
	int tracefs = open_tracefs();

	if (tracefs < 0)
		return format_tracefs_error();
	close(tracefs);
	return nullptr;
}

static int open_file(const struct ringnl_tracer *tracer, const char *name, int flags)
{
	return openat(tracer->tracefs_fd, ringnl_sprintf("%s/%s", tracer->instance, name),
		      flags | O_CLOEXEC);
}

static const char *write_setting(const struct ringnl_tracer *tracer, const char *name,
				 const char *value)
{
	int fd = open_file(tracer, name, O_WRONLY);
	const char *error = nullptr;

	if (fd < 0 || write(fd, value, strlen(value)) < 0)
		error = ringnl_sprintf("cannot set %s in tracefs: %m", name);
	if (fd >= 0)
		close(fd);
	return error;
}

static const char *enable_tracing(struct ringnl_tracer *tracer)
{
	/* An instance inherits the global options, and these determine the line format. */
	static const char *const settings[][2] = {
		{ "trace_options", "context-info" }, { "trace_options", "nolatency-format" },
		{ "trace_options", "overwrite" },    { "trace_clock", "boot" },
		{ "buffer_size_kb", BUFFER_KIB },    { "events/ringnl/enable", "1" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
		const char *error = write_setting(tracer, settings[i][0], settings[i][1]);

		if (error)
			return error;
	}
	tracer->pipe_fd = open_file(tracer, "trace_pipe", O_RDONLY | O_NONBLOCK);
	if (tracer->pipe_fd < 0)
		return ringnl_sprintf("cannot open trace_pipe in tracefs: %m");
	fputs(RINGNL_RECORDING_SIGNATURE "\n", tracer->output);
	return ringnl_tracer_drain(tracer);
}

static void remove_instance(struct ringnl_tracer *tracer)
{
	if (tracer->pipe_fd >= 0)
		close(tracer->pipe_fd);
	unlinkat(tracer->tracefs_fd, tracer->instance, AT_REMOVEDIR);
	close(tracer->tracefs_fd);
}

const char *ringnl_tracer_start(struct ringnl_tracer *tracer, FILE *output)
{
	const char *error;

	*tracer = (struct ringnl_tracer){ .tracefs_fd = open_tracefs(),
					  .pipe_fd = -1,
					  .output = output };
	if (tracer->tracefs_fd < 0)
		return format_tracefs_error();
	snprintf(tracer->instance, sizeof(tracer->instance), "instances/ringnl-%d", getpid());
	if (mkdirat(tracer->tracefs_fd, tracer->instance, 0700)) {
		error = ringnl_sprintf("cannot create %s in tracefs: %m", tracer->instance);
		close(tracer->tracefs_fd);
		return error;
	}
	error = enable_tracing(tracer);
	if (error)
		remove_instance(tracer);
	return error;
}

const char *ringnl_tracer_drain(struct ringnl_tracer *tracer)
{
	char text[BUFSIZ];
	ssize_t len;

	/* Bounded while tracing is on, so that a busy ring cannot block the caller. */
	for (int read_count = 0; read_count < 256 || tracer->is_stopped; read_count++) {
		len = read(tracer->pipe_fd, text, sizeof(text));
		if (len <= 0)
			break;
		/* Stop at once: the next read would overwrite errno with EAGAIN. */
		if (fwrite(text, 1, len, tracer->output) != len)
			break;
	}
	if (len < 0 && errno != EAGAIN)
		return ringnl_sprintf("cannot read trace_pipe in tracefs: %m");
	if (fflush(tracer->output) || ferror(tracer->output))
		return ringnl_sprintf("cannot write the recording: %m");
	return nullptr;
}

const char *ringnl_tracer_stop(struct ringnl_tracer *tracer)
{
	const char *error = write_setting(tracer, "tracing_on", "0");

	tracer->is_stopped = true;
	error = error ?: ringnl_tracer_drain(tracer);
	remove_instance(tracer);
	return error;
}
