// SPDX-License-Identifier: GPL-2.0-only
#include "command.h"
#include "config/join_options.h"
#include "config/keyfile.h"
#include "output/state.h"

static struct ringnl_join_settings settings;

static const char *validate_options(const struct ringnl_args *args)
{
	return ringnl_join_validate(&settings);
}

static enum ringnl_exit run_join(const struct ringnl_args *args)
{
	struct ringnl_keys keys = {};
	const char *error = settings.key_file ? ringnl_keyfile_read(settings.key_file, &keys) :
						nullptr;
	struct ringnl_ring_state ring;

	error = error ?: ringnl_join_apply(args->client, args->ring, &settings, &keys);
	explicit_bzero(&keys, sizeof(keys));
	if (error)
		return ringnl_report_error("%s", error);
	if (settings.member_count == 2)
		ringnl_print_warning("warning: %s", RINGNL_TWO_MEMBER_WARNING);
	if (!ringnl_client_get_ring(args->client, args->ring, &ring) && ring.link_error[0])
		ringnl_print_warning("warning: joined, but %s", ring.link_error);
	return RINGNL_EXIT_DONE;
}

const struct ringnl_command ringnl_join_command = {
	.name = "join",
	.summary = "join a ring, or change its settings",
	.usage = "ringnl join --dev IF --key-file FILE --members ID=MAC,... [--lease TIME]\n"
		 "            [--link MAC]...\n"
		 "ringnl join --dev IF --key-file FILE [--id N] --next MAC[%IF]\n"
		 "            [--prev MAC[%IF]] [--link MAC[%IF]]...",
	.description =
		"Makes this host a node of a ring. With --members, each host finds itself in the\n"
		"list by its MAC address, and elections skip failed members. With --next it knows\n"
		"only its neighbours, which may be on separate interfaces. Joining again applies\n"
		"new settings, and has no effect if they are unchanged.",
	.example = "ringnl join --dev eth0 --key-file /etc/ringnl.key \\\n"
		   "    --members 1=52:54:00:00:00:01,2=52:54:00:00:00:02,3=52:54:00:00:00:03",
	.groups = { { ringnl_join_options, &settings }, { ringnl_neighbour_options, &settings } },
	.validate = validate_options,
	.run = run_join,
};
