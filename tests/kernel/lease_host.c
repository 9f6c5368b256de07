// SPDX-License-Identifier: GPL-2.0-only
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <json.h>
#include <netinet/icmp6.h>
#include <netinet/if_ether.h>
#include <netinet/ip6.h>
#include <netlink/msg.h>
#include <netlink/route/rtnl.h>
#include <netpacket/packet.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "lease_host.h"

#define FROZEN_STATE FREEZER_DIRECTORY "/frozen/freezer.state"
#define RUNNING_PROCS FREEZER_DIRECTORY "/running/cgroup.procs"

static int open_fds[256];
static u32 open_fd_count;

const char *format_text(const char *format, ...)
{
	static char *texts[64];
	static u32 text_count;
	char **slot = &texts[text_count++ % ARRAY_SIZE(texts)], *previous = *slot;
	va_list args;

	va_start(args, format);
	assert_true(vasprintf(slot, format, args) >= 0);
	va_end(args);
	free(previous);
	return *slot;
}

void write_text_file(const char *path, const char *text)
{
	FILE *file = fopen(path, "we");

	if (!file || fputs(text, file) < 0 || fclose(file))
		fail_msg("cannot write '%s' to %s: %s", text, path, strerror(errno));
}

u32 count_occurrences(const char *text, const char *part)
{
	u32 count = 0;

	for (; (text = strstr(text, part)); text++)
		count++;
	return count;
}

/* The test program enters a cgroup, so that its descendants can be listed even as orphans. */
int set_up_host_group(void **state)
{
	assert_int_equal(mkdir(FREEZER_DIRECTORY, 0755), 0);
	assert_int_equal(mount("freezer", FREEZER_DIRECTORY, "cgroup", 0, "freezer"), 0);
	assert_int_equal(mkdir(FREEZER_DIRECTORY "/frozen", 0755), 0);
	assert_int_equal(mkdir(FREEZER_DIRECTORY "/running", 0755), 0);
	write_text_file(RUNNING_PROCS, "0");
	write_text_file(FROZEN_STATE, "FROZEN");
	return 0;
}

int tear_down_host_group(void **state)
{
	write_text_file(FREEZER_DIRECTORY "/cgroup.procs", "0");
	assert_int_equal(rmdir(FREEZER_DIRECTORY "/frozen"), 0);
	assert_int_equal(rmdir(FREEZER_DIRECTORY "/running"), 0);
	assert_int_equal(umount(FREEZER_DIRECTORY), 0);
	assert_int_equal(rmdir(FREEZER_DIRECTORY), 0);
	return cluster_unload(state);
}

/* Sends SIGKILL to every process in @procs_path but this one. Returns their number. */
static u32 kill_cgroup_processes(const char *procs_path)
{
	FILE *procs = fopen(procs_path, "re");
	u32 process_count = 0;
	pid_t pid;

	assert_non_null(procs);
	while (fscanf(procs, "%d", &pid) == 1)
		process_count += pid != getpid() && !kill(pid, SIGKILL);
	fclose(procs);
	return process_count;
}

int tear_down_host_test(void **state)
{
	const struct linger reset_on_close = { .l_onoff = 1 };

	write_text_file(FROZEN_STATE, "THAWED");
	while (kill_cgroup_processes(RUNNING_PROCS) + kill_cgroup_processes(FROZEN_PROCS))
		sleep_ns(MS(100));
	write_text_file(FROZEN_STATE, "FROZEN");
	/* A TCP socket that closes gracefully would keep its network namespace alive. */
	while (open_fd_count) {
		int fd = open_fds[--open_fd_count];

		setsockopt(fd, SOL_SOCKET, SO_LINGER, &reset_on_close, sizeof(reset_on_close));
		close(fd);
	}
	cluster_free(state);
	while (waitpid(-1, nullptr, 0) > 0)
		;
	return 0;
}

void print_daemon_logs(void)
{
	char output[16384];

	node_run(nullptr, output, sizeof(output),
		 "tail -n 8 /tmp/log? /tmp/test-log-* /tmp/test-notify? 2>/dev/null |\n"
		 "cut -c -200 | sed 's/^/# /'");
	fputs(output, stdout);
	fflush(stdout);
}

void wait_for_next_poll(u64 deadline_ns, u64 timeout_ns, const char *condition)
{
	u64 time_ns = get_time_ns();

	if (time_ns >= deadline_ns) {
		print_daemon_logs();
		fail_msg("still false after %llu ms: %s", timeout_ns / MS(1), condition);
	}
	cluster_run_for(ringnl_min(ringnl_min(timeout_ns / 40, MS(500)), deadline_ns - time_ns));
}

void thaw_processes(void)
{
	write_text_file(FROZEN_STATE, "THAWED");
}

u32 count_frozen_processes(void)
{
	return count_occurrences(read_text_file(FROZEN_PROCS), "\n");
}

bool has_exited(pid_t child_pid)
{
	siginfo_t info = {};

	assert_int_equal(waitid(P_PID, child_pid, &info, WEXITED | WNOHANG | WNOWAIT), 0);
	return info.si_pid;
}

int stop_process(pid_t child_pid, int signal)
{
	assert_true(child_pid > 0);
	assert_int_equal(kill(child_pid, signal), 0);
	return wait_for_exit(child_pid);
}

struct ringnl_lease_state get_lease_state(u32 index, const char *ring)
{
	struct ringnl_ring_state state;

	assert_client_ok(NODE(index), ringnl_client_get_ring(&NODE(index)->client, ring, &state));
	return state.lease;
}

void join_ring(const char *ring, u32 member_count, u64 lease_ns)
{
	struct ringnl_ring_settings settings;

	for (u32 index = 0; index < member_count; index++) {
		init_ring_settings(cluster.lan, index, nullptr, member_count, MEMBERS, &settings);
		settings.lease_ns = lease_ns;
		assert_client_ok(NODE(index),
				 ringnl_client_join(&NODE(index)->client, ring, &settings));
	}
	cluster_run_for(get_lease_state(member_count - 1, ring).abstain_ns);
}

const char *write_config(u32 index, const char *ring, const char *addresses)
{
	const char *path = format_text("/tmp/test-%s%u.conf", ring, index);
	const char *text = format_text("ring = %s\ndev = eth0\nkey-file = " KEY_FILE
				       "\nlease = %llums\n",
				       ring, cluster.lease_ns / MS(1));

	for (u32 id = 1; id <= cluster.member_count; id++)
		text = format_text("%smembers = %u=02:00:00:00:00:%02x\n", text, id, id);
	/* Renamed, because a daemon may be reading the previous version. */
	write_text_file("/tmp/test-new.conf", format_text("%svip = %s\n", text, addresses));
	assert_int_equal(rename("/tmp/test-new.conf", path), 0);
	return path;
}

pid_t start_daemon(u32 index, const char *ring, const char *options)
{
	const char *log_path = format_text("/tmp/test-log-%s%u", ring, index);
	pid_t pid;

	unlink(log_path);
	pid = node_spawn(NODE(index), "exec ringnl run --ring %s %s >%s 2>&1", ring, options,
			 log_path);
	wait_until(strstr(read_text_file(log_path), "running"), SECONDS(2));
	return pid;
}

const char *get_log(u32 index)
{
	return format_text("%s", read_text_file(format_text("/tmp/log%u", index)));
}

const char *get_notifications(u32 index)
{
	return format_text("\n%s", read_text_file(format_text("/tmp/test-notify%u", index)));
}

/* Returns what follows the last @prefix in @text, or NULL. */
static const char *find_last(const char *text, const char *prefix)
{
	const char *suffix = nullptr;

	for (; (text = strstr(text, prefix)); text++)
		suffix = text + strlen(prefix);
	return suffix;
}

/* Returns the string at @pointer in the JSON object at the start of @text, or NULL for null. */
static const char *get_json_string(const char *text, const char *pointer)
{
	struct json_object *root = json_tokener_parse(text), *value;
	const char *string;

	if (json_pointer_get(root, pointer, &value))
		fail_msg("%s is not in: %s", pointer, text);
	assert_true(!value || json_object_is_type(value, json_type_string));
	string = value ? format_text("%s", json_object_get_string(value)) : nullptr;
	json_object_put(root);
	return string;
}

const char *get_logged_reason(u32 index, const char *event)
{
	const char *log = get_log(index);
	const char *line = find_last(log, format_text("\"event\":\"%s\"", event));

	if (!line || !strchr(line, '\n'))
		return "";
	while (line > log && line[-1] != '\n')
		line--;
	return get_json_string(line, "/reason") ?: "";
}

const char *get_notified_reason(u32 index, const char *event)
{
	const char *reason = find_last(get_notifications(index), format_text("\n%s: ", event));

	return reason ? format_text("%.*s", (int)strcspn(reason, "\n"), reason) : "";
}

static const char *get_status_output(u32 index, const char *options)
{
	char output[4096];

	assert_int_equal(node_run(NODE(index), output, sizeof(output), "exec ringnl status %s",
				  options),
			 0);
	return format_text("%s", output);
}

const char *get_status_string(u32 index, const char *key)
{
	return get_json_string(get_status_output(index, "--json"), format_text("/lease/%s", key));
}

static bool is_last_notified_as_eligible(u32 index)
{
	const char *notifications = get_notifications(index);
	const char *after_ineligible = find_last(notifications, "\nunfit: ");

	return after_ineligible && strstr(after_ineligible, "\nfit: ");
}

void assert_becomes_ineligible(u32 index, const char *part, u64 timeout_ns)
{
	const char *reason;

	wait_until(!is_last_notified_as_eligible(index) &&
			   strstr(get_notified_reason(index, "unfit"), part),
		   timeout_ns);
	reason = get_notified_reason(index, "unfit");
	assert_contains(get_logged_reason(index, "unfit"), reason);
	assert_string_equal(get_status_string(index, "ineligible") ?: "null", reason);
	assert_contains(get_status_output(index, ""), reason);
}

void assert_becomes_eligible(u32 index, u64 timeout_ns)
{
	wait_until(is_last_notified_as_eligible(index), timeout_ns);
	assert_contains(find_last(get_log(index), "\"event\":\"unfit\"") ?: "",
			"\"event\":\"fit\"");
	assert_null(get_status_string(index, "ineligible"));
}

void run_ip_commands(const struct node *node, const char *commands)
{
	char output[1024];

	if (node_run(node, output, sizeof(output), "exec ip -batch - <<.\n%s\n.\n", commands))
		fail_msg("ip failed: %s%s", output, commands);
}

void set_sysctl(const struct node *node, const char *path, const char *value)
{
	node_enter(node);
	write_text_file(format_text("/proc/sys/net/%s", path), value);
	node_enter(nullptr);
}

static void print_ip_attribute(FILE *stream, const char *label, int family, struct nlattr *attr)
{
	char text[INET6_ADDRSTRLEN];

	fprintf(stream, "%s %s", label,
		inet_ntop(family, attr ? nla_data(attr) : &in6addr_any, text, sizeof(text)));
}

static void print_address(FILE *stream, struct nlmsghdr *header)
{
	const struct ifaddrmsg *address = nlmsg_data(header);

	print_ip_attribute(stream, "address", address->ifa_family,
			   nlmsg_find_attr(header, sizeof(*address), IFA_ADDRESS));
	fprintf(stream, "/%u dev %u scope %u flags %#x\n", address->ifa_prefixlen,
		address->ifa_index, address->ifa_scope, address->ifa_flags);
}

static void print_route(FILE *stream, struct nlmsghdr *header)
{
	static const int opaque_types[] = { RTA_METRICS, RTA_MULTIPATH };
	const struct rtmsg *route = nlmsg_data(header);
	struct nlattr *attrs[RTA_MAX + 1];

	assert_int_equal(nlmsg_parse(header, sizeof(*route), attrs, RTA_MAX, nullptr), 0);
	print_ip_attribute(stream, "route", route->rtm_family, attrs[RTA_DST]);
	fprintf(stream, "/%u table %u metric %u dev %u type %u protocol %u scope %u flags %#x",
		route->rtm_dst_len, nla_get_u32(attrs[RTA_TABLE]),
		attrs[RTA_PRIORITY] ? nla_get_u32(attrs[RTA_PRIORITY]) : 0,
		attrs[RTA_OIF] ? nla_get_u32(attrs[RTA_OIF]) : 0, route->rtm_type,
		route->rtm_protocol, route->rtm_scope, route->rtm_flags);
	if (attrs[RTA_GATEWAY])
		print_ip_attribute(stream, " via", route->rtm_family, attrs[RTA_GATEWAY]);
	if (attrs[RTA_PREFSRC])
		print_ip_attribute(stream, " src", route->rtm_family, attrs[RTA_PREFSRC]);
	for (u32 i = 0; i < ARRAY_SIZE(opaque_types); i++) {
		struct nlattr *attr = attrs[opaque_types[i]];

		for (int offset = 0; attr && offset < nla_len(attr); offset++)
			fprintf(stream, "%s%02x", offset ? "" : " ",
				((u8 *)nla_data(attr))[offset]);
	}
	if (attrs[RTA_CACHEINFO] &&
	    ((struct rta_cacheinfo *)nla_data(attrs[RTA_CACHEINFO]))->rta_expires)
		fputs(" expires", stream);
	fputc('\n', stream);
}

static int print_dump_entry(struct nl_msg *message, void *stream)
{
	struct nlmsghdr *header = nlmsg_hdr(message);

	if (header->nlmsg_type == RTM_NEWADDR)
		print_address(stream, header);
	else
		print_route(stream, header);
	return NL_OK;
}

/* Returns false if the dump was inconsistent, because an entry changed during it. */
static bool print_dump(FILE *stream, const struct node *node, int request_type)
{
	struct nl_sock *sock = nl_socket_alloc();
	int err;

	node_enter(node);
	assert_int_equal(nl_connect(sock, NETLINK_ROUTE), 0);
	node_enter(nullptr);
	nl_socket_modify_cb(sock, NL_CB_VALID, NL_CB_CUSTOM, print_dump_entry, stream);
	assert_true(nl_rtgen_request(sock, request_type, AF_UNSPEC, NLM_F_DUMP) >= 0);
	err = nl_recvmsgs_default(sock);
	nl_socket_free(sock);
	assert_true(!err || err == -NLE_DUMP_INTR);
	return !err;
}

const char *dump_network_state(const struct node *node)
{
	static char text[32768];
	bool is_consistent;

	do {
		FILE *stream = fmemopen(text, sizeof(text), "w");

		is_consistent = print_dump(stream, node, RTM_GETADDR) &&
				print_dump(stream, node, RTM_GETROUTE);
		assert_int_equal(fclose(stream), 0);
	} while (!is_consistent);
	return format_text("%s", text);
}

static void print_lines_not_in(const char *label, const char *text, const char *other_text)
{
	char *lines = strdupa(text);

	for (char *line = strtok(lines, "\n"); line; line = strtok(nullptr, "\n")) {
		if (!strstr(other_text, line))
			print_message("# %s: %s\n", label, line);
	}
}

void assert_states_equal(const char *state, const char *expected_state)
{
	if (!strcmp(state, expected_state))
		return;
	print_daemon_logs();
	print_lines_not_in("missing", expected_state, state);
	print_lines_not_in("unexpected", state, expected_state);
	fail_msg("the addresses and routes, or their order, are not as expected");
}

bool is_address_configured(u32 index, const char *address)
{
	return strstr(dump_network_state(NODE(index)), format_text("address %s/", address));
}

long long get_route_metric(u32 index, const char *prefix)
{
	const char *start = format_text("route %s table %u metric ", prefix, RT_TABLE_MAIN);
	const char *line = strstr(dump_network_state(NODE(index)), start);

	return line ? atoll(line + strlen(start)) : -1;
}

union socket_address parse_socket_address(const char *address, u16 port)
{
	union socket_address result = { .ipv6 = { AF_INET6, htons(port) } };

	if (inet_pton(AF_INET, address, &result.ipv4.sin_addr) == 1)
		result.ipv4.sin_family = AF_INET;
	else
		assert_int_equal(inet_pton(AF_INET6, address, &result.ipv6.sin6_addr), 1);
	return result;
}

int close_at_teardown(int fd)
{
	assert_true(fd >= 0);
	assert_true(open_fd_count < ARRAY_SIZE(open_fds));
	open_fds[open_fd_count++] = fd;
	return fd;
}

int open_node_socket(const struct node *node, int family, int type, int protocol)
{
	int fd;

	node_enter(node);
	fd = socket(family, type | SOCK_CLOEXEC, protocol);
	node_enter(nullptr);
	return close_at_teardown(fd);
}

static u64 convert_to_ns(const struct timespec *time)
{
	return time->tv_sec * NSEC_PER_SEC + time->tv_nsec;
}

struct neighbor_capture open_neighbor_capture(const char *ifname)
{
	struct neighbor_capture capture = {
		.packet_fd = open_node_socket(CLIENT, AF_PACKET, SOCK_DGRAM | SOCK_NONBLOCK, 0),
		.icmp6_fd = open_node_socket(CLIENT, AF_INET6, SOCK_RAW, IPPROTO_ICMPV6),
		.ifindex = node_get_ifindex(CLIENT, ifname),
	};
	struct sockaddr_ll link = { AF_PACKET, htons(ETH_P_ALL), capture.ifindex };
	const int options[][4] = {
		{ capture.packet_fd, SOL_SOCKET, SO_TIMESTAMPNS, 1 },
		{ capture.packet_fd, SOL_SOCKET, SO_RCVBUFFORCE, 1 << 24 },
		{ capture.packet_fd, SOL_PACKET, PACKET_IGNORE_OUTGOING, 1 },
		{ capture.icmp6_fd, SOL_IPV6, IPV6_MULTICAST_HOPS, 255 },
		{ capture.icmp6_fd, SOL_IPV6, IPV6_MULTICAST_LOOP, 0 },
	};

	for (u32 i = 0; i < ARRAY_SIZE(options); i++)
		assert_int_equal(setsockopt(options[i][0], options[i][1], options[i][2],
					    &options[i][3], sizeof(int)),
				 0);
	assert_int_equal(bind(capture.packet_fd, (struct sockaddr *)&link, sizeof(link)), 0);
	/* Preemption between the two clock reads lowers a sample, so keep the highest. */
	for (int sample = 0; sample < 4; sample++) {
		struct timespec wall_time;
		u64 offset_ns;

		clock_gettime(CLOCK_REALTIME, &wall_time);
		offset_ns = convert_to_ns(&wall_time) - get_time_ns();
		capture.clock_offset_ns = ringnl_max(capture.clock_offset_ns, offset_ns);
	}
	return capture;
}

union neighbor_packet {
	struct ether_arp arp;
	struct {
		struct ip6_hdr ip6;
		struct nd_neighbor_solicit icmp6; /* an advertisement has the same layout */
	};
};

static bool parse_neighbor_packet(const union neighbor_packet *packet, u16 protocol,
				  struct neighbor_frame *frame)
{
	const void *address;

	if (protocol == ETH_P_ARP) {
		address = packet->arp.arp_spa;
		frame->type = ntohs(packet->arp.arp_op) == ARPOP_REPLY ? FRAME_REPLY :
									 FRAME_REQUEST;
		if (!memcmp(address, &in6addr_any, sizeof(packet->arp.arp_spa))) {
			address = packet->arp.arp_tpa;
			frame->type = FRAME_PROBE;
		}
	} else if (protocol != ETH_P_IPV6 || packet->ip6.ip6_nxt != IPPROTO_ICMPV6) {
		return false;
	} else if (packet->icmp6.nd_ns_type == ND_NEIGHBOR_ADVERT) {
		address = &packet->icmp6.nd_ns_target;
		frame->type = FRAME_REPLY;
	} else if (packet->icmp6.nd_ns_type != ND_NEIGHBOR_SOLICIT) {
		return false;
	} else if (IN6_IS_ADDR_UNSPECIFIED(&packet->ip6.ip6_src)) {
		address = &packet->icmp6.nd_ns_target;
		frame->type = FRAME_PROBE;
	} else {
		address = &packet->ip6.ip6_src;
		frame->type = FRAME_REQUEST;
	}
	return inet_ntop(protocol == ETH_P_ARP ? AF_INET : AF_INET6, address, frame->address,
			 sizeof(frame->address));
}

bool read_neighbor_frame(const struct neighbor_capture *capture, struct neighbor_frame *frame)
{
	union neighbor_packet packet;
	struct iovec vector = { &packet, sizeof(packet) };
	struct sockaddr_ll link;
	struct {
		struct cmsghdr header;
		struct timespec timestamp;
	} control;
	struct msghdr message = { &link, sizeof(link), &vector, 1, &control, sizeof(control) };

	while (recvmsg(capture->packet_fd, &message, 0) >= 0) {
		frame->source_mac = ringnl_mac_to_u64(link.sll_addr);
		frame->time_ns = convert_to_ns(&control.timestamp) - capture->clock_offset_ns;
		if (parse_neighbor_packet(&packet, ntohs(link.sll_protocol), frame))
			return true;
	}
	assert_int_equal(errno, EAGAIN);
	return false;
}

static void send_arp_request(const struct neighbor_capture *capture, const void *mac,
			     struct in_addr target)
{
	struct sockaddr_ll link = { AF_PACKET, htons(ETH_P_ARP), capture->ifindex,
				    .sll_halen = ETH_ALEN };
	struct ether_arp arp = { { htons(ARPHRD_ETHER), htons(ETH_P_IP), ETH_ALEN, sizeof(target),
				   htons(ARPOP_REQUEST) } };

	memset(link.sll_addr, 0xff, ETH_ALEN);
	memcpy(arp.arp_sha, mac, ETH_ALEN);
	inet_pton(AF_INET, CLIENT4, arp.arp_spa);
	memcpy(arp.arp_tpa, &target, sizeof(target));
	assert_int_equal(sendto(capture->packet_fd, &arp, sizeof(arp), 0, (struct sockaddr *)&link,
				sizeof(link)),
			 sizeof(arp));
}

static void send_solicitation(const struct neighbor_capture *capture, const void *mac,
			      struct in6_addr target)
{
	union socket_address group = parse_socket_address("ff02::1:ff00:0", 0);
	struct {
		struct nd_neighbor_solicit header;
		struct nd_opt_hdr option;
		u8 mac[ETH_ALEN];
	} packet = { { { ND_NEIGHBOR_SOLICIT }, target }, { ND_OPT_SOURCE_LINKADDR, 1 } };

	memcpy(packet.mac, mac, ETH_ALEN);
	memcpy(&group.ipv6.sin6_addr.s6_addr[13], &target.s6_addr[13], 3);
	group.ipv6.sin6_scope_id = capture->ifindex;
	assert_int_equal(sendto(capture->icmp6_fd, &packet, sizeof(packet), 0, &group.generic,
				sizeof(group)),
			 sizeof(packet));
}

void send_neighbor_query(const struct neighbor_capture *capture, const char *address)
{
	union socket_address target = parse_socket_address(address, 0);
	__be64 mac = cpu_to_be64(CLIENT->mac << 16);

	if (target.generic.sa_family == AF_INET)
		send_arp_request(capture, &mac, target.ipv4.sin_addr);
	else
		send_solicitation(capture, &mac, target.ipv6.sin6_addr);
}

u64 resolve_mac(const struct neighbor_capture *capture, const char *address)
{
	struct neighbor_frame frame;
	u64 mac = 0;

	while (read_neighbor_frame(capture, &frame))
		;
	send_neighbor_query(capture, address);
	cluster_run_for(LEASES(is_clock_real() ? 0.1 : 0.01));
	while (read_neighbor_frame(capture, &frame)) {
		if (frame.type != FRAME_REPLY || strcmp(frame.address, address))
			continue;
		if (mac && mac != frame.source_mac)
			fail_msg("both %012llx and %012llx reply for %s", mac, frame.source_mac,
				 address);
		mac = frame.source_mac;
	}
	return mac;
}
