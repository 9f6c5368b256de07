// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "search.h"
#include "util/parallel.h"

struct search_state {
	const struct ringnl_search *search;
	u64 first_seed;
	atomic_ullong goal_counts[RINGNL_SEARCH_MAX_GOALS];
};

static __thread u64 running_seed;

/* The sanitizers call these for their options. Aborting lets on_crash() print the seed. */
const char *__asan_default_options(void);
const char *__ubsan_default_options(void);

const char *__asan_default_options(void)
{
	return "abort_on_error=1:handle_segv=0";
}

const char *__ubsan_default_options(void)
{
	return "abort_on_error=1:print_stacktrace=1";
}

static void print_replay_command(u64 seed)
{
	dprintf(STDOUT_FILENO, "# replay with: %s --seed %llu\n", program_invocation_name, seed);
}

static void on_crash(int signal_number)
{
	print_replay_command(running_seed);
	signal(signal_number, SIG_DFL);
	raise(signal_number);
}

void ringnl_trial_log(const struct ringnl_trial *trial, const char *format, ...)
{
	va_list args;

	if (!trial->verbose || trial->failed)
		return;
	va_start(args, format);
	vprintf(format, args);
	va_end(args);
	putchar('\n');
}

static __thread char failure_message[512];

void ringnl_trial_fail(struct ringnl_trial *trial, const char *format, ...)
{
	va_list args;

	if (trial->failed)
		return;
	va_start(args, format);
	vsnprintf(failure_message, sizeof(failure_message), format, args);
	va_end(args);
	ringnl_trial_log(trial, "FAILED: %s", failure_message);
	trial->failed = true;
}

static struct ringnl_trial run_trial(const struct ringnl_search *search, u64 seed, bool verbose)
{
	struct ringnl_trial trial = { .seed = seed, .rng_state = seed, .verbose = verbose };

	/* Hash the seed, so that two trials do not use offsets of the same random sequence. */
	trial.rng_state = ringnl_splitmix(&trial.rng_state);
	running_seed = seed;
	search->run(&trial);
	return trial;
}

static bool run_job(void *context, u64 index)
{
	struct search_state *state = context;
	struct ringnl_trial trial = run_trial(state->search, state->first_seed + index, false);

	for (u64 goal_mask = trial.goal_mask; goal_mask; goal_mask &= goal_mask - 1)
		state->goal_counts[__builtin_ctzll(goal_mask)]++;
	return !trial.failed;
}

static bool report_coverage(const struct search_state *state)
{
	const char *const *names = state->search->goal_names;
	bool has_all = true;

	for (u32 i = 0; names[i]; i++) {
		printf("# %9llu %s\n", (u64)state->goal_counts[i], names[i]);
		has_all = has_all && state->goal_counts[i];
	}
	printf("%s 2 - the trials reached every coverage goal above\n", has_all ? "ok" : "not ok");
	return has_all;
}

static int run_search(struct search_state *state, const struct ringnl_jobs *jobs)
{
	const struct ringnl_search *search = state->search;
	u64 passed_count;

	puts("1..2");
	passed_count = ringnl_jobs_run(jobs);
	if (passed_count < jobs->count) {
		printf("not ok 1 - %s\n", search->description);
		run_trial(search, state->first_seed + passed_count, false);
		printf("# after %llu trials: %s\n", passed_count, failure_message);
		print_replay_command(state->first_seed + passed_count);
		return EXIT_FAILURE;
	}
	printf("ok 1 - %s, in %llu trials\n", search->description, passed_count);
	return report_coverage(state) ? EXIT_SUCCESS : EXIT_FAILURE;
}

static u64 parse_option_value(u64 min, u64 max)
{
	char *end;
	u64 value = strtoull(optarg, &end, 10);

	if (end == optarg || *end || value < min || value > max)
		errx(2, "'%s' is not a number from %llu to %llu", optarg, min, max);
	return value;
}

int ringnl_search_main(const struct ringnl_search *search, int argc, char **argv)
{
	static const struct option options[] = {
		{ "runs", required_argument, nullptr, 'r' },
		{ "first", required_argument, nullptr, 'f' },
		{ "jobs", required_argument, nullptr, 'j' },
		{ "seed", required_argument, nullptr, 's' },
		{},
	};
	struct search_state state = { .search = search, .first_seed = 1 };
	struct ringnl_jobs jobs = { .count = search->run_count, .context = &state, .run = run_job };
	bool is_replay = false;
	int option;

	while ((option = getopt_long(argc, argv, "", options, nullptr)) != -1 && option != '?') {
		if (option == 'r')
			jobs.count = parse_option_value(1, RINGNL_MAX_SEED);
		else if (option == 'j')
			jobs.thread_count = parse_option_value(1, RINGNL_MAX_THREADS);
		else
			state.first_seed = parse_option_value(0, RINGNL_MAX_SEED);
		is_replay = is_replay || option == 's';
	}
	if (option != -1 || optind < argc)
		errx(2, "options: [--runs N] [--first SEED] [--jobs N], or --seed SEED");

	setlinebuf(stdout);
	if (is_replay)
		return run_trial(search, state.first_seed, true).failed;
	signal(SIGABRT, on_crash);
	signal(SIGSEGV, on_crash);
	signal(SIGFPE, on_crash);
	return run_search(&state, &jobs);
}
