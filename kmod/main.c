// SPDX-License-Identifier: GPL-2.0-only
#include <linux/module.h>

#include "failover/fence.h"
#include "netlink/family.h"
#include "ring/registry.h"

static int __init ringnl_init(void)
{
	int err;

	err = ringnl_rings_init();
	if (err)
		return err;
	err = ringnl_fences_init();
	if (err)
		goto exit_rings;
	err = ringnl_netlink_init();
	if (err)
		goto exit_fences;
	err = ringnl_rings_start();
	if (err)
		goto exit_netlink;
	return 0;

exit_netlink:
	ringnl_netlink_exit();
exit_fences:
	ringnl_fences_exit();
exit_rings:
	ringnl_rings_exit();
	return err;
}

/* Remove the rings first, while the netlink family can still send their LEFT events. */
static void __exit ringnl_exit(void)
{
	ringnl_rings_stop();
	ringnl_netlink_exit();
	ringnl_fences_exit();
	ringnl_rings_exit();
}

module_init(ringnl_init);
module_exit(ringnl_exit);

MODULE_DESCRIPTION("Leader election over raw Ethernet");
MODULE_LICENSE("GPL");
MODULE_ALIAS_GENL_FAMILY(RINGNL_GENL_NAME);
