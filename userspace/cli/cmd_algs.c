// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/elect/alg.h"
#include "command.h"
#include "output/report.h"
#include "output/output.h"

static int get_builtin_algs(struct ringnl_alg_info **algs)
{
	*algs = ringnl_check_alloc(calloc(ringnl_alg_count, sizeof(**algs)));
	for (u32 i = 0; i < ringnl_alg_count; i++) {
		const struct ringnl_alg *alg = ringnl_algs[i];
		struct ringnl_alg_info *info = &(*algs)[i];

		memcpy(info->name, alg->name, sizeof(info->name));
		snprintf(info->summary, RINGNL_STRING_SIZE, "%s", alg->summary);
		snprintf(info->message_cost, RINGNL_STRING_SIZE, "%s", alg->message_cost);
		snprintf(info->time_cost, RINGNL_STRING_SIZE, "%s", alg->time_cost);
		info->timing = alg->timing;
		info->topology = alg->topology;
		info->winner = alg->winner;
		info->flags = alg->flags;
	}
	return ringnl_alg_count;
}

static enum ringnl_exit list_algs(const struct ringnl_args *args)
{
	struct ringnl_alg_info *algs;
	int count = ringnl_client_open(args->client) ?:
						       ringnl_client_list_algs(args->client, &algs);

	if (count == -ENOPKG)
		count = get_builtin_algs(&algs);
	if (count < 0)
		return ringnl_report_error("%s", args->client->error);
	ringnl_out_open_list(nullptr);
	for (int i = 0; i < count; i++)
		ringnl_print_alg_info(&algs[i]);
	ringnl_out_close();
	free(algs);
	return RINGNL_EXIT_DONE;
}

const struct ringnl_command ringnl_algs_command = {
	.name = "algs",
	.summary = "list the algorithms",
	.usage = "ringnl algs",
	.description =
		"Lists each algorithm's model, needs and cost, for n nodes and a delay bound D.\n"
		"The list comes from the module or, if it is not loaded, from 'ringnl sim'.",
	.example = "ringnl algs --json | jq -r '.[] | select(.anonymous).name'",
	.run = list_algs,
};
