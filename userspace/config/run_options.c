// SPDX-License-Identifier: GPL-2.0-only
#include <arpa/inet.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "run_options.h"

#define MAX_CHECK_FAILURES 1000

const char *ringnl_format_address(const struct ringnl_address *address)
{
	char text[INET6_ADDRSTRLEN];

	return ringnl_sprintf("%s/%u",
			      inet_ntop(address->family, address->bytes, text, sizeof(text)),
			      address->prefix_len);
}

static const char *parse_vip(char *text, struct ringnl_vip *vip)
{
	char *ifname = text, *prefix = strsep(&ifname, "%"), *ip = strsep(&prefix, "/");
	struct ringnl_address *address = &vip->address;
	u64 prefix_len, max_prefix_len;

	*vip = (struct ringnl_vip){ .address.family = strchr(ip, ':') ? AF_INET6 : AF_INET };
	if (inet_pton(address->family, ip, address->bytes) != 1)
		return "expected an IPv4 or IPv6 address, as in 192.0.2.10/24";
	if (!prefix)
		return "the virtual address needs its prefix length, as in 192.0.2.10/24";
	max_prefix_len = 8 * ringnl_get_address_len(address);
	if (ringnl_parse_number(prefix, 1, max_prefix_len, &prefix_len))
		return ringnl_sprintf("the prefix length must be from 1 to %llu", max_prefix_len);
	address->prefix_len = prefix_len;
	return ifname ? ringnl_parse_dev(ifname, vip->ifname) : nullptr;
}

static const char *add_vip(void *context, char *text)
{
	struct ringnl_run_settings *settings = context;
	struct ringnl_vip vip;
	const char *error = parse_vip(text, &vip);

	if (error)
		return error;
	if (settings->vip_count == RINGNL_MAX_FENCES)
		return ringnl_sprintf("at most %d virtual addresses are allowed",
				      RINGNL_MAX_FENCES);
	for (u32 i = 0; i < settings->vip_count; i++) {
		if (ringnl_is_same_ip(&settings->vips[i].address, &vip.address) &&
		    (!ringnl_is_link_local(&vip.address) ||
		     !strcmp(settings->vips[i].ifname, vip.ifname)))
			return "the virtual address is given twice";
	}
	settings->vips[settings->vip_count++] = vip;
	return nullptr;
}

static const char *set_failure_limit(void *field, const char *text)
{
	return ringnl_parse_u32(text, 1, MAX_CHECK_FAILURES, field);
}

/* An empty check would always pass. The likely cause is an unset shell variable. */
static const char *set_shell_command(void *field, const char *text)
{
	text += strspn(text, " \t\r\n");
	if (!*text || *text == '#')
		return "the command is empty";
	return ringnl_set_string(field, text);
}

#define FIELD(field) offsetof(struct ringnl_run_settings, field)

const struct ringnl_option ringnl_run_options[] = {
	{ "vip", "ADDR/LEN[%IF]", "a virtual address for the holder; may be repeated",
	  .add_item = add_vip, .is_repeatable = true },
	{ "ignore-conflicts", nullptr,
	  "do not test whether another host uses a virtual address,\nas on a network with proxy ARP",
	  ringnl_set_flag, FIELD(ignore_conflicts) },
	{ "priority", "P", "the highest is preferred, and then the highest id (default 0)",
	  ringnl_set_u32, FIELD(priority) },
	{ "preempt", nullptr, "take over from a less preferred holder, after 10s of good health",
	  ringnl_set_flag, FIELD(preempt) },
	{ "witness", nullptr, "vote, but never hold the lease", ringnl_set_flag, FIELD(witness) },
	{ "check", "CMD", "be eligible only while this shell command succeeds", set_shell_command,
	  FIELD(check.command) },
	{ "check-interval", "T", "from one check's start to the next (default 1s)",
	  ringnl_set_timeout, FIELD(check.interval_ns) },
	{ "check-timeout", "T", "a check that takes longer fails (default 3s)", ringnl_set_timeout,
	  FIELD(check.timeout_ns) },
	{ "check-failures", "N", "consecutive failures that make the host ineligible (default 3)",
	  set_failure_limit, FIELD(check.failure_limit) },
	{ "notify", "CMD", "run this shell command for each change, with RINGNL_EVENT set",
	  set_shell_command, FIELD(notify) },
	{ "user", "NAME", "run COMMAND as this user", ringnl_set_string, FIELD(user) },
	{ "stop-timeout", "T",
	  "how long COMMAND may take to stop, or --notify to run (default 10s)", ringnl_set_timeout,
	  FIELD(stop_timeout_ns) },
	{},
};

const char *ringnl_run_validate(const struct ringnl_run_settings *settings)
{
	if (settings->user && !settings->command)
		return "--user needs a command, after --";
	return nullptr;
}

static bool is_program(const char *path)
{
	struct stat file;

	return !stat(path, &file) && S_ISREG(file.st_mode) && !access(path, X_OK);
}

static bool has_program(const char *name)
{
	const char *dirs = getenv("PATH") ?: "/bin:/usr/bin";

	if (strchr(name, '/'))
		return is_program(name);
	for (int len;; dirs += len + 1) {
		len = strcspn(dirs, ":");
		if (is_program(len ? ringnl_sprintf("%.*s/%s", len, dirs, name) : name))
			return true;
		if (!dirs[len])
			return false;
	}
}

const char *ringnl_check_program(const char *name)
{
	return has_program(name) ?
		       nullptr :
		       ringnl_sprintf("cannot run '%s': there is no such program", name);
}

const char *ringnl_find_user(const char *name, const struct passwd **user)
{
	*user = getpwnam(name);
	return *user ? nullptr : ringnl_sprintf("there is no user '%s'", name);
}
