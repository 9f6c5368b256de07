// SPDX-License-Identifier: GPL-2.0-only
#include <linux/etherdevice.h>
#include <linux/inetdevice.h>
#include <linux/module.h>
#include <net/addrconf.h>

#include "fence.h"
#include "filter.h"
#include "ring/registry.h"

static LIST_HEAD(all_fences); /* under ringnl_mutex */

static int install_fence(struct ringnl_fence *fence, struct netlink_ext_ack *extack)
{
	int err;

	/* The new fence would block the address at once, and might cut off access to the host. */
	if (ringnl_fence_has_local_address(fence))
		return ringnl_set_extack(
			extack, -EEXIST,
			"this host already has one of the virtual addresses: remove it, or choose another");
	if (!try_module_get(THIS_MODULE))
		return ringnl_set_extack(extack, -ENODEV, "the module is being removed");
	err = ringnl_filter_add(fence);
	if (err) {
		module_put(THIS_MODULE);
		return ringnl_set_extack(extack, err,
					 "cannot register the fence's netfilter hooks");
	}
	list_add(&fence->list, &all_fences);
	return 0;
}

/* module_put() is safe: module exit waits for all callers (notifiers, work and requests). */
static void remove_fence(struct ringnl_fence *fence)
{
	list_del(&fence->list);
	ringnl_filter_remove(fence);
	kfree_rcu(fence, rcu);
	module_put(THIS_MODULE);
}

static bool has_fence(const struct ringnl_fences *fences, const struct ringnl_fence *fence)
{
	for (u32 i = 0; fences && i < fences->count; i++) {
		if (fences->refs[i].fence == fence)
			return true;
	}
	return false;
}

int ringnl_fences_acquire(struct ringnl_fences *fences, const struct ringnl_fence_params *params,
			  struct netlink_ext_ack *extack)
{
	int err, scope = ipv6_addr_type(&params->addr) & IPV6_ADDR_LINKLOCAL ? params->ifindex : 0;
	struct ringnl_fence *fence = ringnl_filter_find(params->net, &params->addr, scope);

	lockdep_assert_held(&ringnl_mutex);
	if (has_fence(fences, fence))
		return ringnl_set_extack(extack, -EINVAL, "a virtual address is given twice");
	if (fence && fence->portid && fence->portid != params->portid)
		return ringnl_set_extack(
			extack, -EADDRINUSE,
			"another ringnl run on this host uses one of the virtual addresses");
	if (!fence) {
		fence = kzalloc(sizeof(*fence), GFP_KERNEL);
		if (!fence)
			return ringnl_set_extack_nomem(extack);
		fence->net = params->net;
		fence->addr = params->addr;
		fence->scope = scope;
		fence->ifindex = params->ifindex;
		err = install_fence(fence, extack);
		if (err) {
			kfree(fence);
			return err;
		}
	}
	fence->portid = params->portid;
	fences->refs[fences->count++] = (struct ringnl_fence_ref){ fence, params->ifindex };
	return 0;
}

void ringnl_fences_commit(const struct ringnl_fences *fences, struct ringnl_ring *ring)
{
	lockdep_assert_held(&ringnl_mutex);
	for (u32 i = 0; i < fences->count; i++) {
		WRITE_ONCE(fences->refs[i].fence->ifindex, fences->refs[i].ifindex);
		rcu_assign_pointer(fences->refs[i].fence->ring, ring);
	}
}

void ringnl_fences_release(struct net *net, u32 portid, const struct ringnl_fences *except)
{
	struct ringnl_fence *fence, *next;

	lockdep_assert_held(&ringnl_mutex);
	list_for_each_entry_safe(fence, next, &all_fences, list) {
		if (fence->net != net || fence->portid != portid || has_fence(except, fence))
			continue;
		fence->portid = 0;
		RCU_INIT_POINTER(fence->ring, NULL);
		if (!ringnl_fence_has_local_address(fence))
			remove_fence(fence);
	}
}

void ringnl_fences_open_until(const struct ringnl_fences *fences, u64 deadline_ns)
{
	for (u32 i = 0; i < fences->count; i++)
		atomic64_set(&fences->refs[i].fence->deadline_ns, deadline_ns);
}

void ringnl_fences_close(const struct ringnl_fences *fences, const struct ringnl_fences *except)
{
	for (u32 i = 0; i < fences->count; i++) {
		if (!has_fence(except, fences->refs[i].fence))
			atomic64_set(&fences->refs[i].fence->deadline_ns, 0);
	}
}

void ringnl_fences_transmit(const struct ringnl_fences *fences, u64 mask,
			    enum ringnl_neigh_type type, u64 member_mac)
{
	struct ringnl_neigh_message message = { .type = type };

	lockdep_assert_held(&ringnl_mutex);
	u64_to_ether_addr(member_mac, message.mac);
	rcu_read_lock();
	for (u32 i = 0; i < fences->count; i++) {
		const struct ringnl_fence *fence = fences->refs[i].fence;
		struct net_device *dev = dev_get_by_index_rcu(fence->net, fence->ifindex);

		message.addr = fence->addr;
		if (dev && mask & BIT_ULL(i))
			ringnl_neigh_send(dev, &message);
	}
	rcu_read_unlock();
}

void ringnl_fences_consume_conflicts(const struct ringnl_fences *fences, u8 macs[][ETH_ALEN])
{
	lockdep_assert_held(&ringnl_mutex);
	for (u32 i = 0; i < fences->count; i++)
		u64_to_ether_addr(atomic64_xchg(&fences->refs[i].fence->conflict_mac, 0), macs[i]);
}

/* An IPv6 address's route expires before it, but stays listed for up to 30 s until the next GC. */
static void collect_expired_routes(const struct ringnl_fence *fence)
{
#if IS_ENABLED(CONFIG_IPV6)
	if (!ringnl_fence_is_ipv4(fence))
		timer_reduce(&fence->net->ipv6.ip6_fib_timer, jiffies);
#endif
}

/* Remove the fences of @exiting_net, and all that have neither an owner nor a local address. */
static void collect_unused_fences(const struct net *exiting_net)
{
	struct ringnl_fence *fence, *next;

	mutex_lock(&ringnl_mutex);
	list_for_each_entry_safe(fence, next, &all_fences, list) {
		if (fence->net == exiting_net) {
			remove_fence(fence);
		} else if (!fence->portid && !ringnl_fence_has_local_address(fence)) {
			collect_expired_routes(fence);
			remove_fence(fence);
		}
	}
	mutex_unlock(&ringnl_mutex);
}

/* Taking RTNL waits until the removal of the address and of its route is complete. */
static void run_gc_work(struct work_struct *work)
{
	rtnl_lock();
	collect_unused_fences(NULL);
	rtnl_unlock();
}

static DECLARE_WORK(gc_work, run_gc_work);

/* The IPv6 notifier chain is atomic, so the removal of fences is deferred to a work item. */
static int handle_address_event(struct notifier_block *block, unsigned long event, void *address)
{
	if (event == NETDEV_DOWN && !list_empty(&all_fences))
		schedule_work(&gc_work);
	return NOTIFY_DONE;
}

static struct notifier_block ipv4_notifier = { .notifier_call = handle_address_event };
static struct notifier_block ipv6_notifier = { .notifier_call = handle_address_event };

static void __net_exit net_exit(struct net *net)
{
	collect_unused_fences(net);
}

static struct pernet_operations net_ops = { .exit = net_exit };

int __init ringnl_fences_init(void)
{
	int err = register_pernet_subsys(&net_ops);

	if (err)
		return err;
	register_inetaddr_notifier(&ipv4_notifier);
	register_inet6addr_notifier(&ipv6_notifier);
	return 0;
}

void ringnl_fences_exit(void)
{
	unregister_inet6addr_notifier(&ipv6_notifier);
	unregister_inetaddr_notifier(&ipv4_notifier);
	cancel_work_sync(&gc_work);
	unregister_pernet_subsys(&net_ops);
}
