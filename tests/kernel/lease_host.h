/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Black-box observation of the hosts of a cluster: their addresses and routes, their ARP and
 * neighbour discovery frames, and what `ringnl run` reports. An @index is that of NODE().
 */
#ifndef RINGNL_TESTS_LEASE_HOST_H
#define RINGNL_TESTS_LEASE_HOST_H

#include "lease.h"

/* A process whose pid is written to this file cannot run or be killed until thaw_processes(). */
#define FREEZER_DIRECTORY "/run/test-freezer"
#define FROZEN_PROCS FREEZER_DIRECTORY "/frozen/cgroup.procs"

/* Options of `ringnl run` that get_logged_reason() and get_notified_reason() depend on. */
#define REPORT_OPTIONS \
	" --json --notify 'echo \"$RINGNL_EVENT: $RINGNL_REASON\" >>/tmp/test-notify$NODE_INDEX' "

/* A long lease, because each renewal costs host CPU time while a test waits. */
#define LONG_LEASE_NS MS(is_clock_real() ? 1500 : 500)

/* After SIGKILL of `ringnl run`, its addresses and routes are gone within this time. */
#define EXPIRY_TIMEOUT_NS SECONDS(25)

/* No route that the kernel or a test adds has a higher metric. */
#define MAX_HOST_METRIC 1024

/* Added to upper bounds on time, for a guest in which starting a process is slow. */
#define TOLERANCE_NS MS(is_clock_real() ? 1500 : 0)

/* Fixtures. The teardown ends every process and socket of the test, even after a failure. */

int set_up_host_group(void **state);
int tear_down_host_group(void **state);
int tear_down_host_test(void **state);
#define HOST_TEST(test) cmocka_unit_test_teardown(test, tear_down_host_test)

/* Text and files. A returned string is valid until 64 more have been returned. */

FORMAT(1, 2) const char *format_text(const char *format, ...);
void write_text_file(const char *path, const char *text);
u32 count_occurrences(const char *text, const char *part);

/* Waiting. */

void print_daemon_logs(void);

/* Sleeps for a fraction of @timeout_ns. Fails with @condition once @deadline_ns has passed. */
void wait_for_next_poll(u64 deadline_ns, u64 timeout_ns, const char *condition);

/* Fails unless @condition becomes true within @timeout_ns plus TOLERANCE_NS. */
#define wait_until(condition, timeout_ns)                                                          \
	do {                                                                                       \
		const u64 wait_ns = (timeout_ns) + TOLERANCE_NS, end_ns = get_time_ns() + wait_ns; \
		while (!(condition))                                                               \
			wait_for_next_poll(end_ns, wait_ns, #condition);                           \
	} while (0)

/* Processes. */

void thaw_processes(void);
u32 count_frozen_processes(void);
bool has_exited(pid_t child_pid); /* does not reap it */
int stop_process(pid_t child_pid, int signal); /* returns as wait_for_exit() does */

/* Rings and daemons. */

/* Joins the first @member_count nodes to @ring, and waits until they vote. */
void join_ring(const char *ring, u32 member_count, u64 lease_ns);
struct ringnl_lease_state get_lease_state(u32 index, const char *ring);

/* Returns the path of a configuration of @ring for all members, with the list @addresses. */
const char *write_config(u32 index, const char *ring, const char *addresses);

/* Starts `ringnl run --ring @ring @options` with a new log, and waits for "running" in it. */
pid_t start_daemon(u32 index, const char *ring, const char *options);

/* What the daemon of cluster_start_daemon() reports. A reason is the last for @event, or "". */

const char *get_log(u32 index);
const char *get_notifications(u32 index);
const char *get_logged_reason(u32 index, const char *event);
const char *get_notified_reason(u32 index, const char *event);
const char *get_status_string(u32 index, const char *key); /* lease.@key; NULL for null */

/* Waits for a reason that contains @part. --notify, the log and `status` must agree on it. */
void assert_becomes_ineligible(u32 index, const char *part, u64 timeout_ns);
void assert_becomes_eligible(u32 index, u64 timeout_ns);

/* Addresses, routes and sockets. */

/* Runs the lines of @commands in one `ip` process. All must succeed. */
void run_ip_commands(const struct node *node, const char *commands);
void set_sysctl(const struct node *node, const char *path, const char *value); /* under net/ */

/*
 * One line for each address, "address ADDR/LEN dev ...", and then for each route of any table,
 * "route PREFIX/LEN table T metric M ...". Equal configurations give equal text.
 */
const char *dump_network_state(const struct node *node);
void assert_states_equal(const char *state, const char *expected_state);
bool is_address_configured(u32 index, const char *address);
long long get_route_metric(u32 index, const char *prefix); /* the lowest in main; -1 if none */

union socket_address {
	struct sockaddr generic;
	struct sockaddr_in ipv4;
	struct sockaddr_in6 ipv6;
};

union socket_address parse_socket_address(const char *address, u16 port);
int close_at_teardown(int fd); /* returns @fd, which must be valid */
int open_node_socket(const struct node *node, int family, int type, int protocol);

/* ARP and neighbour discovery, as CLIENT receives them on one interface. */

enum frame_type {
	FRAME_PROBE, /* an ARP probe, or a solicitation for duplicate address detection */
	FRAME_REQUEST,
	FRAME_REPLY,
};

struct neighbor_frame {
	enum frame_type type;
	u64 time_ns;
	u64 source_mac;
	char address[INET6_ADDRSTRLEN]; /* a probe's target, or else the sender's address */
};

struct neighbor_capture {
	int packet_fd;
	int icmp6_fd;
	u32 ifindex;
	u64 clock_offset_ns; /* CLOCK_REALTIME minus CLOCK_BOOTTIME */
};

struct neighbor_capture open_neighbor_capture(const char *ifname);
bool read_neighbor_frame(const struct neighbor_capture *capture, struct neighbor_frame *frame);
void send_neighbor_query(const struct neighbor_capture *capture, const char *address);

/* Discards what was captured, and queries @address. Returns the only responder, or 0. */
u64 resolve_mac(const struct neighbor_capture *capture, const char *address);

#endif
