// SPDX-License-Identifier: GPL-2.0-only
/*
 * Random address changes, reloads, handovers and signals on hosts with two rings, compared with
 * reference namespaces without ringnl. RINGNL_SEED selects the sequence, RINGNL_STEPS its length.
 */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "lease_host.h"

#define HOST_COUNT 2
#define RING_COUNT 2
#define POOL_SIZE 5
#define CHECKPOINT_INTERVAL 8

static const char *const ring_names[RING_COUNT] = { RING, "b" };

/* The addresses that a ring may have, by ring. Entry i of each is in subnets[i]. */
static const char *const address_pools[RING_COUNT][POOL_SIZE] = {
	{ "192.0.2.11", "192.0.2.12", "198.51.100.11", "2001:db8::11", "2001:db8::12" },
	{ "192.0.2.21", "192.0.2.22", "198.51.100.21", "2001:db8::21", "2001:db8::22" },
};

static const char *const subnets[POOL_SIZE] = { "192.0.2.0/24", "192.0.2.0/24", "198.51.100.0/24",
						"2001:db8::/64", "2001:db8::/64" };

struct daemon {
	pid_t pid; /* 0 while it is stopped */
	u32 address_mask; /* bit i selects entry i of its ring's pool */
};

struct ring_leadership {
	u32 ring_index;
	u32 host_index;
	u64 token;
	u64 start_time_ns;
};

static struct daemon daemons[RING_COUNT][HOST_COUNT];
static struct ringnl_client event_clients[HOST_COUNT];
static struct ring_leadership *leaderships;
static u32 leadership_count, frame_count;
static u64 last_received_tokens[RING_COUNT];
static struct neighbor_capture capture;
static struct lan *reference_lan;
static char step_log[1 << 16];

static u32 get_random_below(u32 limit)
{
	return lrand48() % limit;
}

/* The most recent steps are printed after a failure. */
static void log_step(u32 host_index, const char *text)
{
	size_t length = strlen(step_log);

	if (length > sizeof(step_log) / 2) {
		memmove(step_log, step_log + length / 2, length - length / 2 + 1);
		length -= length / 2;
	}
	snprintf(step_log + length, sizeof(step_log) - length, "# %llu ms, host %u: %s\n",
		 get_time_ns() / MS(1), host_index, text);
}

static void record_leaderships(u32 host_index)
{
	struct ringnl_event_message event;
	int err;

	while (!(err = ringnl_client_read_event(&event_clients[host_index], -1, 0, &event))) {
		if (event.event != RINGNL_EVENT_ACQUIRED)
			continue;
		leaderships = reallocarray(leaderships, leadership_count + 1, sizeof(*leaderships));
		leaderships[leadership_count++] = (struct ring_leadership){
			.ring_index = !!strcmp(event.ring.name, ring_names[0]),
			.host_index = host_index,
			.token = event.ring.lease.token,
			.start_time_ns = event.time_ns,
		};
	}
	assert_int_equal(err, -ETIMEDOUT);
}

/* Assigns @frame the token of its sender's latest leadership, and asserts that none decreases. */
static void check_frame(u32 ring_index, const struct neighbor_frame *frame)
{
	u32 host_index = frame->source_mac - NODE(0)->mac;
	u64 token = 0;

	assert_in_range(host_index, 0, HOST_COUNT - 1);
	record_leaderships(host_index);
	for (u32 i = 0; i < leadership_count; i++) {
		const struct ring_leadership *leadership = &leaderships[i];

		if (leadership->ring_index == ring_index && leadership->host_index == host_index &&
		    leadership->start_time_ns <= frame->time_ns)
			token = leadership->token;
	}
	if (!token || token < last_received_tokens[ring_index])
		fail_msg("at %llu ms host %u used %s under token %llu, after a frame under %llu",
			 frame->time_ns / MS(1), host_index, frame->address, token,
			 last_received_tokens[ring_index]);
	last_received_tokens[ring_index] = token;
	frame_count++;
}

static void check_captured_frames(void)
{
	struct neighbor_frame frame;

	while (read_neighbor_frame(&capture, &frame)) {
		for (u32 i = 0; i < RING_COUNT * POOL_SIZE; i++) {
			if (frame.type != FRAME_PROBE &&
			    !strcmp(frame.address, address_pools[i / POOL_SIZE][i % POOL_SIZE]))
				check_frame(i / POOL_SIZE, &frame);
		}
	}
	for (u32 host_index = 0; host_index < HOST_COUNT; host_index++)
		record_leaderships(host_index);
}

/* Queries every address now, and again after each tenth of a lease until @duration_ns is over. */
static void query_addresses(u64 duration_ns)
{
	u64 end_ns = get_time_ns() + duration_ns;

	do {
		for (u32 i = 0; i < RING_COUNT * POOL_SIZE; i++)
			send_neighbor_query(&capture, address_pools[i / POOL_SIZE][i % POOL_SIZE]);
		cluster_run_for(ringnl_min(duration_ns, LEASES(0.1)));
		check_captured_frames();
	} while (get_time_ns() < end_ns);
}

static bool is_added_by_ringnl(const char *line)
{
	const char *metric = strstr(line, " metric "), *source = strstr(line, " src ");
	const char *destination = strchr(line, ' ') + 1;

	for (u32 i = 0; i < RING_COUNT * POOL_SIZE; i++) {
		const char *address = address_pools[i / POOL_SIZE][i % POOL_SIZE];
		size_t length = strlen(address);

		if ((!strncmp(destination, address, length) && destination[length] == '/') ||
		    (source && !strcmp(source + strlen(" src "), address)))
			return true;
	}
	return metric && atoll(metric + strlen(" metric ")) > MAX_HOST_METRIC;
}

static void assert_ordinary_state_equals_reference(u32 host_index)
{
	char *lines = strdupa(dump_network_state(NODE(host_index)));
	const char *ordinary_state = "";

	for (char *line = strtok(lines, "\n"); line; line = strtok(nullptr, "\n")) {
		if (!is_added_by_ringnl(line))
			ordinary_state = format_text("%s%s\n", ordinary_state, line);
	}
	assert_states_equal(ordinary_state, dump_network_state(&reference_lan->node[host_index]));
}

/* Whether one daemon has its addresses, each with a route to its subnet, and the others none. */
static bool is_ring_serving(u32 ring_index)
{
	u32 holder_count = 0;

	for (u32 host_index = 0; host_index < HOST_COUNT; host_index++) {
		bool is_holder = get_lease_state(host_index, ring_names[ring_index]).held;
		u32 expected_mask = is_holder ? daemons[ring_index][host_index].address_mask : 0;
		const char *state = dump_network_state(NODE(host_index));

		holder_count += is_holder;
		for (u32 i = 0; i < POOL_SIZE; i++) {
			bool is_expected = expected_mask >> i & 1;
			const char *address = address_pools[ring_index][i];

			if (is_expected != !!strstr(state, format_text("address %s/", address)) ||
			    (is_expected && !strstr(state, format_text("route %s ", subnets[i]))))
				return false;
		}
	}
	return holder_count == 1;
}

/* Applies `ip @command` to the reference, and to the host if the reference accepts it. */
static void apply_ip_command(u32 host_index, const char *command)
{
	char output[512];

	if (node_run(&reference_lan->node[host_index], output, sizeof(output), "exec ip %s",
		     command))
		return;
	log_step(host_index, command);
	if (node_run(NODE(host_index), output, sizeof(output), "exec ip %s", command))
		fail_msg("`ip %s` fails on host %u but not on its reference: %s", command,
			 host_index, output);
}

static u32 count_ordinary_ipv4_addresses(u32 host_index)
{
	return count_occurrences(dump_network_state(&reference_lan->node[host_index]), "/24 dev ");
}

/* A virtual address keeps the kernel from deleting routes with the last ordinary IPv4 address. */
static void delete_ipv4_routes(const struct node *node)
{
	node_exec(node, "exec ip -4 route flush dev eth0 proto boot");
}

static void change_address(u32 host_index)
{
	static const char *const formats[] = { "192.0.2.%u/24", "192.0.2.5%u/24",
					       "198.51.100.%u/24", "2001:db8::%u/64",
					       "2001:db8::5%u/64" };
	const struct node *reference = &reference_lan->node[host_index];
	const char *address = format_text(formats[get_random_below(ARRAY_SIZE(formats))],
					  host_index + 1);
	bool is_ipv6 = strchr(address, ':');
	const char *command;

	if (!strstr(dump_network_state(reference), format_text("address %s ", address))) {
		apply_ip_command(host_index, format_text("address add %s dev eth0%s", address,
							 is_ipv6 ? " nodad" : ""));
		return;
	}
	command = format_text("address del %s dev eth0", address);
	log_step(host_index, command);
	run_ip_commands(reference, command);
	if (!is_ipv6 && !count_ordinary_ipv4_addresses(host_index))
		delete_ipv4_routes(NODE(host_index));
	run_ip_commands(NODE(host_index), command);
}

/* Uses `ip -loops 1`, because a second pass would find the addresses that the daemons restore. */
static void flush_addresses(u32 host_index)
{
	const struct node *nodes[] = { &reference_lan->node[host_index], NODE(host_index) };
	const int ip_version = get_random_below(3) ? 4 : 6;
	char output[512];

	log_step(host_index, format_text("-%d address flush", ip_version));
	for (u32 i = 0; i < ARRAY_SIZE(nodes); i++) {
		if (ip_version == 4)
			delete_ipv4_routes(nodes[i]);
		if (node_run(nodes[i], output, sizeof(output),
			     "exec ip -%d -loops 1 address flush dev eth0", ip_version))
			assert_contains(output, "Flush remains incomplete");
	}
}

static void change_route(u32 host_index)
{
	static const char *const routes[][2] = {
		{ "0.0.0.0/0", "via 192.0.2.254" },
		{ "203.0.113.0/24", "" },
		{ "10.1.0.0/16", "via 203.0.113.1" },
		{ "10.2.0.0/16", "via 198.51.100.254 metric 50" },
		{ "10.3.0.0/16", "table 7 mtu 1400" },
		{ "::/0", "via 2001:db8::fe" },
		{ "2001:db8:7::/64", "" },
	};
	const char *const *route = routes[get_random_below(ARRAY_SIZE(routes))];
	bool is_present = strstr(dump_network_state(&reference_lan->node[host_index]),
				 format_text("route %s ", route[0]));

	apply_ip_command(host_index, format_text("route %s %s dev eth0 %s",
						 is_present ? "del" : "add", route[0], route[1]));
}

static void set_promote_secondaries(u32 host_index)
{
	const char *path = "ipv4/conf/eth0/promote_secondaries";
	const char *value = get_random_below(2) ? "1" : "0";

	log_step(host_index, format_text("promote_secondaries %s", value));
	set_sysctl(&reference_lan->node[host_index], path, value);
	set_sysctl(NODE(host_index), path, value);
}

static const char *write_daemon_config(u32 ring_index, u32 host_index)
{
	const char *list = "";

	for (u32 i = 0; i < POOL_SIZE; i++) {
		if (daemons[ring_index][host_index].address_mask >> i & 1)
			list = format_text("%s,%s%s", list, address_pools[ring_index][i],
					   strchr(subnets[i], '/'));
	}
	log_step(host_index, format_text("ring %s has %s", ring_names[ring_index], list + 1));
	return write_config(host_index, ring_names[ring_index], list + 1);
}

static void start_stopped_daemons(void)
{
	for (u32 i = 0; i < RING_COUNT * HOST_COUNT; i++) {
		const u32 ring_index = i / HOST_COUNT, host_index = i % HOST_COUNT;
		struct daemon *daemon = &daemons[ring_index][host_index];

		if (daemon->pid)
			continue;
		log_step(host_index, format_text("start ring %s", ring_names[ring_index]));
		daemon->pid =
			start_daemon(host_index, ring_names[ring_index],
				     format_text("--config %s",
						 write_daemon_config(ring_index, host_index)));
	}
}

static void stop_daemon(u32 ring_index, u32 host_index, int signal)
{
	struct daemon *daemon = &daemons[ring_index][host_index];

	if (!daemon->pid)
		return;
	log_step(host_index, format_text("signal %d to ring %s", signal, ring_names[ring_index]));
	assert_int_equal(stop_process(daemon->pid, signal), signal == SIGKILL ? 128 + SIGKILL : 0);
	daemon->pid = 0;
}

static u32 get_random_address_mask(void)
{
	return 1 + get_random_below((1 << POOL_SIZE) - 1);
}

static void reload_daemon(u32 host_index)
{
	const u32 ring_index = get_random_below(RING_COUNT), mask = get_random_address_mask();
	struct daemon *daemon = &daemons[ring_index][host_index];

	if (!daemon->pid)
		return;
	daemon->address_mask = mask;
	write_daemon_config(ring_index, host_index);
	kill(daemon->pid, SIGHUP);
}

/* The module refuses the request if there is no holder or no successor. */
static void request_handover(u32 host_index)
{
	const char *ring = ring_names[get_random_below(RING_COUNT)];
	int err = ringnl_client_handover(&NODE(host_index)->client, ring, 0);

	log_step(host_index, format_text("handover of ring %s returns %d", ring, err));
}

static void signal_daemon(u32 host_index)
{
	const u32 ring_index = get_random_below(RING_COUNT);

	stop_daemon(ring_index, host_index, get_random_below(2) ? SIGKILL : SIGTERM);
}

/* A repeated entry is chosen more often. run_checkpoint() restarts the stopped daemons. */
static void (*const step_functions[])(u32 host_index) = {
	change_address,	 change_address,   change_address,   change_route,  change_route,
	flush_addresses, reload_daemon,	   request_handover, change_route,  set_promote_secondaries,
	signal_daemon,	 request_handover, signal_daemon,    reload_daemon,
};

static void run_checkpoint(void)
{
	start_stopped_daemons();
	wait_until(is_ring_serving(0) && is_ring_serving(1), SECONDS(2) + LEASES(4));
	query_addresses(LEASES(0.1));
	for (u32 host_index = 0; host_index < HOST_COUNT; host_index++)
		assert_ordinary_state_equals_reference(host_index);
}

/* The addresses of the killed daemon expire, while the other ring continues. */
static void run_expiry_step(void)
{
	const u32 ring_index = get_random_below(RING_COUNT);

	stop_daemon(ring_index, get_lease_state(1, ring_names[ring_index]).held, SIGKILL);
	query_addresses(LEASES(2));
	cluster_run_for(EXPIRY_TIMEOUT_NS);
	run_checkpoint();
}

static void create_hosts(void)
{
	cluster_new(HOST_COUNT, LONG_LEASE_NS);
	join_ring(ring_names[1], HOST_COUNT, cluster.lease_ns);
	reference_lan = lan_new(HOST_COUNT);
	capture = open_neighbor_capture("eth0");
	for (u32 host_index = 0; host_index < HOST_COUNT; host_index++) {
		run_ip_commands(&reference_lan->node[host_index],
				format_text("link set lo up\naddress add 192.0.2.%u/24 dev eth0",
					    host_index + 1));
		node_enter(NODE(host_index));
		assert_int_equal(ringnl_client_open(&event_clients[host_index]), 0);
		assert_int_equal(ringnl_client_subscribe(&event_clients[host_index]), 0);
		node_enter(nullptr);
		for (u32 ring_index = 0; ring_index < RING_COUNT; ring_index++)
			daemons[ring_index][host_index].address_mask = get_random_address_mask();
	}
}

static void test_random_changes_leave_hosts_equal_to_references(void **state)
{
	const u32 step_count = atoi(getenv("RINGNL_STEPS") ?: is_clock_real() ? "32" : "48");
	const u32 seed = atoi(getenv("RINGNL_SEED") ?: "1");

	srand48(seed);
	create_hosts();
	run_checkpoint();
	for (u32 step = 1; step <= step_count; step++) {
		const u32 host_index = get_random_below(HOST_COUNT);

		step_functions[get_random_below(ARRAY_SIZE(step_functions))](host_index);
		query_addresses(LEASES(0.1) * get_random_below(4));
		if (step % CHECKPOINT_INTERVAL == 0)
			run_checkpoint();
		if (step % (4 * CHECKPOINT_INTERVAL) == 0)
			run_expiry_step();
	}
	run_checkpoint();
	for (u32 i = 0; i < RING_COUNT * HOST_COUNT; i++)
		stop_daemon(i / HOST_COUNT, i % HOST_COUNT, SIGTERM);
	query_addresses(LEASES(0.1));
	for (u32 host_index = 0; host_index < HOST_COUNT; host_index++)
		assert_states_equal(dump_network_state(NODE(host_index)),
				    dump_network_state(&reference_lan->node[host_index]));

	print_message("# seed %u: %u steps, %u leaderships, %u frames\n", seed, step_count,
		      leadership_count, frame_count);
	assert_true(leadership_count >= RING_COUNT + step_count / 32);
	assert_true(frame_count > step_count);
	*step_log = '\0';
}

static int tear_down_churn_test(void **state)
{
	fputs(step_log, stdout);
	for (u32 host_index = 0; host_index < HOST_COUNT; host_index++)
		ringnl_client_close(&event_clients[host_index]);
	if (reference_lan)
		lan_free(reference_lan);
	free(leaderships);
	return tear_down_host_test(state);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(test_random_changes_leave_hosts_equal_to_references,
					  tear_down_churn_test),
	};

	return cmocka_run_group_tests(tests, set_up_host_group, tear_down_host_group);
}
