/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The public header of the library, which makes every generic netlink request to the module.
 *
 * A function that fails returns a negative errno and writes a message to client->error. Callers
 * test the errno, and only display the message. Any request may return the module's errno, or:
 *   -ENOPKG   the module is not loaded
 *   -EPERM    the caller lacks CAP_NET_ADMIN
 *   -EBADMSG  a reply is malformed
 *   -EIO      a socket operation failed
 */
#ifndef RINGNL_LIB_CLIENT_H
#define RINGNL_LIB_CLIENT_H

#include <endian.h>
#include <errno.h>
#include <linux/if_ether.h>
#include <net/if.h>
#include <netinet/in.h>
#include <string.h>

#include "uapi/types.h"

#define RINGNL_MAX_KEYS 2
#define RINGNL_STRING_SIZE 160

/* Bound to the network namespace in which it was opened, even if the thread later changes it. */
struct ringnl_client {
	struct nl_sock *request_socket;
	struct nl_sock *event_socket;
	u16 family;
	u32 event_group;
	s64 clock_offset_ns; /* of this process's time namespace, once subscribed */
	bool has_lost_events;
	char error[512];
};

/* Returns -ENOPKG if the module is absent. Closing a zeroed or failed client is safe. */
int ringnl_client_open(struct ringnl_client *client);
void ringnl_client_close(struct ringnl_client *client);

/* Convert a MAC address to the integer form used throughout, first octet most significant. */
static inline u64 ringnl_mac_to_u64(const void *octets)
{
	__be64 mac = 0;

	memcpy(&mac, octets, ETH_ALEN);
	return be64toh(mac) >> 16;
}

/* Rings. A request for a ring that is not joined returns -ENOENT. */

struct ringnl_keys {
	u32 count;
	u8 key[RINGNL_MAX_KEYS][RINGNL_KEY_LEN]; /* key[0] generates tags; all verify */
};

struct ringnl_peer_settings {
	u64 mac; /* 0 for no peer */
	u32 ifindex;
	u32 id;
};

/* The attributes of RINGNL_CMD_RING_SET. Members that are 0 are omitted. */
struct ringnl_ring_settings {
	u32 ifindex;
	u32 id;
	u32 capacity;
	u64 lease_ns;
	struct ringnl_keys keys;
	bool insecure;
	struct ringnl_peer_settings next;
	struct ringnl_peer_settings prev;
	u32 link_count;
	u32 member_count;
	struct ringnl_peer_settings links[RINGNL_MAX_LINKS];
	struct ringnl_peer_settings members[RINGNL_MAX_MEMBERS];
};

struct ringnl_election_state {
	char alg[RINGNL_ALG_NAME_SIZE];
	u32 leader; /* 0 if there is no result */
	u32 node_count;
	u64 seed;
	u64 watch_ns;
	u32 superpeer_count; /* 0 with one leader. Otherwise @leader is this node's superpeer. */
	u32 served_count;
	u32 max_peers;
};

struct ringnl_lease_state {
	u64 length_ns;
	u64 token;
	u64 abstain_ns; /* 0 unless this node still abstains */
	u64 backoff_ns; /* 0 unless this node backs off after a failure */
	u32 holder; /* 0 if none is known */
	s32 spare_votes;
	bool held;
	bool stopping;
	bool command_alive;
	char ineligible_reason[RINGNL_REASON_SIZE]; /* this and the next are empty if absent */
	char conflict[RINGNL_REASON_SIZE];
};

struct ringnl_ring_state {
	char name[RINGNL_NAME_SIZE];
	char ifname[IF_NAMESIZE];
	char link_error[RINGNL_STRING_SIZE]; /* empty while frames can pass */
	u32 ifindex;
	u64 mac;
	u32 id;
	u32 capacity;
	u32 key_count;
	bool has_lease;
	struct ringnl_election_state election;
	struct ringnl_lease_state lease;
};

struct ringnl_peer_state {
	int role; /* RINGNL_A_NEXT, _PREV, _LINK or _MEMBER */
	char ifname[IF_NAMESIZE];
	u64 mac;
	u32 id;
	u32 superpeer; /* of a member; 0 without one */
	u64 last_rx_age_ns; /* this and the next are RINGNL_NEVER if unknown */
	u64 rtt_ns;
	bool is_self;
	bool alive;
	bool list_differs;
	bool is_link; /* a member that is also a neighbour in the graph */
};

struct ringnl_ring_stats {
	struct ringnl_stats counts;
	u64 timer_firing_count;
	u64 timer_late_total_ns;
	u64 timer_late_max_ns;
};

/* Wipes its own copies of the keys; the caller wipes those in @settings. */
int ringnl_client_join(struct ringnl_client *client, const char *ring,
		       const struct ringnl_ring_settings *settings);
int ringnl_client_leave(struct ringnl_client *client, const char *ring);
int ringnl_client_get_ring(struct ringnl_client *client, const char *ring,
			   struct ringnl_ring_state *state);
int ringnl_client_get_stats(struct ringnl_client *client, const char *ring,
			    struct ringnl_ring_stats *stats);

/*
 * These return the length of an array that the caller frees. If @ring is NULL, the first lists all
 * rings, sorted by name.
 */
int ringnl_client_list_rings(struct ringnl_client *client, const char *ring,
			     struct ringnl_ring_state **rings);
int ringnl_client_list_peers(struct ringnl_client *client, const char *ring,
			     struct ringnl_peer_state **peers);

/* Elections. */

struct ringnl_alg_info {
	char name[RINGNL_ALG_NAME_SIZE];
	char summary[RINGNL_STRING_SIZE];
	char message_cost[RINGNL_STRING_SIZE];
	char time_cost[RINGNL_STRING_SIZE];
	enum ringnl_timing timing;
	enum ringnl_topology topology;
	enum ringnl_winner winner;
	u32 flags;
};

/* Allocates *@algs for the caller to free, and returns its length. */
int ringnl_client_list_algs(struct ringnl_client *client, struct ringnl_alg_info **algs);

/* Subscribe and start an election. @alg replaces params->alg: the module may have newer ones. */
int ringnl_client_elect(struct ringnl_client *client, const char *ring, const char *alg,
			const struct ringnl_elect_params *params, u64 *call_id);

/*
 * Wait until call @call_id has succeeded or failed, consuming the client's events. Returns -EINTR,
 * without cancelling the call, once @stop_fd (-1 for none) is readable.
 */
int ringnl_client_wait_for_outcome(struct ringnl_client *client, const char *ring, u64 call_id,
				   int stop_fd, struct ringnl_outcome *outcome);
int ringnl_client_cancel_call(struct ringnl_client *client, const char *ring, u64 call_id);

/* Get the outcome of the last election called on this node, which may still be running. */
int ringnl_client_get_outcome(struct ringnl_client *client, const char *ring,
			      struct ringnl_outcome *outcome);

/* Stores the @outcome->superpeer_count superpeers of a successful call in @ids. */
int ringnl_client_get_superpeers(struct ringnl_client *client, const char *ring,
				 const struct ringnl_outcome *outcome, u32 ids[RINGNL_MAX_NODES]);

/* The lease. uapi/ringnl.h describes each request. */

struct ringnl_address {
	u8 bytes[sizeof(struct in6_addr)]; /* IPv4 uses the first 4; the rest are 0 */
	u32 ifindex;
	u8 family;
	u8 prefix_len;
};

struct ringnl_addresses {
	u32 count;
	struct ringnl_address address[RINGNL_MAX_FENCES];
};

static inline size_t ringnl_get_address_len(const struct ringnl_address *address)
{
	return address->family == AF_INET ? sizeof(struct in_addr) : sizeof(struct in6_addr);
}

/* For each virtual address of the campaign, the MAC address of a non-member that uses it, or 0. */
struct ringnl_conflict_macs {
	u64 mac[RINGNL_MAX_FENCES];
};

/* A @target_id of 0 selects the successor. */
int ringnl_client_handover(struct ringnl_client *client, const char *ring, u32 target_id);

/*
 * Campaign until the client is closed. The module derives params->has_resources. It reports
 * @conflict and params->ineligible_reason in the ring's state; either may be NULL.
 */
int ringnl_client_campaign(struct ringnl_client *client, const char *ring,
			   const struct ringnl_campaign_params *params,
			   const struct ringnl_addresses *addresses, const char *conflict);

/* The campaign lasts as long as any process has this file descriptor open. */
int ringnl_client_get_request_fd(const struct ringnl_client *client);

/* These return -ENOTCONN unless this client owns the campaign. */
int ringnl_client_send_heartbeat(struct ringnl_client *client, const char *ring);
int ringnl_client_announce(struct ringnl_client *client, const char *ring, u64 mask,
			   bool use_arp_reply);
int ringnl_client_probe(struct ringnl_client *client, const char *ring, u64 mask,
			struct ringnl_conflict_macs *macs);
int ringnl_client_resign(struct ringnl_client *client, const char *ring, enum ringnl_resign cause,
			 const char *reason); /* @reason may be NULL */
int ringnl_client_release(struct ringnl_client *client, const char *ring, u64 token);

/* Returns -ESTALE if the leadership with @token has ended or is stopping. */
int ringnl_client_register_command(struct ringnl_client *client, const char *ring, u64 token,
				   pid_t init);

/* Events of all rings in the network namespace. */

struct ringnl_event_message {
	enum ringnl_event event;
	u64 seq;
	u64 time_ns; /* on the CLOCK_BOOTTIME of this process */
	char reason[RINGNL_STRING_SIZE];
	struct ringnl_ring_state ring;
	bool has_outcome;
	struct ringnl_outcome outcome;
};

int ringnl_client_subscribe(struct ringnl_client *client);
int ringnl_client_get_event_fd(const struct ringnl_client *client); /* for poll() */

/*
 * Wait for an event, indefinitely if @timeout_ms is -1. Returns -ETIMEDOUT on timeout, -EINTR once
 * @stop_fd (-1 for none) is readable, -ENOPKG when the module is removed, and -ENOBUFS if events
 * were lost, after delivering those that preceded the loss.
 */
int ringnl_client_read_event(struct ringnl_client *client, int stop_fd, int timeout_ms,
			     struct ringnl_event_message *message);

#endif
