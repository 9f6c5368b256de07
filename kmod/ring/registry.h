/* SPDX-License-Identifier: GPL-2.0-only */
/* The registry of rings in each network namespace: lookup, join and leave. */
#ifndef RINGNL_RING_REGISTRY_H
#define RINGNL_RING_REGISTRY_H

#include <linux/mutex.h>
#include <linux/netlink.h>

#include "ring.h"

/* Protects the lists of rings and fences. A ring is not freed while it is held. */
extern struct mutex ringnl_mutex;

struct ringnl_net {
	struct list_head rings;
	struct list_head devices; /* under RTNL */
	unsigned long last_serial;
	u32 last_config_generation;
	u32 ring_count;
};

/* The parameters of a join. A successful join swaps in the ring's old pointers, for freeing. */
struct ringnl_settings {
	struct ringnl_config config;
	struct ringnl_bindings *bindings;
	struct ringnl_keys *keys;
};

/* If the static string @error is not NULL, store it in @extack and return @err. Else return 0. */
static inline int ringnl_set_extack(struct netlink_ext_ack *extack, int err, const char *error)
{
	if (!error)
		return 0;
	extack->_msg = error;
	return err;
}

static inline int ringnl_set_extack_nomem(struct netlink_ext_ack *extack)
{
	return ringnl_set_extack(extack, -ENOMEM, "out of memory");
}

struct ringnl_net *ringnl_get_pernet(struct net *net);
struct ringnl_ring *ringnl_rings_find(struct net *net, const char *name);

/* These two require RTNL and ringnl_mutex. @free_list is for ringnl_rings_free(). */
int ringnl_rings_join(struct net *net, const char *name, struct ringnl_settings *settings,
		      const struct ringnl_event_ops *event_ops, struct netlink_ext_ack *extack);
void ringnl_rings_leave(struct ringnl_ring *ring, const char *reason, struct list_head *free_list);

/* These two wait for an RCU grace period. Call them with RTNL, but without ringnl_mutex. */
void ringnl_rings_free(struct list_head *free_list);
void ringnl_settings_free(struct ringnl_settings *settings);

int ringnl_rings_init(void);
int ringnl_rings_start(void);
void ringnl_rings_stop(void);
void ringnl_rings_exit(void);

#endif
