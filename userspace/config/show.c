// SPDX-License-Identifier: GPL-2.0-only
/* Prints the effective settings for `ringnl run --dry-run`. */
#include "output/output.h"
#include "conf.h"

static void show_string(const char *key, const char *label, const char *value)
{
	ringnl_emit_string(key, value ? label : nullptr, value);
}

static void show_duration(const char *key, const char *label, u64 ns)
{
	ringnl_emit_time(key, nullptr, ns);
	ringnl_emit_string(nullptr, label, ringnl_format_duration(ns));
}

static void show_run_settings(const struct ringnl_run_settings *run)
{
	ringnl_out_open_list("vip");
	for (const struct ringnl_vip *vip = run->vips; vip < run->vips + run->vip_count; vip++)
		ringnl_emit_string(nullptr, "vip",
				   ringnl_sprintf("%s%s%s", ringnl_format_address(&vip->address),
						  *vip->ifname ? "%" : "", vip->ifname));
	ringnl_out_close();
	ringnl_emit_bool("ignore_conflicts", run->ignore_conflicts ? "ignore-conflicts" : nullptr,
			 run->ignore_conflicts);
	ringnl_out_open_list("command");
	for (char **argument = run->command; argument && *argument; argument++)
		ringnl_emit_string(nullptr, argument == run->command ? "command" : "  argument",
				   *argument);
	ringnl_out_close();
	show_string("user", "user", run->user);
	show_string("check", "check", run->check.command);
	if (run->check.command) {
		show_duration("check_interval_ns", "check-interval", run->check.interval_ns);
		show_duration("check_timeout_ns", "check-timeout", run->check.timeout_ns);
		ringnl_emit_id("check_failures", "check-failures", run->check.failure_limit);
	}
	show_string("notify", "notify", run->notify);
	show_duration("stop_timeout_ns", "stop-timeout", run->stop_timeout_ns);
}

static void show_members(const struct ringnl_conf *conf)
{
	const struct ringnl_join_settings *join = &conf->shared.join;

	ringnl_out_open_table("members");
	for (u32 i = 0; i < join->member_count; i++) {
		ringnl_out_open_object(nullptr);
		ringnl_emit_id("id", "member", join->members[i].id);
		ringnl_emit_string("mac", "address", ringnl_format_mac(join->members[i].mac));
		ringnl_emit_string("dev", "dev", conf->member[i].dev);
		ringnl_emit_id("priority", "priority", conf->member[i].priority);
		ringnl_emit_bool("witness", "witness", conf->member[i].witness);
		ringnl_out_close();
	}
	ringnl_out_close();
}

void ringnl_conf_show(const struct ringnl_conf *conf, u32 id)
{
	struct ringnl_host_settings settings;

	ringnl_conf_get_settings(conf, id, &settings);
	ringnl_out_open_object(nullptr);
	show_string("ring", "ring", settings.ring);
	if (id)
		ringnl_emit_id("id", "id", id);
	else
		ringnl_emit_null("id", nullptr);
	show_string("key_file", "key-file", settings.join.key_file);
	ringnl_emit_id("keys", "keys", conf->keys.count);
	show_duration("lease_ns", "lease", settings.join.lease_ns ?: RINGNL_DEFAULT_LEASE_NS);
	ringnl_emit_id("capacity", settings.join.capacity ? "capacity" : nullptr,
		       settings.join.capacity);
	ringnl_emit_bool("preempt", "preempt", settings.run.preempt);
	show_run_settings(&settings.run);
	ringnl_emit_blank_line();
	show_members(conf);
	ringnl_out_close();
}
