// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>

#include "command.h"
#include "output/counters.h"
#include "output/output.h"

static bool all_rings, use_prometheus;

static void print_samples(const struct ringnl_sample *samples, int count)
{
	if (all_rings)
		ringnl_out_open_list(nullptr);
	if (!count)
		ringnl_emit_line("no ring is joined");
	for (int i = 0; i < count; i++)
		ringnl_print_sample(&samples[i]);
	if (all_rings)
		ringnl_out_close();
}

/* Returns the sample count or -errno. With --all, a ring that was just left is skipped. */
static int collect_samples(const struct ringnl_args *args, struct ringnl_sample *samples)
{
	struct ringnl_ring_state *rings;
	int count = ringnl_client_list_rings(args->client, all_rings ? nullptr : args->ring,
					     &rings);
	int sample_count = count < 0 ? count : 0;

	for (int i = 0; i < count && sample_count >= 0 && sample_count < RINGNL_MAX_RINGS; i++) {
		int err = ringnl_client_get_stats(args->client, rings[i].name,
						  &samples[sample_count].stats);

		if (!err)
			samples[sample_count++].ring = rings[i];
		else if (err != -ENOENT || !all_rings)
			sample_count = err;
	}
	free(rings);
	return sample_count;
}

static enum ringnl_exit run_stats(const struct ringnl_args *args)
{
	static struct ringnl_sample samples[RINGNL_MAX_RINGS];
	int count = collect_samples(args, samples);

	if (count < 0)
		return ringnl_report_error("%s", args->client->error);
	if (use_prometheus)
		ringnl_print_prometheus(samples, count);
	else
		print_samples(samples, count);
	return RINGNL_EXIT_DONE;
}

static const char *validate_options(const struct ringnl_args *args)
{
	if (use_prometheus && args->is_json)
		return "use --prometheus or --json, not both";
	return ringnl_validate_all_option(args, all_rings);
}

static const struct ringnl_option options[] = {
	{ "prometheus", nullptr, "print metrics for node_exporter's textfile collector",
	  ringnl_set_flag },
	{}
};

const struct ringnl_command ringnl_stats_command = {
	.name = "stats",
	.summary = "show this node's counters",
	.usage = "ringnl stats [--all] [--prometheus]",
	.description =
		"Shows the counts of what this node has sent, received and dropped since it\n"
		"joined, and the latency of its timer.",
	.example = "ringnl stats --all --prometheus >ringnl.tmp && mv ringnl.tmp ringnl.prom",
	.groups = { { ringnl_all_options, &all_rings }, { options, &use_prometheus } },
	.needs_module = true,
	.validate = validate_options,
	.run = run_stats,
};
