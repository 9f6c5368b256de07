// SPDX-License-Identifier: GPL-2.0-only
/* stdio is avoided because its buffers would keep a copy of the key that is never wiped. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "entries.h"
#include "keyfile.h"
#include "util/parse.h"
#include "util/temporary_file.h"

#define KEY_DIGITS (2 * RINGNL_KEY_LEN)
#define MAX_FILE_BYTES 16384

/* Append the key in @digits to @keys. Returns NULL, or an error that follows "line N". */
static const char *parse_key(const char *digits, struct ringnl_keys *keys)
{
	size_t len = strlen(digits);

	if (strspn(digits, "0123456789abcdefABCDEF") != len)
		return "is neither a key of 32 hex digits nor a # comment";
	if (len != KEY_DIGITS)
		return ringnl_sprintf("has %zu hex digits, and a key has 32", len);
	if (strspn(digits, "0") == len)
		return "has an invalid key, all zeros: generate one with 'ringnl keygen'";
	if (keys->count == RINGNL_MAX_KEYS)
		return "has a third key: the limit is two, and the first is used for sending";
	for (int i = 0; i < RINGNL_KEY_LEN; i++) {
		char pair[] = { digits[2 * i], digits[2 * i + 1], '\0' };

		keys->key[keys->count][i] = strtoul(pair, nullptr, 16);
	}
	keys->count++;
	return nullptr;
}

static const char *parse_keys(char *text, struct ringnl_keys *keys)
{
	for (int line_number = 1; *text; line_number++) {
		char *line = ringnl_split_line(&text);
		const char *error;

		line = ringnl_trim_space(strsep(&line, "#"));
		error = *line ? parse_key(line, keys) : nullptr;
		if (error)
			return ringnl_sprintf("line %d %s", line_number, error);
	}
	return keys->count ? nullptr : "it holds no key: generate one with 'ringnl keygen'";
}

static const char *read_keys(int fd, struct ringnl_keys *keys)
{
	char text[MAX_FILE_BYTES + 2];
	const char *error = ringnl_read_text(fd, text, MAX_FILE_BYTES, "16 KiB");

	error = error ?: parse_keys(text, keys);
	explicit_bzero(text, sizeof(text));
	return error;
}

static const char *check_permissions(int fd)
{
	struct stat file;

	if (fstat(fd, &file))
		return strerror(errno);
	if (S_ISDIR(file.st_mode))
		return strerror(EISDIR);
	if (file.st_mode & 0066)
		return ringnl_sprintf(
			"its mode %03o lets other users read or change it: chmod it to 600",
			file.st_mode & ACCESSPERMS);
	return nullptr;
}

static const char *format_error(const char *path, const char *error)
{
	return ringnl_sprintf("key file %s: %s", path, error);
}

const char *ringnl_keyfile_read(const char *path, struct ringnl_keys *keys)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	const char *error;

	keys->count = 0;
	if (fd < 0 && errno == ENOENT)
		return format_error(
			path,
			"no such file: copy it from another host of the ring, or generate the first with 'ringnl keygen'");
	if (fd < 0)
		return format_error(path, strerror(errno));
	error = check_permissions(fd) ?: read_keys(fd, keys);
	close(fd);
	if (!error)
		return nullptr;
	explicit_bzero(keys, sizeof(*keys));
	return format_error(path, error);
}

static bool write_new_key(int fd)
{
	char line[KEY_DIGITS + 1];
	bool is_written;

	for (int i = 0; i < KEY_DIGITS; i++)
		line[i] = "0123456789abcdef"[arc4random_uniform(16)];
	line[KEY_DIGITS] = '\n';
	errno = ENOSPC; /* reported after a short write, which sets no errno */
	is_written = write(fd, line, sizeof(line)) == sizeof(line);
	explicit_bzero(line, sizeof(line));
	return is_written;
}

const char *ringnl_keyfile_create(const char *path)
{
	struct ringnl_temporary_file file;
	struct stat status;
	bool is_created = false;

	/* Test first, so that EEXIST is reported in a read-only directory too. */
	if (!lstat(path, &status)) {
		errno = EEXIST;
	} else if (!ringnl_temporary_file_open(&file, path, 0600, true)) {
		is_created = write_new_key(file.fd) && !ringnl_temporary_file_commit(&file);
		ringnl_temporary_file_close(&file);
	}
	if (is_created)
		return nullptr;
	if (errno == EEXIST)
		return format_error(path,
				    "it already exists: remove it first, or choose another name");
	return format_error(path, strerror(errno));
}
