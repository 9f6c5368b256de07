// SPDX-License-Identifier: GPL-2.0-only
#include "command.h"
#include "config/keyfile.h"

static enum ringnl_exit run_keygen(const struct ringnl_args *args)
{
	const char *error = ringnl_keyfile_create(args->operands[0]);

	return error ? ringnl_report_error("%s", error) : RINGNL_EXIT_DONE;
}

const struct ringnl_command ringnl_keygen_command = {
	.name = "keygen",
	.summary = "generate a key file",
	.usage = "ringnl keygen FILE",
	.description =
		"Writes a random key to a new file that only you can read. Every host of a ring\n"
		"needs a copy. An existing file is never overwritten.",
	.example = "ringnl keygen /etc/ringnl.key && scp -p /etc/ringnl.key host2:/etc/",
	.operand = "FILE",
	.run = run_keygen,
};
