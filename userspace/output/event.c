// SPDX-License-Identifier: GPL-2.0-only
#include "event.h"
#include "fault.h"
#include "output.h"
#include "state.h"
#include "util/clock.h"

static const char *const event_names[__RINGNL_EVENT_COUNT] = { RINGNL_EVENTS(RINGNL_ROW_NAME) };

const char *ringnl_get_event_name(enum ringnl_event event)
{
	return event < ARRAY_SIZE(event_names) ? event_names[event] : "unknown";
}

static const char *format_time_of_day(u64 boot_ns)
{
	u64 wall_ns = ringnl_get_clock_ns(CLOCK_REALTIME) - ringnl_get_boottime_ns() + boot_ns;
	time_t seconds = wall_ns / NSEC_PER_SEC;
	struct tm *local = localtime(&seconds);

	return ringnl_sprintf("%02d:%02d:%02d.%03llu", local->tm_hour, local->tm_min, local->tm_sec,
			      wall_ns % NSEC_PER_SEC / NSEC_PER_MSEC);
}

static const char *format_leader(const struct ringnl_ring_state *ring)
{
	return ringnl_sprintf("leader %s", ringnl_format_leader(ring));
}

static const char *format_holder(const struct ringnl_ring_state *ring)
{
	return ringnl_sprintf("holder %s", ringnl_format_holder(ring));
}

/* Formats the part of the ring's state that the event changed. */
static const char *format_change(const struct ringnl_event_message *message)
{
	const struct ringnl_ring_state *ring = &message->ring;

	switch (message->event) {
	case RINGNL_EVENT_JOINED:
	case RINGNL_EVENT_LEFT:
		return ringnl_sprintf("node %u on %s", ring->id, ring->ifname);
	case RINGNL_EVENT_INTERFACE:
		return ring->link_error[0] ? ring->link_error : "frames pass again";
	case RINGNL_EVENT_ELECTED:
	case RINGNL_EVENT_FAILED:
	case RINGNL_EVENT_CLEARED:
		return format_leader(ring);
	default:
		return format_holder(ring);
	}
}

static bool is_reason_sufficient(enum ringnl_event event)
{
	return event == RINGNL_EVENT_FAILED || event == RINGNL_EVENT_CLEARED ||
	       event == RINGNL_EVENT_INTERFACE || event == RINGNL_EVENT_LOST;
}

/* Opens the event's object. @seq is 0 for an event that the tool generated. */
static void begin_event(const char *name, u64 seq, u64 time_ns, const char *reason)
{
	ringnl_out_open_object(nullptr);
	ringnl_emit_id_or_null("seq", seq);
	ringnl_emit_time("time_ns", nullptr, time_ns);
	ringnl_emit_string("event", nullptr, name);
	ringnl_emit_string("reason", nullptr, reason);
}

static void print_line(u64 time_ns, const char *ring, const char *name, const char *text)
{
	ringnl_emit_line("%s  %s  %-9s  %s", format_time_of_day(time_ns), ring, name, text);
}

void ringnl_print_event(const struct ringnl_event_message *message)
{
	const char *name = ringnl_get_event_name(message->event);
	bool has_failed = message->has_outcome && message->outcome.state == RINGNL_CALL_FAILED;
	const char *reason = message->reason[0] ? message->reason : nullptr;
	const char *text = format_change(message);

	if (has_failed && !reason)
		reason = ringnl_format_outcome_cause(&message->outcome);
	if (reason && is_reason_sufficient(message->event))
		text = reason;
	else if (reason)
		text = ringnl_sprintf("%s: %s", text, reason);
	print_line(message->time_ns, message->ring.name, name, text);

	begin_event(name, message->seq, message->time_ns, reason);
	if (has_failed)
		ringnl_emit_string("cause", nullptr,
				   ringnl_get_cause_name(message->outcome.fault.cause));
	ringnl_emit_state(&message->ring);
	ringnl_out_close();
}

void ringnl_print_state_event(const struct ringnl_ring_state *ring)
{
	u64 now_ns = ringnl_get_boottime_ns();
	const char *text = format_leader(ring);

	if (ring->has_lease)
		text = ringnl_sprintf("%s; %s", text, format_holder(ring));
	if (ring->link_error[0])
		text = ringnl_sprintf("%s; %s", text, ring->link_error);
	print_line(now_ns, ring->name, "state", text);
	begin_event("state", 0, now_ns, nullptr);
	ringnl_emit_state(ring);
	ringnl_out_close();
}

void ringnl_print_tool_event(const char *ring, const char *event, const char *text)
{
	u64 now_ns = ringnl_get_boottime_ns();

	print_line(now_ns, ring ?: "-", event, text);
	begin_event(event, 0, now_ns, text);
	ringnl_emit_string("ring", nullptr, ring);
	ringnl_out_close();
}
