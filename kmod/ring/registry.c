// SPDX-License-Identifier: GPL-2.0-only
/* Creates, reconfigures and removes rings, and tracks the state of their interfaces. */
#include <linux/rtnetlink.h>
#include <net/netns/generic.h>

#include "tx_queue.h"
#include "registry.h"

DEFINE_MUTEX(ringnl_mutex); /* see registry.h */

static unsigned int net_id __read_mostly;
static bool is_started; /* the netdev notifier is registered; under ringnl_mutex */

struct ringnl_net *ringnl_get_pernet(struct net *net)
{
	return net_generic(net, net_id);
}

struct ringnl_ring *ringnl_rings_find(struct net *net, const char *name)
{
	struct ringnl_ring *ring;

	lockdep_assert_held(&ringnl_mutex);
	list_for_each_entry(ring, &ringnl_get_pernet(net)->rings, list) {
		if (!strcmp(ring->name, name))
			return ring;
	}
	return NULL;
}

void ringnl_settings_free(struct ringnl_settings *settings)
{
	if (settings->bindings) {
		ringnl_bindings_detach(settings->bindings);
		synchronize_net(); /* also waits for readers of the old keys */
		ringnl_bindings_free(settings->bindings);
	}
	ringnl_keys_free(settings->keys);
	kvfree(settings->config.peers);
	kvfree(settings->config.lease);
}

static void swap_keys(struct ringnl_ring *ring, struct ringnl_settings *settings)
{
	settings->keys = rcu_replace_pointer(ring->keys, settings->keys,
					     lockdep_is_held(&ringnl_mutex));
}

/* The core never sees the keys, so a key rotation disturbs neither an election nor the lease. */
static const char *apply_settings(struct ringnl_ring *ring, struct ringnl_settings *settings)
{
	struct ringnl_net *pernet = ringnl_get_pernet(ring->net);
	const struct ringnl_config old = ring->node.config;
	struct ringnl_config config = settings->config;
	const char *error;
	u64 now_ns;

	if (ringnl_node_has_config(&ring->node, &config) &&
	    ringnl_bindings_are_equal(ring->bindings, settings->bindings)) {
		swap_keys(ring, settings);
		return NULL;
	}
	/* Keep the lease state: a voter's promises must survive reconfiguration. */
	if (old.lease && config.lease)
		config.lease = old.lease;

	now_ns = ringnl_ring_lock(ring);
	error = ringnl_node_check_config(&ring->node, &config, now_ns);
	if (!error) {
		swap(ring->bindings, settings->bindings);
		swap_keys(ring, settings);
		ringnl_node_configure(&ring->node, &config, now_ns);
		ringnl_bindings_attach(ring->bindings, ring, config.ring_hash);
		/* Per namespace, so that a ring that leaves and rejoins gets a new generation. */
		pernet->last_config_generation = pernet->last_config_generation + 1 ?: 1;
		ring->config_generation = pernet->last_config_generation;
		settings->config.peers = old.peers;
		if (config.lease != old.lease)
			settings->config.lease = old.lease;
		ringnl_ring_flush(ring);
	}
	ringnl_ring_unlock_and_transmit(ring);
	return error;
}

static const char *check_new_ring(const struct ringnl_net *pernet, u32 ring_hash)
{
	const struct ringnl_ring *ring;

	if (!is_started)
		return "the module is being loaded or removed";
	if (pernet->ring_count == RINGNL_MAX_RINGS)
		return "a network namespace can have at most 256 rings";
	list_for_each_entry(ring, &pernet->rings, list) {
		if (ring->node.config.ring_hash == ring_hash)
			return "another ring's name has the same hash: choose a different name";
	}
	return NULL;
}

int ringnl_rings_join(struct net *net, const char *name, struct ringnl_settings *settings,
		      const struct ringnl_event_ops *event_ops, struct netlink_ext_ack *extack)
{
	struct ringnl_ring *ring = ringnl_rings_find(net, name);
	struct ringnl_net *pernet = ringnl_get_pernet(net);
	const char *error;

	settings->config.ring_hash = ringnl_hash_name(name);
	if (ring)
		return ringnl_set_extack(extack, -EINVAL, apply_settings(ring, settings));

	error = check_new_ring(pernet, settings->config.ring_hash);
	if (error)
		return ringnl_set_extack(extack, -ENOSPC, error);
	ring = ringnl_ring_alloc(net, name, event_ops);
	if (!ring)
		return ringnl_set_extack_nomem(extack);
	error = apply_settings(ring, settings);
	if (error) {
		ringnl_ring_free(ring);
		return ringnl_set_extack(extack, -EINVAL, error);
	}
	ring->serial = ++pernet->last_serial;
	list_add_tail(&ring->list, &pernet->rings);
	pernet->ring_count++;
	return 0;
}

void ringnl_rings_leave(struct ringnl_ring *ring, const char *reason, struct list_head *free_list)
{
	u64 now_ns;

	lockdep_assert_held(&ringnl_mutex);
	/* Kill the command while the lease is still renewed: has_left stops the timer. */
	if (ring->campaign_owner)
		ring->failover_ops->kill_command(ring);
	now_ns = ringnl_ring_lock(ring);
	ringnl_node_leave(&ring->node, now_ns);
	ringnl_host_emit_event(&ring->node, RINGNL_EVENT_LEFT, reason);
	ring->has_left = true;
	ringnl_ring_flush(ring);
	ringnl_tx_dequeue_waiter(ring);
	ringnl_ring_unlock_and_transmit(ring);
	if (ring->campaign_owner)
		ring->failover_ops->detach(ring);

	ringnl_bindings_detach(ring->bindings);
	list_move(&ring->list, free_list);
	ringnl_get_pernet(ring->net)->ring_count--;
}

void ringnl_rings_free(struct list_head *free_list)
{
	struct ringnl_ring *ring, *next;

	if (list_empty(free_list))
		return;
	synchronize_net();
	list_for_each_entry_safe(ring, next, free_list, list) {
		put_pid(ring->last_command);
		ringnl_bindings_free(ring->bindings);
		ringnl_ring_free(ring);
	}
}

static void update_link_state(struct ringnl_ring *ring, struct ringnl_binding *binding)
{
	const char *link_error = ringnl_binding_get_link_error(binding), *ring_error;
	u64 now_ns = ringnl_ring_lock(ring);

	binding->link_error = link_error;
	ring_error = ringnl_ring_get_link_error(ring);
	if (ring_error != ring->reported_link_error)
		ringnl_ring_report_event(ring, RINGNL_EVENT_INTERFACE, ring_error, now_ns);
	ringnl_ring_unlock_and_transmit(ring);
}

static int handle_netdev_event(struct notifier_block *block, unsigned long event, void *info)
{
	struct net_device *dev = netdev_notifier_info_to_dev(info);
	struct ringnl_ring *ring, *next;
	LIST_HEAD(free_list);

	mutex_lock(&ringnl_mutex);
	list_for_each_entry_safe(ring, next, &ringnl_get_pernet(dev_net(dev))->rings, list) {
		struct ringnl_binding *binding = ringnl_bindings_find(ring->bindings, dev->ifindex);

		if (!binding || binding->dev != dev)
			continue;
		if (event != NETDEV_UNREGISTER)
			update_link_state(ring, binding);
		else if (is_started)
			ringnl_rings_leave(ring, "the interface was removed, or moved away",
					   &free_list);
		else
			ringnl_rings_leave(ring, "the module was removed", &free_list);
	}
	mutex_unlock(&ringnl_mutex);
	ringnl_rings_free(&free_list);
	return NOTIFY_DONE;
}

static struct notifier_block device_notifier = { .notifier_call = handle_netdev_event };

static int __net_init net_init(struct net *net)
{
	INIT_LIST_HEAD(&ringnl_get_pernet(net)->rings);
	INIT_LIST_HEAD(&ringnl_get_pernet(net)->devices);
	return 0;
}

static struct pernet_operations net_ops = {
	.init = net_init,
	.id = &net_id,
	.size = sizeof(struct ringnl_net),
};

static void set_started(bool value)
{
	mutex_lock(&ringnl_mutex);
	is_started = value;
	mutex_unlock(&ringnl_mutex);
}

int __init ringnl_rings_init(void)
{
	ringnl_tx_batches_init();
	return register_pernet_subsys(&net_ops);
}

int __init ringnl_rings_start(void)
{
	int err = register_netdevice_notifier(&device_notifier);

	set_started(!err);
	return err;
}

/* Unregistering replays NETDEV_UNREGISTER for every interface, which removes all rings. */
void ringnl_rings_stop(void)
{
	set_started(false);
	unregister_netdevice_notifier(&device_notifier);
}

void ringnl_rings_exit(void)
{
	unregister_pernet_subsys(&net_ops);
	ringnl_tx_batches_exit();
}
