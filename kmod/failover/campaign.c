// SPDX-License-Identifier: GPL-2.0-only
/* Applies the state of the lease to the resources that it guards: fences and a command. */
#include "campaign.h"
#include "ring/registry.h"

/*
 * A large PID namespace takes several batches, driven by the ring's timer. While a command may be
 * running, the core sends no release before the deadline, and by then every process has SIGKILL.
 */
static void kill_command_batch(struct ringnl_ring *ring)
{
	struct ringnl_campaign_owner *owner = ring->campaign_owner;
	u64 next_batch_ns = ringnl_pidns_kill_batch(&owner->command, owner->command_deadline_ns);

	ringnl_request_timer(&ring->node, next_batch_ns);
	if (next_batch_ns == RINGNL_NEVER)
		owner->command.init = NULL;
}

/* SIGTERM goes only to init, which forwards it, so it needs no batching. */
static void signal_command(struct ringnl_ring *ring, const struct ringnl_leadership *leadership)
{
	struct ringnl_campaign_owner *owner = ring->campaign_owner;
	u64 now_ns = ring->node.now_ns;

	if (leadership->token == owner->token)
		owner->command_deadline_ns = leadership->deadline_ns;
	if (owner->must_kill || leadership->token != owner->token ||
	    now_ns >= leadership->sigkill_time_ns) {
		kill_command_batch(ring);
	} else if (now_ns >= leadership->sigterm_time_ns && !owner->has_sent_sigterm) {
		kill_pid(owner->command.init, SIGTERM, true);
		owner->has_sent_sigterm = true;
	}
}

static void sync_campaign(struct ringnl_ring *ring)
{
	struct ringnl_campaign_owner *owner = ring->campaign_owner;
	struct ringnl_leadership leadership = ringnl_lease_get_leadership(&ring->node);

	lockdep_assert_held(&ring->lock);
	if (leadership.deadline_ns != owner->deadline_ns) {
		owner->deadline_ns = leadership.deadline_ns;
		ringnl_fences_open_until(owner->fences, leadership.deadline_ns);
	}
	if (owner->command.init)
		signal_command(ring, &leadership);
}

/* Each unlock kills one batch through sync_campaign(), and then lets softirqs run. */
static void kill_command(struct ringnl_ring *ring)
{
	lockdep_assert_held(&ringnl_mutex);
	for (bool is_done = false; !is_done;) {
		ringnl_ring_lock(ring);
		ring->campaign_owner->must_kill = true;
		is_done = !ring->campaign_owner->command.init;
		ringnl_ring_unlock_and_transmit(ring);
	}
}

static void end_campaign(struct ringnl_ring *ring)
{
	struct ringnl_campaign_owner *owner = ring->campaign_owner;
	u64 now_ns;

	lockdep_assert_held(&ringnl_mutex);
	now_ns = ringnl_ring_lock(ring);
	if (!ring->has_left)
		ringnl_lease_withdraw(&ring->node, now_ns);
	ringnl_ring_unlock_and_transmit(ring);
	kill_command(ring);

	ringnl_ring_lock(ring);
	ring->campaign_owner = NULL;
	ringnl_ring_unlock_and_transmit(ring);
	ringnl_fences_commit(owner->fences, NULL);
	kfree(owner->fences);
	kfree(owner);
}

static const struct ringnl_failover_ops failover_ops = {
	.sync = sync_campaign,
	.kill_command = kill_command,
	.detach = end_campaign,
};

static struct ringnl_ring *find_ring_by_socket(struct net *net, u32 portid)
{
	struct ringnl_ring *ring;

	list_for_each_entry(ring, &ringnl_get_pernet(net)->rings, list) {
		if (ringnl_campaign_is_owner(ring, portid))
			return ring;
	}
	return NULL;
}

int ringnl_campaign_check_socket(const struct ringnl_ring *ring, u32 portid,
				 struct netlink_ext_ack *extack)
{
	if (ringnl_campaign_is_owner(ring, portid))
		return 0;
	if (find_ring_by_socket(ring->net, portid))
		return ringnl_set_extack(extack, -EBUSY, "this socket campaigns in another ring");
	if (ring->campaign_owner)
		return ringnl_set_extack(extack, -EBUSY,
					 "another ringnl run is using this ring: stop it first");
	return 0;
}

/* Returns a persistent copy of @reason, or NULL if empty. While stopping, keeps the first one. */
static const char *save_stop_reason(struct ringnl_ring *ring, struct ringnl_campaign_owner *owner,
				    const char *reason, u64 now_ns)
{
	if (!*reason || !ring->node.config.lease)
		return NULL;
	if (!ringnl_lease_get_status(&ring->node, now_ns).stopping)
		strscpy(owner->stop_reason, reason, RINGNL_REASON_SIZE);
	return owner->stop_reason;
}

int ringnl_campaign_start(struct ringnl_ring *ring, struct ringnl_campaign_request *request,
			  struct netlink_ext_ack *extack)
{
	struct ringnl_campaign_owner *owner = ring->campaign_owner;
	const char *error;
	u64 now_ns;

	owner = owner ?: kzalloc(sizeof(*owner), GFP_KERNEL);
	if (!owner)
		return ringnl_set_extack_nomem(extack);
	now_ns = ringnl_ring_lock(ring);
	request->params.ineligible_reason = save_stop_reason(ring, owner,
							     request->ineligible_reason, now_ns);
	if (owner->command.init && !request->params.has_command)
		error = "cannot campaign without a command while one is running: hand over first";
	else
		error = ringnl_lease_campaign(&ring->node, &request->params, now_ns);
	if (error)
		goto unlock;

	if (ring->campaign_owner) {
		ringnl_fences_close(owner->fences, request->fences);
		ringnl_fences_open_until(request->fences, owner->deadline_ns);
	}
	swap(owner->fences, request->fences);
	ringnl_fences_commit(owner->fences, ring);
	strscpy(owner->ineligible_reason, request->ineligible_reason, RINGNL_REASON_SIZE);
	strscpy(owner->conflict, request->conflict, RINGNL_REASON_SIZE);
	owner->portid = request->portid;
	ring->campaign_owner = owner;
	ring->failover_ops = &failover_ops;
unlock:
	ringnl_ring_unlock_and_transmit(ring);
	if (!ring->campaign_owner)
		kfree(owner);
	return ringnl_set_extack(extack, -EINVAL, error);
}

int ringnl_campaign_register_command(struct ringnl_ring *ring, u64 token, pid_t pid, u64 now_ns,
				     struct netlink_ext_ack *extack)
{
	struct ringnl_leadership leadership = ringnl_lease_get_leadership(&ring->node);
	struct ringnl_campaign_owner *owner = ring->campaign_owner;
	struct pid *init;

	if (!ringnl_lease_get_status(&ring->node, now_ns).held || token != leadership.token ||
	    now_ns >= leadership.sigterm_time_ns)
		return ringnl_set_extack(
			extack, -ESTALE,
			"the leadership with this token has ended, or is stopping");
	if (leadership.sigkill_time_ns == RINGNL_NEVER)
		return ringnl_set_extack(
			extack, -EINVAL,
			"cannot register a process: the campaign declares no command");
	if (owner->command.init)
		return ringnl_set_extack(extack, -EBUSY,
					 "a command is already registered for this token");
	init = ringnl_pidns_get_child(pid);
	if (!init)
		return ringnl_set_extack(
			extack, -ESRCH,
			"the PID is not a child of the caller that is init of a PID namespace");
	put_pid(ring->last_command);
	ring->last_command = init;
	owner->command = (struct ringnl_pidns){ .init = init };
	owner->token = token;
	owner->has_sent_sigterm = false;
	return 0;
}

void ringnl_campaign_resign(struct ringnl_ring *ring, enum ringnl_resign cause, const char *reason,
			    u64 now_ns)
{
	static const char *const default_reasons[__RINGNL_RESIGN_COUNT] = {
		[RINGNL_RESIGN_STOPPED] = "ringnl run received a stop request",
		[RINGNL_RESIGN_COMMAND_EXITED] = "the command exited",
		[RINGNL_RESIGN_RESOURCE_ERROR] =
			"a virtual address or the command could not be set up",
		[RINGNL_RESIGN_COMMAND_COMPLETED] = "the command exited",
	};

	reason = save_stop_reason(ring, ring->campaign_owner, reason, now_ns);
	ringnl_lease_resign(&ring->node, cause, reason ?: default_reasons[cause], now_ns);
}

void ringnl_campaign_release_socket(struct net *net, u32 portid)
{
	struct ringnl_ring *ring;

	mutex_lock(&ringnl_mutex);
	ring = find_ring_by_socket(net, portid);
	if (ring)
		end_campaign(ring);
	ringnl_fences_release(net, portid, NULL);
	mutex_unlock(&ringnl_mutex);
}
