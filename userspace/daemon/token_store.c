// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/file.h"
#include "util/parse.h"
#include "log.h"
#include "token_store.h"

#define STATE_DIRECTORY "/var/lib/ringnl"
#define FILE_PREFIX "ringnl-token 1 "

#define WRITE_DELAY_NS (20 * NSEC_PER_MSEC)
#define WRITE_TIMEOUT_NS (10 * NSEC_PER_SEC)
#define RETRY_DELAY_NS (60 * NSEC_PER_SEC)

/* A margin for tokens lost in a crash. Above the wall clock, each claim adds 1 to the token. */
#define UNSTORED_CLAIM_COUNT 65536

/* Returns an error message, or NULL. The final newline shows that the number is complete. */
static const char *read_token(const char *path, u64 *token)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char text[64];
	ssize_t len = fd < 0 ? -1 : read(fd, text, sizeof(text) - 1);
	const char *error = len < 0 ? ringnl_sprintf("cannot read %s: %m", path) : nullptr;

	close(fd);
	if (len < 0)
		return error;
	text[len] = '\0';
	if (strlen(text) != len || strncmp(text, FILE_PREFIX, strlen(FILE_PREFIX)) ||
	    text[len - 1] != '\n' ||
	    ringnl_parse_number(ringnl_trim_space(text + strlen(FILE_PREFIX)), 1,
				RINGNL_MAX_STORED_TOKEN, token))
		return ringnl_sprintf("%s is corrupt: expected the line '" FILE_PREFIX "TOKEN'",
				      path);
	return nullptr;
}

/* Network namespaces share the file, so the lock keeps one from lowering the token of another. */
static const char *write_token(const char *path, u64 token)
{
	const char *error;
	u64 stored_token;
	int directory_fd;
	FILE *file;

	mkdir("/var/lib", 0755);
	if (mkdir(STATE_DIRECTORY, 0755) && errno != EEXIST)
		return ringnl_sprintf("cannot create " STATE_DIRECTORY ": %m");
	directory_fd = open(STATE_DIRECTORY, O_RDONLY | O_DIRECTORY);
	if (directory_fd < 0 || flock(directory_fd, LOCK_EX))
		return ringnl_sprintf("cannot lock " STATE_DIRECTORY ": %m");
	if (!read_token(path, &stored_token) && stored_token >= token)
		return nullptr;
	error = ringnl_file_create(path, &file);
	if (error)
		return error;
	fprintf(file, FILE_PREFIX "%llu\n", token);
	return ringnl_file_finish(path, file);
}

/* A ring's name may contain a slash. */
static const char *escape_name(const char *ring)
{
	const char *name = "";

	for (; *ring; ring++)
		name = ringnl_sprintf(strchr("/%", *ring) ? "%s%%%02X" : "%s%c", name, *ring);
	return name;
}

void ringnl_token_store_open(struct ringnl_token_store *store, const char *ring)
{
	u64 token;

	*store = (struct ringnl_token_store){ .ring = ring, .write_time_ns = RINGNL_NEVER };
	store->path = ringnl_sprintf(STATE_DIRECTORY "/%s.token", escape_name(ring));
	store->read_error = read_token(store->path, &token);
	if (!store->read_error)
		ringnl_token_store_update(store, token + UNSTORED_CLAIM_COUNT);
}

void ringnl_token_store_update(struct ringnl_token_store *store, u64 token)
{
	token = ringnl_min(token, RINGNL_MAX_STORED_TOKEN);
	if (token <= store->token)
		return;
	store->token = token;
	store->write_time_ns = ringnl_min(store->write_time_ns,
					  ringnl_get_boottime_ns() + WRITE_DELAY_NS);
}

static void record_result(struct ringnl_token_store *store, const char *failure, u64 now_ns)
{
	if (failure && !store->has_failed)
		ringnl_log("warning", "the token is not stored: the writer of %s %s", store->path,
			   failure);
	store->has_failed = failure;
	if (failure)
		store->write_time_ns = ringnl_min(store->write_time_ns, now_ns + RETRY_DELAY_NS);
}

static void start_writer(struct ringnl_token_store *store, u64 now_ns)
{
	pid_t pid = ringnl_child_fork(&store->writer, now_ns + WRITE_TIMEOUT_NS);

	if (!pid) {
		const char *error = write_token(store->path, store->token);

		if (error && !store->has_failed)
			ringnl_print_tool_event(store->ring, "warning", error);
		_exit(error ? EXIT_FAILURE : EXIT_SUCCESS);
	}
	store->write_time_ns = RINGNL_NEVER;
	if (pid < 0)
		record_result(store, ringnl_sprintf("could not start: %m"), now_ns);
}

u64 ringnl_token_store_step(struct ringnl_token_store *store, u64 now_ns)
{
	const char *failure;

	if (store->read_error) {
		ringnl_log("warning", "%s; starting without a stored token", store->read_error);
		store->read_error = nullptr;
	}
	if (ringnl_child_poll(&store->writer, now_ns, &failure))
		record_result(store, failure, now_ns);
	if (store->writer.pid || ringnl_child_count_killed(&store->writer))
		return ringnl_child_get_deadline(&store->writer);
	if (now_ns >= store->write_time_ns)
		start_writer(store, now_ns);
	return ringnl_min(store->write_time_ns, ringnl_child_get_deadline(&store->writer));
}

bool ringnl_token_store_is_idle(const struct ringnl_token_store *store)
{
	return store->has_failed || (!store->writer.pid && store->write_time_ns == RINGNL_NEVER);
}
