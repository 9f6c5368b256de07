// SPDX-License-Identifier: GPL-2.0-only
/* The failover tools that are compared, each with its default and its fastest settings. */
#include <stdio.h>

#include "cluster.h"

#define EXEC_TOOL(name) "LD_LIBRARY_PATH=/rivals exec /rivals/" name
#define PEER_URL(host) "http://" HOST_PREFIX host ":2380"
#define FASTEST_VRRP "version 3\nadvert_int 0.01"
#define CLIENT_URL "http://127.0.0.1:2379"
#define ETCD_NODE " --name %u --data-dir $(mktemp -d) --initial-cluster %s"
#define ETCD_PEER_URLS " --listen-peer-urls %s --initial-advertise-peer-urls %s"
#define ETCD_CLIENT_URLS " --listen-client-urls " CLIENT_URL " --advertise-client-urls " CLIENT_URL

static pid_t start_ringnl(struct bench_cluster *cluster, u32 index, int log)
{
	struct node *node = &cluster->lan->node[index];
	struct ringnl_ring_settings settings;

	init_ring_settings(cluster->lan, index, nullptr, MEMBER_COUNT, MEMBERS, &settings);
	settings.lease_ns = cluster->tool->lease_ns;
	node_join(node, &settings);
	return node_spawn(node, "exec ringnl run --vip %s/24 >/tmp/log.%u 2>&1", VIRTUAL_ADDRESS,
			  index);
}

static pid_t start_keepalived(struct bench_cluster *cluster, u32 index, int log)
{
	char path[32];
	FILE *config;

	snprintf(path, sizeof(path), "/tmp/keepalived.%u", index);
	config = fopen(path, "w");
	assert_non_null(config);
	if (cluster->tool->cpu_priority)
		fprintf(config, "global_defs {\nvrrp_rt_priority %u\n}\n",
			cluster->tool->cpu_priority);
	fprintf(config, "vrrp_instance bench {\ninterface eth0\nvirtual_router_id 1\n");
	fprintf(config, "priority %u\n%s\n", cluster->tool->priority - index,
		cluster->tool->options);
	fprintf(config, "virtual_ipaddress {\n%s/24\n}\n}\n", VIRTUAL_ADDRESS);
	fclose(config);
	return node_spawn(&cluster->lan->node[index],
			  EXEC_TOOL("keepalived") " -n -P -f %s -p %s.pid -r %s.vrrp.pid", path,
			  path, path);
}

static pid_t start_etcd(struct bench_cluster *cluster, u32 index, int log)
{
	const char *members = "1=" PEER_URL("1") ",2=" PEER_URL("2") ",3=" PEER_URL("3");
	char url[32];

	snprintf(url, sizeof(url), PEER_URL("%u"), index + 1);
	return node_spawn(&cluster->lan->node[index],
			  EXEC_TOOL("etcd") ETCD_NODE ETCD_PEER_URLS ETCD_CLIENT_URLS
			  " %s >/dev/fd/%d 2>&1",
			  index + 1, members, url, url, cluster->tool->options, log);
}

#define RINGNL(setting) .name = "ringnl-" setting, .start = start_ringnl
#define KEEPALIVED(setting) .name = "keepalived-" setting, .start = start_keepalived
#define ETCD(setting)                                                                    \
	.name = "etcd-" setting, .start = start_etcd, .leader_text = "became leader at", \
	.follower_text = "became follower at"

static const struct tool_config tools[] = {
	{ RINGNL("default"), .period_ns = RINGNL_DEFAULT_LEASE_NS, .settle_ns = SECONDS(3) },
	{ RINGNL("27ms"), .lease_ns = MS(27), .period_ns = MS(27), .settle_ns = SECONDS(1) },
	{ RINGNL("1ms"), .lease_ns = MS(1), .period_ns = MS(1), .settle_ns = MS(100) },
	{ KEEPALIVED("default"), .options = "", .priority = 101, .period_ns = SECONDS(1),
	  .settle_ns = SECONDS(8) },
	{ KEEPALIVED("best"), .options = FASTEST_VRRP, .priority = 254, .period_ns = MS(10),
	  .settle_ns = SECONDS(1) },
	{ KEEPALIVED("realtime"), .options = FASTEST_VRRP, .priority = 254, .cpu_priority = 90,
	  .period_ns = MS(10), .settle_ns = SECONDS(1) },
	{ ETCD("default"), .options = "", .period_ns = MS(100), .settle_ns = SECONDS(8) },
	{ ETCD("best"), .options = "--heartbeat-interval 1 --election-timeout 5",
	  .period_ns = MS(5), .settle_ns = MS(500) },
};

const struct tool_config *find_tool_config(const char *name)
{
	for (u32 i = 0; i < ARRAY_SIZE(tools); i++) {
		if (!strcmp(tools[i].name, name))
			return &tools[i];
	}
	fail_msg("unknown tool '%s'", name);
	return nullptr;
}
