// SPDX-License-Identifier: GPL-2.0-only
#include "command.h"
#include "daemon/daemon.h"
#include "daemon/service.h"

static struct ringnl_host_settings settings = { .run = RINGNL_RUN_DEFAULTS };

static struct file_options {
	const char *path;
	bool dry_run;
} config_file;

static const struct ringnl_option file_options[] = {
	{ "config", "FILE", "read the options from this INI file, and join its ring",
	  ringnl_set_string, offsetof(struct file_options, path) },
	{ "dry-run", nullptr, "only validate that file, and print the settings", ringnl_set_flag,
	  offsetof(struct file_options, dry_run) },
	{}
};

static const char *validate_options(const struct ringnl_args *args)
{
	settings.ring = args->ring;
	settings.run.command = args->program;
	if (args->program && !*args->program)
		return "a command must follow --";
	if (config_file.path)
		return nullptr;
	if (config_file.dry_run)
		return "--dry-run needs --config";
	for (const struct ringnl_option *option = ringnl_join_options; option->name; option++) {
		if (ringnl_option_is_given(args->options, option->name))
			return ringnl_sprintf("--%s needs --config, or belongs to 'ringnl join'",
					      option->name);
	}
	return ringnl_run_validate(&settings.run);
}

/* The running daemon waits for a missing interface, but at startup a typo is more likely. */
static const char *check_interfaces(void)
{
	for (u32 i = 0; !settings.run.witness && i < settings.run.vip_count; i++) {
		const char *ifname = settings.run.vips[i].ifname;

		if (*ifname && !if_nametoindex(ifname))
			return ringnl_sprintf("--vip: there is no interface %s", ifname);
	}
	return nullptr;
}

static int run_joined(const struct ringnl_args *args)
{
	struct ringnl_daemon *daemon;
	const char *error = ringnl_daemon_new(&daemon, args->client, args->ring) ?:
				    check_interfaces()				 ?:
				    ringnl_daemon_configure(daemon, &settings.run);
	int status = error ? (int)ringnl_report_error("%s", error) : ringnl_daemon_run(daemon, -1);

	while (status == RINGNL_DAEMON_HANGUP) {
		RINGNL_TEXT_SCOPE();

		if (!ringnl_daemon_queue_reply(daemon, RINGNL_RELOAD_NO_FILE))
			ringnl_daemon_stop(daemon);
		status = ringnl_daemon_run(daemon, -1);
	}
	ringnl_daemon_free(daemon);
	return status;
}

static enum ringnl_exit run_daemon(const struct ringnl_args *args)
{
	const struct ringnl_conf_source source = { config_file.path, args->options, &settings };

	if (config_file.dry_run)
		return ringnl_service_dry_run(&source);
	if (config_file.path)
		return ringnl_service_run(args->client, &source);
	if (ringnl_client_open(args->client))
		return ringnl_report_error("%s", args->client->error);
	return run_joined(args);
}

const struct ringnl_command ringnl_run_command = {
	.name = "run",
	.summary = "keep a virtual address or a command on exactly one host",
	.usage = "ringnl run [--config FILE [--dry-run]] [OPTION...] [-- COMMAND [ARG...]]",
	.description =
		"Campaigns for the ring's lease until it is stopped. While this host holds the\n"
		"lease, it has the virtual addresses and runs COMMAND with RINGNL_TOKEN set. The\n"
		"kernel fences the addresses and kills COMMAND before another host can take over.\n"
		"If COMMAND exits by itself, run hands over and exits with its status.\n\n"
		"With --config it first waits for the interface and joins, and SIGHUP reloads.\n"
		"These options, and those of join, override the file: see ringnl.conf(5).",
	.example = "ringnl run --vip 192.0.2.10/24 --check 'pg_isready -q' -- scheduler",
	.groups = { { ringnl_run_options, &settings.run },
		    { file_options, &config_file },
		    { ringnl_join_options, &settings.join } },
	.takes_program = true,
	.validate = validate_options,
	.run = run_daemon,
};
