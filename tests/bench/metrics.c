// SPDX-License-Identifier: GPL-2.0-only
/* Reads, summarizes and prints measured values. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "bench.h"

void print_metric(double value, const char *name_format, ...)
{
	va_list args;

	va_start(args, name_format);
	vprintf(name_format, args);
	va_end(args);
	printf(" %.3f\n", value);
	fflush(stdout);
}

static int compare_doubles(const void *left, const void *right)
{
	const double *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

double compute_median(double *values, u32 count)
{
	qsort(values, count, sizeof(*values), compare_doubles);
	return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

u32 parse_count(const char *text)
{
	char *end;
	u32 value = strtoul(text, &end, 10);

	if (*end || !value)
		fail_msg("'%s' is not a positive integer", text);
	return value;
}

u64 get_busy_ns(void)
{
	int file = open(PROBE_FILE("busy_ns"), O_RDONLY | O_CLOEXEC);
	char text[32] = "";

	assert_true(read(file, text, sizeof(text) - 1) > 0);
	close(file);
	return strtoull(text, nullptr, 10);
}

double measure_idle_busy_ns(u64 duration_ns)
{
	double samples[3];

	for (u32 i = 0; i < ARRAY_SIZE(samples); i++) {
		u64 start_time_ns = get_busy_ns();

		sleep_ns(duration_ns);
		samples[i] = get_busy_ns() - start_time_ns;
	}
	return compute_median(samples, ARRAY_SIZE(samples));
}

double read_shell_number(const char *format, ...)
{
	char command[512], output[256], *end;
	double value;
	va_list args;

	va_start(args, format);
	vsnprintf(command, sizeof(command), format, args);
	va_end(args);
	if (node_run(nullptr, output, sizeof(output), "%s", command))
		fail_msg("%s: %s", command, output);
	value = strtod(output, &end);
	if (end == output)
		fail_msg("%s printed no number: %s", command, output);
	return value;
}
