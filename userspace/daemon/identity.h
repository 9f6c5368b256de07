/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the member that this host is, by the MAC addresses of its interfaces. */
#ifndef RINGNL_DAEMON_IDENTITY_H
#define RINGNL_DAEMON_IDENTITY_H

#include "config/conf.h"

struct ringnl_identity {
	u32 id; /* 0 if this host is not a member */
	u32 ifindex;
	bool may_appear; /* @id is 0, but some member's interface is missing and may appear */
};

/* Fill in @self. Returns NULL if this host is a member, or else an error message. */
const char *ringnl_identity_find(const struct ringnl_conf *conf, struct ringnl_identity *self);

#endif
