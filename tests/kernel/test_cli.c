// SPDX-License-Identifier: GPL-2.0-only
/* End-to-end tests of the tool with the module: its output and exit status. */
#include <json.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "../lib/harness.h"

#define NODE_COUNT 3
#define MAC(last) "02:00:00:00:00:0" #last
#define JOIN "join --dev eth0 --key-file " KEY_FILE
#define TWO_MEMBERS "1=" MAC(1) ",2=" MAC(2)
#define LOG "/tmp/cli.log"
#define SLOW_ELECTION "exec ringnl elect --alg lcr --round 1s >" LOG " 2>&1"
#define TABLE "/tmp/table.json"
#define ROWS "/tmp/rows.json"
#define ENDLESS_RUNS                                                                             \
	"exec ringnl elect --alg lcr --round 10ms --runs 1000 --json --per-run " ROWS " >" TABLE \
	" 2>" LOG

static const u32 ids[NODE_COUNT] = { 3, 1, 4 };
static struct lan *lan;
static char output[16384];

static void run_tool(u32 index, int status, const char *args)
{
	int actual_status = node_run(&lan->node[index], output, sizeof(output), "exec ringnl %s",
				     args);

	if (actual_status != status)
		fail_msg("ringnl %s: exit status %d, expected %d: %s", args, actual_status, status,
			 output);
}

static void assert_one_error(const char *cause)
{
	assert_contains(output, cause);
	assert_memory_equal(output, "ringnl: ", strlen("ringnl: "));
	assert_string_equal(strchr(output, '\n'), "\n");
}

static void assert_tool_fails(u32 index, const char *args, const char *cause)
{
	run_tool(index, 1, args);
	assert_one_error(cause);
}

/* Returns the JSON text of the value at @pointer in the first line of the output. */
static const char *get_json_text(const char *pointer)
{
	static struct json_object *root;
	struct json_object *value;

	json_object_put(root);
	root = json_tokener_parse(output);
	if (!root || json_pointer_get(root, pointer, &value))
		fail_msg("JSON pointer %s not found in: %s", pointer, output);
	return json_object_to_json_string_ext(value, JSON_C_TO_STRING_PLAIN);
}

static void assert_json(const char *pointer, const char *expected)
{
	assert_string_equal(get_json_text(pointer), expected);
}

static void assert_election_succeeds(void)
{
	run_tool(0, 0, "elect --alg lcr --json");
	assert_json("/leader", "4");
	assert_json("/nodes", "3");
}

static void rejoin_and_elect(void)
{
	ring_join(lan, ids, NODE_COUNT, ONE_WAY);
	assert_election_succeeds();
}

static void read_log(void)
{
	FILE *log = fopen(LOG, "a+e");

	assert_non_null(log);
	output[fread(output, 1, sizeof(output) - 1, log)] = '\0';
	fclose(log);
}

static int set_up(void **state)
{
	lan = lan_new(NODE_COUNT);
	return 0;
}

static int tear_down(void **state)
{
	lan_free(lan);
	return 0;
}

static int reset_ring(void **state)
{
	ring_leave(lan);
	ring_join(lan, ids, NODE_COUNT, ONE_WAY);
	remove(LOG);
	return 0;
}

static void test_join_elect_and_status_report_settings_and_result(void **state)
{
	run_tool(1, 0, "leave");
	assert_tool_fails(1, "status", "ring 'default' is not joined");
	run_tool(1, 0,
		 JOIN " --id 1 --capacity 9 --next " MAC(
			 3) "%eth0 --prev 02-00-00-00-00-01 --link " MAC(9));
	assert_string_equal(output, "");
	run_tool(1, 0, "status --json");
	assert_json("/ring", "\"default\"");
	assert_json("/dev", "\"eth0\"");
	assert_json("/id", "1");
	assert_json("/capacity", "9");
	assert_json("/election", "null");
	assert_json("/lease", "null");
	assert_json("/next/mac", "\"" MAC(3) "\"");
	assert_json("/prev/mac", "\"" MAC(1) "\"");
	assert_json("/links/0/last_heard_ago_ns", "null");
	assert_json("/members", "[]");

	run_tool(0, 0, "--json elect --alg lcr --seed 9007199254740991 --round 2.5ms");
	assert_json("/alg", "\"lcr\"");
	assert_json("/seed", "9007199254740991");
	assert_json("/election_messages", "6");
	assert_json("/announce_messages", "3");
	assert_json("/rounds", "3");
	assert_json("/round_ns", "2500000");
	assert_true(atoll(get_json_text("/attempts")) >= 1);
	assert_true(atoll(get_json_text("/frames")) > 9);
	assert_true(atoll(get_json_text("/elapsed_ns")) > 0);

	run_tool(0, 0, "elect --alg lcr-async");
	assert_contains(output, "leader     4\nalgorithm  lcr-async\n");
	assert_null(strstr(output, "rounds"));
	run_tool(2, 0, "status --check");
	assert_contains(output, "leader  4 (this node), by lcr-async among 3 nodes\n");
	run_tool(1, 1, "status --check --json");
	assert_json("/election/leader", "4");
	assert_true(atoll(get_json_text("/prev/last_heard_ago_ns")) > 0);
	run_tool(0, 2, "elect --alg lrc");
	assert_one_error("unknown algorithm 'lrc'");
}

static void test_member_list_and_lease_are_reported(void **state)
{
	run_tool(0, 0, JOIN " --lease 0.25s --members " TWO_MEMBERS);
	assert_contains(output, "witness");
	run_tool(0, 0, "status");
	assert_contains(output, "witness");
	assert_contains(output, "none counted");
	assert_contains(output, "1  " MAC(1) "  this node");
	assert_tool_fails(0, "elect --alg bully", "a different member list");
	run_tool(1, 0, "leave");
	assert_tool_fails(0, "elect --alg bully", "--minority");
	run_tool(0, 0, "elect --alg bully --minority --json");
	assert_json("/leader", "1");
	assert_json("/skipped", "1");

	/* The leader of an election does not hold the lease. */
	run_tool(0, 1, "status --check --json");
	assert_json("/lease/holder", "null");
	assert_json("/lease/token", "null");
	assert_json("/lease/held", "false");
	assert_json("/lease/spare_votes", "0");
	assert_json("/lease/length_ns", "250000000");
	assert_json("/members/1/id", "2");
	assert_json("/next/id", "2");

	ring_leave(lan);
	ring_join(lan, ids, NODE_COUNT, MEMBERS);
	run_tool(0, 0, "elect --alg superpeer --superpeers 100% --json");
	assert_json("/superpeers", "[3,1,4]");
	run_tool(0, 0, "elect --alg ring --initiators '1, 4' --watch 1s --json");
	assert_json("/election_messages", "6");
	assert_int_equal(node_get_state(&lan->node[2]).election.watch_ns, MS(1000));
}

static void test_status_shows_assignment_and_replacement(void **state)
{
	ring_join(lan, ids, NODE_COUNT, TWO_WAY);
	run_tool(0, 0, "elect --alg superpeer --max-peers 2");
	run_tool(1, 0, "status");
	assert_contains(output, "1, one of 2, each for at most 2 nodes\n");
	assert_contains(output, "2 nodes, including itself\n");
	run_tool(2, 0, "status --json");
	assert_json("/election/superpeer", "1");
	assert_json("/election/superpeer_count", "2");
	assert_json("/election/served_nodes", "0");
	assert_json("/election/max_peers", "2");

	ring_leave(lan);
	ring_join(lan, ids, NODE_COUNT, MEMBERS);
	run_tool(0, 0, "elect --alg superpeer --max-peers 2 --watch 20ms");
	run_tool(2, 0, "status");
	assert_contains(
		output,
		"superpeer  serves  nodes\n        3       1  3\n        1       2  1, 4\n");

	/* Node 1 is a superpeer, but not the one that the others probe. */
	run_tool(1, 0, "leave");
	sleep_ns(MS(500));
	run_tool(2, 0, "status --json");
	assert_json("/assignment", "[{\"superpeer\":3,\"served_nodes\":2,\"ids\":[3,4]}]");
}

static void test_stats_prints_every_format(void **state)
{
	assert_election_succeeds();
	run_tool(0, 0, "stats --json");
	assert_json("/elections", "1");
	assert_json("/messages_sent", "3");
	assert_json("/messages_received", "2");
	assert_json("/dropped/wrong_key", "0");
	assert_true(atoll(get_json_text("/frames_sent")) > 3);
	assert_true(atoll(get_json_text("/frames_received")) > 2);
	assert_int_equal(atoll(get_json_text("/voided_attempts")),
			 node_get_stats(lan->node).aborted_attempts);
	assert_int_equal(atoll(get_json_text("/retransmissions")),
			 node_get_stats(lan->node).retransmissions);
	run_tool(0, 0, "stats");
	assert_contains(output, "3 sent, 2 received\n");

	run_tool(0, 0, JOIN " --ring 'a\"b\\' --members 1=" MAC(1));
	run_tool(0, 0, "stats --all --prometheus");
	assert_contains(
		output,
		"ringnl_has_leader{ring=\"a\\\"b\\\\\"} 0\nringnl_has_leader{ring=\"default\"} 1\n");
	assert_contains(output, "ringnl_lease_spare_votes{ring=\"a\\\"b\\\\\"} 0\n#");
	assert_contains(output,
			"ringnl_messages_sent_total{ring=\"default\",kind=\"election\"} 2\n");
	run_tool(0, 0, "status --all --json");
	assert_json("/0/ring", "\"a\\\"b\\\\\"");
	assert_json("/1/election/leader", "4");
	run_tool(0, 0, "leave --ring 'a\"b\\'");
}

static void test_wrong_neighbor_is_reported(void **state)
{
	run_tool(1, 0, JOIN " --id 1 --next " MAC(9));
	assert_tool_fails(0, "elect --alg lcr", MAC(9) " does not reply to node 1 (" MAC(2) ")");
	rejoin_and_elect();
}

static void test_wrong_key_is_reported(void **state)
{
	remove("/tmp/other.key");
	run_tool(1, 0, "keygen /tmp/other.key");
	run_tool(1, 0, "join --dev eth0 --key-file /tmp/other.key --id 1 --next " MAC(3));
	assert_tool_fails(0, "elect --alg lcr --json", "different keys");
	assert_contains(output, MAC(2));
	rejoin_and_elect();
}

static void test_duplicate_id_is_reported(void **state)
{
	run_tool(1, 0, JOIN " --id 4 --next " MAC(3));
	assert_tool_fails(0, "elect --alg lcr", "duplicate id");
	assert_contains(output, MAC(3) " and " MAC(2) " both have id 4");
	rejoin_and_elect();
}

static void test_unusable_interface_is_reported(void **state)
{
	node_exec(lan->node, "ip link set eth0 down");
	assert_tool_fails(0, "elect --alg lcr", "the interface is down");
	node_exec(lan->node, "ip link set eth0 up");
	sleep_ns(MS(1500)); /* for the bridge to detect the carrier */
	assert_election_succeeds();

	node_run(&lan->hub, output, sizeof(output),
		 "ringnl join --dev p0 --insecure --next " MAC(1));
	assert_one_error("its master, br0");
}

static void test_changes_require_net_admin(void **state)
{
	assert_int_equal(node_run(lan->node, output, sizeof(output), "unshare -Ur ringnl leave"),
			 1);
	assert_one_error("CAP_NET_ADMIN");
	node_exec(lan->node, "unshare -Ur ringnl status");
}

static void test_failed_record_keeps_existing_file(void **state)
{
	node_exec(nullptr, "echo older >" LOG);
	assert_int_equal(node_run(lan->node, output, sizeof(output),
				  "unshare -Ur ringnl record " LOG),
			 1);
	assert_one_error("run it as root");
	read_log();
	assert_string_equal(output, "older\n");
	assert_tool_fails(0, "record /absent/file", "cannot write '/absent/file'");
}

static pid_t start_slow_election(void)
{
	pid_t pid = node_spawn(lan->node, SLOW_ELECTION);
	struct ringnl_outcome outcome;

	for (int retry_count = 0; ringnl_client_get_outcome(&lan->node->client, RING, &outcome) ||
				  outcome.state != RINGNL_CALL_RUNNING;
	     retry_count++) {
		assert_true(retry_count < 6000);
		sleep_ns(MS(10));
	}
	return pid;
}

static void assert_exits_with_error(pid_t pid, const char *cause)
{
	assert_int_equal(wait_for_exit(pid), 1);
	read_log();
	assert_one_error(cause);
}

static void test_signal_cancels_election(void **state)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP };

	signal(SIGHUP, SIG_DFL);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		pid_t pid = start_slow_election();

		kill(pid, signals[i]);
		assert_exits_with_error(pid, "cancelled");
		assert_election_succeeds();
	}
}

/* Compares the comma-separated @columns of two files, without their first lines. */
static void assert_columns_equal(const char *path, const char *expected_path, const char *columns)
{
	char expected[sizeof(output)];

	node_run(nullptr, expected, sizeof(expected), "sed 1d %s | cut -d, -f%s", expected_path,
		 columns);
	node_run(nullptr, output, sizeof(output), "sed 1d %s | cut -d, -f%s", path, columns);
	assert_contains(output, "lasvegas,3,");
	assert_string_equal(output, expected);
}

static void test_runs_print_table_and_rows_of_simulator(void **state)
{
	static const char options[] = "--alg lasvegas --runs 20 --seed 5 --csv";

	node_exec(lan->node, "ringnl elect %s --per-run /tmp/real.csv >/tmp/real", options);
	node_exec(nullptr, "ringnl sim %s --per-run /tmp/sim.csv --ids 3,1,4 >/tmp/sim", options);
	assert_columns_equal("/tmp/real", "/tmp/sim", "1-29");
	/* Omit the attempts, the frames, the elapsed time, and what only sim measures. */
	assert_columns_equal("/tmp/real.csv", "/tmp/sim.csv", "1-5,9-15");
	run_tool(0, 0, "elect --alg lasvegas --runs 2 --html /tmp/plots.html");
	assert_memory_equal(output, "2 runs of each", strlen("2 runs of each"));
	node_exec(nullptr, "grep -q '\"chances\":' /tmp/plots.html");

	run_tool(0, 0, "elect --alg lcr --runs 3 --seed 9007199254740990 --json --per-run " ROWS);
	assert_json("/rows/0/messages_mean", "6.0000");
	assert_json("/rows/0/messages_theory_kind", "\"exact\"");
	node_run(nullptr, output, sizeof(output), "cat " ROWS);
	assert_json("/2/leader", "4");
	assert_json("/2/seed", "0");

	/* The caller does not know the edges, so it has no prediction. */
	ring_join(lan, ids, NODE_COUNT, TWO_WAY);
	run_tool(0, 0, "elect --alg echo --runs 2 --json");
	assert_json("/rows/0/messages_theory", "null");
}

/* Returns once at least one run has completed. */
static pid_t start_endless_runs(void)
{
	u64 election_count = node_get_stats(lan->node).elections;
	pid_t pid = node_spawn(lan->node, ENDLESS_RUNS);

	for (int retry_count = 0; node_get_stats(lan->node).elections < election_count + 3;
	     retry_count++) {
		assert_true(retry_count < 6000);
		sleep_ns(MS(10));
	}
	return pid;
}

/* The error, the table and the rows must have the same number of runs. */
static void assert_reports_completed_runs(pid_t pid, const char *cause)
{
	int run_count;

	assert_exits_with_error(pid, cause);
	run_count = atoi(strstr(output, "after ") + strlen("after "));
	assert_in_range(run_count, 2, 999);
	node_run(nullptr, output, sizeof(output), "cat " TABLE);
	assert_int_equal(atoi(get_json_text("/runs")), run_count);
	assert_json("/rows/0/messages_best", "6");
	node_run(nullptr, output, sizeof(output), "grep -c leader " ROWS);
	assert_int_equal(atoi(output), run_count);
}

static void test_stopped_runs_report_completed_runs(void **state)
{
	pid_t pid = start_endless_runs();

	kill(pid, SIGINT);
	assert_reports_completed_runs(pid, "cancelled after ");
	assert_election_succeeds();

	pid = start_endless_runs();
	assert_client_ok(&lan->node[1], ringnl_client_leave(&lan->node[1].client, RING));
	assert_reports_completed_runs(pid, "runs, with --seed ");
	assert_tool_fails(0, "elect --alg lcr --runs 5 --seed 1",
			  "failed after 0 of 5 runs, with --seed 1: ");

	/* The other two members go on electing, but their counts do not belong in the table. */
	ring_leave(lan);
	ring_join(lan, ids, NODE_COUNT, MEMBERS);
	pid = start_endless_runs();
	assert_client_ok(&lan->node[1], ringnl_client_leave(&lan->node[1].client, RING));
	assert_reports_completed_runs(pid, "not those of the first run");
}

/* Overflows a listener's socket with the election events of a single-node ring. */
static void flood_with_events(void)
{
	static const struct ringnl_elect_params params;
	struct ringnl_client *client = &lan->node->client;
	struct ringnl_ring_settings settings;
	struct ringnl_outcome outcome;
	u64 call_id;

	init_ring_settings(lan, 0, nullptr, 1, ONE_WAY, &settings);
	assert_client_ok(lan->node, ringnl_client_join(client, "noise", &settings));
	for (int i = 0; i < 1500; i++) {
		assert_client_ok(lan->node, ringnl_client_elect(client, "noise", "lcr-async",
								&params, &call_id));
		assert_client_ok(lan->node, ringnl_client_wait_for_outcome(client, "noise", call_id,
									   -1, &outcome));
	}
	assert_client_ok(lan->node, ringnl_client_leave(client, "noise"));
}

static void test_elect_survives_lost_events(void **state)
{
	pid_t pid = start_slow_election();
	struct ringnl_outcome outcome;

	kill(pid, SIGSTOP);
	flood_with_events();
	do {
		sleep_ns(MS(100));
		assert_client_ok(lan->node,
				 ringnl_client_get_outcome(&lan->node->client, RING, &outcome));
	} while (outcome.state == RINGNL_CALL_RUNNING);
	kill(pid, SIGCONT);
	assert_int_equal(wait_for_exit(pid), 0);
	read_log();
	assert_contains(output, "leader     4\n");
}

static void wait_for_log(const char *part, bool runs_elections)
{
	for (int retry_count = 0; read_log(), !strstr(output, part); retry_count++) {
		assert_true(retry_count < 600);
		if (runs_elections)
			node_elect(lan->node, "lcr", nullptr);
		sleep_ns(MS(100));
	}
}

static void test_monitor_reports_events_and_overrun(void **state)
{
	pid_t pid = node_spawn(lan->node, "exec ringnl monitor --ring default --json >" LOG);

	wait_for_log("\n", true);
	assert_json("/event", "\"elected\"");
	assert_json("/ring", "\"default\"");
	assert_json("/election/leader", "4");
	assert_true(atoll(get_json_text("/seq")) > 1);
	assert_in_range(atoll(get_json_text("/time_ns")), 1, get_time_ns());

	kill(pid, SIGSTOP);
	flood_with_events();
	node_elect(lan->node, "timeslice", nullptr);
	kill(pid, SIGCONT);
	wait_for_log("timeslice", false);
	assert_contains(strstr(output, "\"event\":\"overrun\""), "\"event\":\"state\"");
	assert_null(strstr(output, "noise"));
	kill(pid, SIGINT);
	assert_int_equal(wait_for_exit(pid), 0);
}

static void test_missing_module_is_reported(void **state)
{
	pid_t pid = start_slow_election();

	/* The tool's request briefly holds a reference to the module. */
	sleep_ns(MS(100));
	assert_int_equal(module_unload(), 0);
	assert_int_equal(wait_for_exit(pid), 1);
	read_log();
	assert_one_error("the module was removed");
	assert_tool_fails(0, "elect --alg lcr", "module is not loaded");

	/* Without module signing there is no sig_enforce file, so create one in a tmpfs. */
	node_run(nullptr, output, sizeof(output), "unshare -m sh -ec '%s'",
		 "mount -t tmpfs none /sys/module; cd /sys/module; mkdir -p module/parameters;"
		 "echo Y >module/parameters/sig_enforce; ringnl status");
	assert_one_error("Secure Boot");

	node_exec(nullptr, "ringnl algs --json >/tmp/own");
	module_load();
	node_exec(nullptr, "ringnl algs --json | cmp - /tmp/own");
	lan_reopen_clients(lan);
	rejoin_and_elect();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(test_join_elect_and_status_report_settings_and_result,
				       reset_ring),
		cmocka_unit_test_setup(test_member_list_and_lease_are_reported, reset_ring),
		cmocka_unit_test_setup(test_status_shows_assignment_and_replacement, reset_ring),
		cmocka_unit_test_setup(test_stats_prints_every_format, reset_ring),
		cmocka_unit_test_setup(test_wrong_neighbor_is_reported, reset_ring),
		cmocka_unit_test_setup(test_wrong_key_is_reported, reset_ring),
		cmocka_unit_test_setup(test_duplicate_id_is_reported, reset_ring),
		cmocka_unit_test_setup(test_unusable_interface_is_reported, reset_ring),
		cmocka_unit_test_setup(test_changes_require_net_admin, reset_ring),
		cmocka_unit_test_setup(test_failed_record_keeps_existing_file, reset_ring),
		cmocka_unit_test_setup(test_signal_cancels_election, reset_ring),
		cmocka_unit_test_setup(test_runs_print_table_and_rows_of_simulator, reset_ring),
		cmocka_unit_test_setup(test_stopped_runs_report_completed_runs, reset_ring),
		cmocka_unit_test_setup(test_elect_survives_lost_events, reset_ring),
		cmocka_unit_test_setup(test_monitor_reports_events_and_overrun, reset_ring),
		cmocka_unit_test_setup(test_missing_module_is_reported, reset_ring),
	};

	return cmocka_run_group_tests(tests, set_up, tear_down);
}
