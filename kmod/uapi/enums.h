/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The names and properties of the values of the enums in ringnl.h, as X-macro tables.
 *
 * A row has the value, its name in JSON and metrics, its name in tracepoints if any prints
 * it, and its property if the enum has one. The two names differ only in case. They are
 * public, so they stay the same when a C identifier is renamed.
 */
#ifndef _UAPI_RINGNL_ENUMS_H
#define _UAPI_RINGNL_ENUMS_H

#include "ringnl.h"

enum ringnl_frame_category {
	RINGNL_FRAME_UNKNOWN,
	RINGNL_FRAME_HANDSHAKE, /* needs no session */
	RINGNL_FRAME_ACK,
	RINGNL_FRAME_RELIABLE, /* delivered in order and exactly once */
	RINGNL_FRAME_TRAVERSAL, /* reliable, and forwarded until it returns to the caller */
	RINGNL_FRAME_DATAGRAM, /* delivered at most once, to the election */
	RINGNL_FRAME_LEASE, /* delivered at most once, to the lease */
};

/* How the caller of an election handles a failure cause. */
enum ringnl_cause_category {
	RINGNL_ERR_FATAL, /* ends the call */
	RINGNL_ERR_TIMING, /* retries with a longer round */
	RINGNL_ERR_NO_WINNER, /* the same, although no late frame was detected */
	RINGNL_ERR_TRANSIENT, /* retries */
	RINGNL_ERR_LINK, /* with a member list, retries without the peer */
};

/* clang-format off */
#define RINGNL_KINDS(row) \
	row(RINGNL_KIND_HELLO, "hello", "HELLO", RINGNL_FRAME_HANDSHAKE) \
	row(RINGNL_KIND_WELCOME, "welcome", "WELCOME", RINGNL_FRAME_HANDSHAKE) \
	row(RINGNL_KIND_REFUSE, "refuse", "REFUSE", RINGNL_FRAME_HANDSHAKE) \
	row(RINGNL_KIND_ACK, "ack", "ACK", RINGNL_FRAME_ACK) \
	row(RINGNL_KIND_MESSAGE, "message", "MESSAGE", RINGNL_FRAME_RELIABLE) \
	row(RINGNL_KIND_DISCOVER, "roll", "ROLL", RINGNL_FRAME_TRAVERSAL) \
	row(RINGNL_KIND_START, "start", "START", RINGNL_FRAME_TRAVERSAL) \
	row(RINGNL_KIND_TERMINATION, "tally", "TALLY", RINGNL_FRAME_TRAVERSAL) \
	row(RINGNL_KIND_PUBLISH, "publish", "PUBLISH", RINGNL_FRAME_TRAVERSAL) \
	row(RINGNL_KIND_ABORT, "void", "VOID", RINGNL_FRAME_RELIABLE) \
	row(RINGNL_KIND_REPORT, "report", "REPORT", RINGNL_FRAME_RELIABLE) \
	row(RINGNL_KIND_KEEPALIVE, "keepalive", "KEEPALIVE", RINGNL_FRAME_RELIABLE) \
	row(RINGNL_KIND_PROBE, "probe", "PROBE", RINGNL_FRAME_DATAGRAM) \
	row(RINGNL_KIND_RESULT, "result", "RESULT", RINGNL_FRAME_DATAGRAM) \
	row(RINGNL_KIND_LEASE_REQUEST, "lease_request", "LEASE_REQUEST", RINGNL_FRAME_LEASE) \
	row(RINGNL_KIND_LEASE_REPLY, "lease_reply", "LEASE_REPLY", RINGNL_FRAME_LEASE) \
	row(RINGNL_KIND_LEASE_RELEASE, "lease_release", "LEASE_RELEASE", RINGNL_FRAME_LEASE) \
	row(RINGNL_KIND_LEASE_HANDOVER, "lease_notice", "LEASE_NOTICE", RINGNL_FRAME_LEASE) \
	row(RINGNL_KIND_SURVEY, "survey", "SURVEY", RINGNL_FRAME_TRAVERSAL) \
	row(RINGNL_KIND_EDGE, "edge", "EDGE", RINGNL_FRAME_RELIABLE) \
	row(RINGNL_KIND_EDGE_PROBE, "edge_probe", "EDGE_PROBE", RINGNL_FRAME_DATAGRAM)

#define RINGNL_CAUSES(row) \
	row(RINGNL_CAUSE_NONE, "none", "NONE", RINGNL_ERR_FATAL) \
	row(RINGNL_CAUSE_LATE, "late", "LATE", RINGNL_ERR_TIMING) \
	row(RINGNL_CAUSE_SKEW, "skew", "SKEW", RINGNL_ERR_TIMING) \
	row(RINGNL_CAUSE_SLOW, "slow", "SLOW", RINGNL_ERR_TIMING) \
	row(RINGNL_CAUSE_GAVE_UP, "gave_up", "GAVE_UP", RINGNL_ERR_NO_WINNER) \
	row(RINGNL_CAUSE_RESTARTED, "restarted", "RESTARTED", RINGNL_ERR_TRANSIENT) \
	row(RINGNL_CAUSE_PREV_TIMEOUT, "silent", "SILENT", RINGNL_ERR_TRANSIENT) \
	row(RINGNL_CAUSE_UNKNOWN_ATTEMPT, "gone", "GONE", RINGNL_ERR_TRANSIENT) \
	row(RINGNL_CAUSE_NO_MEMORY, "no_memory", "NO_MEMORY", RINGNL_ERR_TRANSIENT) \
	row(RINGNL_CAUSE_NO_REPLY, "no_answer", "NO_ANSWER", RINGNL_ERR_LINK) \
	row(RINGNL_CAUSE_WRONG_KEY, "wrong_key", "WRONG_KEY", RINGNL_ERR_LINK) \
	row(RINGNL_CAUSE_UNKNOWN_PEER, "stranger", "STRANGER", RINGNL_ERR_LINK) \
	row(RINGNL_CAUSE_WRONG_PREV, "wrong_prev", "WRONG_PREV", RINGNL_ERR_FATAL) \
	row(RINGNL_CAUSE_NO_PREV, "no_prev", "NO_PREV", RINGNL_ERR_FATAL) \
	row(RINGNL_CAUSE_LIST_DIFFERS, "list_differs", "LIST_DIFFERS", RINGNL_ERR_FATAL) \
	row(RINGNL_CAUSE_UNKNOWN_ALG, "unknown_alg", "UNKNOWN_ALG", RINGNL_ERR_FATAL) \
	row(RINGNL_CAUSE_DUPLICATE_ID, "duplicate_id", "DUPLICATE_ID", RINGNL_ERR_FATAL) \
	row(RINGNL_CAUSE_TOO_MANY_NODES, "too_many_nodes", "TOO_MANY_NODES", RINGNL_ERR_FATAL) \
	row(RINGNL_CAUSE_NO_MAJORITY, "no_majority", "NO_MAJORITY", RINGNL_ERR_FATAL) \
	row(RINGNL_CAUSE_BUSY, "busy", "BUSY", RINGNL_ERR_FATAL) \
	row(RINGNL_CAUSE_HAS_LEADER, "has_leader", "HAS_LEADER", RINGNL_ERR_FATAL) \
	row(RINGNL_CAUSE_TOO_LONG, "too_long", "TOO_LONG", RINGNL_ERR_FATAL) \
	row(RINGNL_CAUSE_NO_INITIATOR, "no_initiator", "NO_INITIATOR", RINGNL_ERR_FATAL) \
	row(RINGNL_CAUSE_TOO_MANY_LEADERS, "too_many_leaders", "TOO_MANY_LEADERS", \
	    RINGNL_ERR_FATAL) \
	row(RINGNL_CAUSE_DISAGREEMENT, "disagreement", "DISAGREEMENT", RINGNL_ERR_FATAL) \
	row(RINGNL_CAUSE_TIMEOUT, "timeout", "TIMEOUT", RINGNL_ERR_FATAL) \
	row(RINGNL_CAUSE_CANCELLED, "cancelled", "CANCELLED", RINGNL_ERR_FATAL) \
	row(RINGNL_CAUSE_LEFT, "left", "LEFT", RINGNL_ERR_FATAL) \
	row(RINGNL_CAUSE_GRAPH_CHANGED, "graph_changed", "GRAPH_CHANGED", RINGNL_ERR_TRANSIENT) \
	row(RINGNL_CAUSE_GRAPH_SPLIT, "graph_split", "GRAPH_SPLIT", RINGNL_ERR_FATAL)

/* The property is whether the lease raises the event. */
#define RINGNL_EVENTS(row) \
	row(RINGNL_EVENT_JOINED, "joined", "JOINED", 0) \
	row(RINGNL_EVENT_LEFT, "left", "LEFT", 0) \
	row(RINGNL_EVENT_INTERFACE, "interface", "INTERFACE", 0) \
	row(RINGNL_EVENT_ELECTED, "elected", "ELECTED", 0) \
	row(RINGNL_EVENT_FAILED, "failed", "FAILED", 0) \
	row(RINGNL_EVENT_CLEARED, "forgotten", "FORGOTTEN", 0) \
	row(RINGNL_EVENT_ACQUIRED, "acquired", "ACQUIRED", 1) \
	row(RINGNL_EVENT_LOST, "lost", "LOST", 1) \
	row(RINGNL_EVENT_HOLDER, "holder", "HOLDER", 1) \
	row(RINGNL_EVENT_STOPPING, "stopping", "STOPPING", 1)

#define RINGNL_CLASSES(row) \
	row(RINGNL_CLASS_ELECTION, "election", "ELECTION") \
	row(RINGNL_CLASS_ANNOUNCE, "announce", "ANNOUNCE") \
	row(RINGNL_CLASS_RECEIPT, "receipt", "RECEIPT")

#define RINGNL_DROPS(row) \
	row(RINGNL_DROP_NOT_RINGNL, "not_ringnl") \
	row(RINGNL_DROP_WRONG_VERSION, "wrong_version") \
	row(RINGNL_DROP_TRUNCATED, "truncated") \
	row(RINGNL_DROP_OVERSIZED, "oversized") \
	row(RINGNL_DROP_FOREIGN_RING, "foreign_ring") \
	row(RINGNL_DROP_WRONG_KEY, "wrong_key") \
	row(RINGNL_DROP_MALFORMED, "malformed") \
	row(RINGNL_DROP_UNKNOWN_PEER, "stranger") \
	row(RINGNL_DROP_STALE_SESSION, "stale_session") \
	row(RINGNL_DROP_DUPLICATE, "duplicate") \
	row(RINGNL_DROP_OUT_OF_ORDER, "out_of_order") \
	row(RINGNL_DROP_STALE_ATTEMPT, "stale_run") \
	row(RINGNL_DROP_LATE, "late") \
	row(RINGNL_DROP_INTERFACE, "interface") \
	row(RINGNL_DROP_NO_MEMORY, "no_memory") \
	row(RINGNL_DROP_SEND_FAILED, "send_failed")
/* clang-format on */

/* Each of these turns a table into the initializers of an array that the value indexes. */
#define RINGNL_ROW_NAME(value, name, ...) [value] = name,
#define RINGNL_ROW_TRACE_NAME(value, name, trace_name, ...) [value] = trace_name,
#define RINGNL_ROW_PROPERTY(value, name, trace_name, property) [value] = property,

static inline enum ringnl_frame_category ringnl_get_frame_category(unsigned int kind)
{
	static const unsigned char categories[] = { RINGNL_KINDS(RINGNL_ROW_PROPERTY) };

	return kind < sizeof(categories) ? categories[kind] : RINGNL_FRAME_UNKNOWN;
}

static inline enum ringnl_cause_category ringnl_get_cause_category(unsigned int cause)
{
	static const unsigned char categories[] = { RINGNL_CAUSES(RINGNL_ROW_PROPERTY) };

	return cause < sizeof(categories) ? categories[cause] : RINGNL_ERR_FATAL;
}

static inline int ringnl_is_lease_event(unsigned int event)
{
	static const unsigned char is_lease[] = { RINGNL_EVENTS(RINGNL_ROW_PROPERTY) };

	return event < sizeof(is_lease) && is_lease[event];
}

#endif
