// SPDX-License-Identifier: GPL-2.0-only
/* usage: bench MEASUREMENT [ARGUMENT...] */
#include <stdio.h>
#include <stdlib.h>

#include "bench.h"

static const struct measurement {
	const char *name;
	const char *usage;
	int min_arg_count;
	void (*measure)(char **args);
} measurements[] = {
	{ "relays", "NODES", 1, measure_relays },
	{ "hop", "NODES ELECTIONS PAUSE_MS ALG...", 4, measure_hop },
	{ "rounds", "NODES ELECTIONS", 2, measure_rounds },
	{ "scale", "NODES [ALG...]", 1, measure_scale },
	{ "failover", "TOOL CUTS", 2, measure_failover },
	{ "starved", "TOOL SECONDS", 2, measure_starved },
	{ "rest", "TOOL", 1, measure_idle },
	{ "fence", "", 0, measure_fence },
	{ "command", "NAME RUNS OUTPUT COMMAND...", 4, measure_command },
	{ "wide", "SIZE_NAME SCALE", 2, measure_command_scaling },
};

int main(int argc, char **argv)
{
	const struct measurement *end = measurements + ARRAY_SIZE(measurements);

	/* Outside a test, a failed cmocka assertion would otherwise exit without a message. */
	setenv("CMOCKA_TEST_ABORT", "1", 1);
	for (const struct measurement *entry = measurements; entry < end; entry++) {
		if (argc >= 2 + entry->min_arg_count && !strcmp(argv[1], entry->name)) {
			entry->measure(argv + 2);
			return 0;
		}
	}
	for (const struct measurement *entry = measurements; entry < end; entry++)
		fprintf(stderr, "usage: bench %s %s\n", entry->name, entry->usage);
	return 2;
}
