// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "lease.h"

#define DROP_RINGNL_FRAMES "protocol 0x88b5 u32 match u32 0 0 action drop"

struct netns_cluster cluster;

bool is_clock_real(void)
{
	return sysconf(_SC_NPROCESSORS_ONLN) > 1;
}

void cluster_join(u32 index)
{
	struct ringnl_ring_settings settings;

	init_ring_settings(cluster.lan, index, nullptr, cluster.member_count, MEMBERS, &settings);
	settings.lease_ns = cluster.lease_ns;
	node_join(NODE(index), &settings);
}

/* The members get permanent neighbour entries for the client, so that no reply waits for ARP. */
void cluster_new(u32 count, u64 lease_ns)
{
	cluster = (struct netns_cluster){ .lan = lan_new(count + 1), .member_count = count };
	cluster.lease_ns = lease_ns ?: MS(is_clock_real() ? 1500 : 100);
	for (u32 index = 0; index < count; index++) {
		assert_client_ok(NODE(index), ringnl_client_subscribe(&NODE(index)->client));
		cluster_join(index);
		node_exec(
			NODE(index),
			"exec ip -batch - <<.\n link set lo up\n address add 192.0.2.%u/24 dev eth0\n"
			"neigh add " CLIENT4 " lladdr 02:00:00:00:00:%02x dev eth0\n"
			"neigh add " CLIENT6 " lladdr 02:00:00:00:00:%02x dev eth0\n.\n",
			index + 1, count + 1, count + 1);
	}
	node_exec(CLIENT, "exec ip -batch - <<.\n address add " CLIENT4 "/24 dev eth0\n"
			  "address add " CLIENT6 "/64 dev eth0 nodad\n.\n");
	cluster.capture_fd = probe_open(CLIENT);
	sleep_ns(node_get_state(NODE(count - 1)).lease.abstain_ns);
}

int cluster_free(void **state)
{
	if (!cluster.lan)
		return 0;
	for (u32 index = 0; index < cluster.member_count; index++) {
		if (cluster.member[index].daemon_pid)
			cluster_stop_daemon(index, SIGKILL);
	}
	if (cluster.capture_fd)
		close(cluster.capture_fd);
	lan_free(cluster.lan);
	free(cluster.leaderships);
	free(cluster.vip_frames);
	cluster = (struct netns_cluster){};
	node_exec(nullptr, "rm -rf /tmp/log? /tmp/test-* /var/lib/ringnl");
	return 0;
}

/* Fences pin the module until their namespaces are deleted, which is asynchronous. */
int cluster_unload(void **state)
{
	for (int retry_count = 0; module_unload(); retry_count++) {
		assert_true(retry_count < 600);
		sleep_ns(MS(100));
	}
	return 0;
}

void cluster_start_daemon(u32 index, const char *format, ...)
{
	va_list args;
	char *run_args;

	va_start(args, format);
	assert_true(vasprintf(&run_args, format, args) >= 0);
	va_end(args);
	cluster.member[index].daemon_pid =
		node_spawn(NODE(index),
			   "export NODE_INDEX=%u; exec >>/tmp/log%u 2>&1; exec ringnl run %s",
			   index, index, run_args);
	free(run_args);
}

int cluster_stop_daemon(u32 index, int signal)
{
	pid_t pid = cluster.member[index].daemon_pid;

	assert_true(pid > 0);
	cluster.member[index].daemon_pid = 0;
	kill(pid, signal);
	return wait_for_exit(pid);
}

void cluster_start_daemons(const char *options)
{
	for (u32 index = 0; index < cluster.member_count; index++) {
		cluster_start_daemon(index, "--priority %u %s", cluster.member_count - index,
				     options);
		if (!index)
			cluster_wait_for_holder(0, SECONDS(20));
	}
	cluster_run_for(LEASES(is_clock_real() ? 3 : 1) + MS(30));
	assert_stable_holder(0, 1);
}

static void add_drop_filters(u32 index, const char *first_direction, const char *second_direction)
{
	node_exec(&cluster.lan->hub,
		  "exec tc -batch - <<.\n qdisc replace dev p%u clsact\n"
		  "filter add dev p%u %s " DROP_RINGNL_FRAMES
		  "\n filter add dev p%u %s " DROP_RINGNL_FRAMES "\n.\n",
		  index, index, first_direction, index, second_direction);
}

void cluster_block_tx(u32 index)
{
	add_drop_filters(index, "ingress", "ingress");
}

void cluster_block_rx(u32 index)
{
	add_drop_filters(index, "egress", "egress");
}

void cluster_isolate(u32 index)
{
	add_drop_filters(index, "ingress", "egress");
}

void cluster_unblock(u32 index)
{
	node_exec(&cluster.lan->hub, "exec tc qdisc del dev p%u clsact", index);
}

static void *grow_array(void *array, u32 count, size_t size)
{
	return count % 1024 ? array : reallocarray(array, count + 1024, size);
}

static struct leadership *find_active_leadership(u32 index)
{
	for (u32 i = cluster.leadership_count; i--;) {
		if (cluster.leaderships[i].index == index &&
		    cluster.leaderships[i].lost_ns == RINGNL_NEVER)
			return &cluster.leaderships[i];
	}
	return nullptr;
}

static void record_event(u32 index, const struct ringnl_event_message *event)
{
	struct member *member = &cluster.member[index];
	struct leadership *leadership;

	assert_int_equal(event->seq, member->seq + 1);
	member->seq = event->event == RINGNL_EVENT_LEFT ? 0 : event->seq;
	member->reported_holder = event->ring.lease.holder;
	leadership = find_active_leadership(index);
	if (event->event == RINGNL_EVENT_ACQUIRED) {
		assert_null(leadership);
		cluster.leaderships = grow_array(cluster.leaderships, cluster.leadership_count,
						 sizeof(*leadership));
		cluster.leaderships[cluster.leadership_count++] = (struct leadership){
			index,
			event->ring.lease.token,
			event->time_ns,
			.lost_ns = RINGNL_NEVER,
		};
	} else if (event->event == RINGNL_EVENT_STOPPING) {
		assert_non_null(leadership);
		leadership->stopping_ns = event->time_ns;
	} else if (event->event == RINGNL_EVENT_LOST) {
		assert_non_null(leadership);
		leadership->lost_ns = event->time_ns;
		strcpy(leadership->end_reason, event->reason);
	}
}

static void record_events(u32 index)
{
	struct ringnl_client *client = &NODE(index)->client;
	struct ringnl_event_message event;
	int err;

	while (!(err = ringnl_client_read_event(client, -1, 0, &event))) {
		if (!strcmp(event.ring.name, RING))
			record_event(index, &event);
	}
	assert_int_equal(err, -ETIMEDOUT);
}

static void record_vip_frames(void)
{
	u64 mac, time_ns;
	enum probe kind;

	while (probe_read(cluster.capture_fd, &mac, &kind, &time_ns)) {
		u32 index = mac - NODE(0)->mac;

		assert_true(index < cluster.member_count);
		cluster.member[index].last_rx_ns[kind] = time_ns;
		cluster.vip_frames = grow_array(cluster.vip_frames, cluster.vip_frame_count,
						sizeof(struct vip_frame));
		cluster.vip_frames[cluster.vip_frame_count++] = (struct vip_frame){ time_ns,
										    index };
	}
}

/* Sends a probe if one is due, and waits for an event, but at most until @end_ns. */
static void poll_once(u64 end_ns)
{
	static u64 next_probe_ns, probe_count;
	struct pollfd fds[MAX_MEMBER_COUNT];
	u64 start_ns = get_time_ns(), wait_ns;

	if (cluster.probe_interval_ns && start_ns >= next_probe_ns) {
		for (u32 index = 0; index < cluster.member_count; index++)
			probe_send(cluster.capture_fd, CLIENT->mac, NODE(index)->mac,
				   probe_count % PROBE_KIND_COUNT);
		probe_count++;
		next_probe_ns = start_ns + cluster.probe_interval_ns;
	}
	if (cluster.probe_interval_ns)
		end_ns = ringnl_min(end_ns, next_probe_ns);
	wait_ns = end_ns - ringnl_min(start_ns, end_ns);
	for (u32 index = 0; index < cluster.member_count; index++)
		fds[index] = (struct pollfd){ ringnl_client_get_event_fd(&NODE(index)->client),
					      POLLIN };
	ppoll(fds, cluster.member_count,
	      &(struct timespec){ wait_ns / NSEC_PER_SEC, wait_ns % NSEC_PER_SEC }, nullptr);
	for (u32 index = 0; index < cluster.member_count; index++) {
		if (fds[index].revents)
			record_events(index);
	}
	record_vip_frames();
}

void cluster_run_for(u64 duration_ns)
{
	u64 end_ns = get_time_ns() + duration_ns;

	do
		poll_once(end_ns);
	while (get_time_ns() < end_ns);
}

static void print_logs(void)
{
	node_exec(nullptr, "tail -n 15 /tmp/log? | sed 's/^/# /' >/tmp/test-logs");
	fputs(read_text_file("/tmp/test-logs"), stdout);
	fflush(stdout);
}

struct leadership cluster_wait_for_holder(u64 token, u64 timeout_ns)
{
	u64 end_ns = get_time_ns() + timeout_ns;

	for (cluster_run_for(0);; poll_once(end_ns)) {
		for (u32 index = 0; index < cluster.member_count; index++) {
			const struct leadership *leadership = find_active_leadership(index);

			if (leadership && leadership->token > token)
				return *leadership;
		}
		if (get_time_ns() >= end_ns) {
			print_logs();
			fail_msg("no new holder within %llu ns", timeout_ns);
		}
	}
}

struct leadership cluster_get_leadership(u64 token)
{
	u32 i = cluster.leadership_count;

	cluster_run_for(0);
	while (cluster.leaderships[--i].token != token)
		assert_true(i);
	return cluster.leaderships[i];
}

static int compare_acquired_times(const void *a, const void *b)
{
	const struct leadership *first = a, *second = b;

	return first->acquired_ns < second->acquired_ns ? -1 : 1;
}

/* The frames are in order of arrival, and arrive up to max_latency_ns after they were sent. */
static void check_vip_frames(void)
{
	const struct leadership *leadership = cluster.leaderships,
				*end = leadership + cluster.leadership_count;
	u64 max_latency_ns = LEASES(is_clock_real() ? 0.05 : 0.005);

	for (u32 i = 0; i < cluster.vip_frame_count; i++) {
		const struct vip_frame *vip_frame = &cluster.vip_frames[i];

		while (leadership < end &&
		       (leadership->index != vip_frame->index ||
			ringnl_add_saturating(leadership->lost_ns, max_latency_ns) <
				vip_frame->time_ns))
			leadership++;
		if (leadership == end ||
		    vip_frame->time_ns + max_latency_ns < leadership->acquired_ns)
			fail_msg("at %llu ns node %u used a virtual address without the lease",
				 vip_frame->time_ns, vip_frame->index);
	}
}

void cluster_check_safety(void)
{
	record_vip_frames();
	for (u32 index = 0; index < cluster.member_count; index++)
		record_events(index);
	qsort(cluster.leaderships, cluster.leadership_count, sizeof(*cluster.leaderships),
	      compare_acquired_times);
	for (u32 i = 1; i < cluster.leadership_count; i++) {
		const struct leadership *old = &cluster.leaderships[i - 1], *new = old + 1;

		if (new->acquired_ns < old->lost_ns || new->token <= old->token)
			fail_msg(
				"node %u held token %llu until %llu ns, and node %u token %llu from %llu ns",
				old->index, old->token, old->lost_ns, new->index, new->token,
				new->acquired_ns);
	}
	check_vip_frames();
}

void assert_stable_holder(u32 index, u32 leadership_count)
{
	cluster_check_safety();
	if (cluster.leadership_count != leadership_count || !find_active_leadership(index))
		print_logs();
	assert_int_equal(cluster.leadership_count, leadership_count);
	assert_true(node_get_state(NODE(index)).lease.held);
	for (u32 other = 0; other < cluster.member_count; other++) {
		if (cluster.member[other].seq)
			assert_int_equal(cluster.member[other].reported_holder, index + 1);
	}
}

bool has_address(u32 index, const char *address)
{
	char output[4096], pattern[64];

	snprintf(pattern, sizeof(pattern), " %s/", address);
	assert_int_equal(node_run(NODE(index), output, sizeof(output), "exec ip -o address"), 0);
	return strstr(output, pattern);
}

const char *read_text_file(const char *path)
{
	static char text[65536];
	int file = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t len = read(file, text, sizeof(text) - 1);

	text[len < 0 ? 0 : len] = '\0';
	close(file);
	return text;
}
