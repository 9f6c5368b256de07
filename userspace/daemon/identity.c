// SPDX-License-Identifier: GPL-2.0-only
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "identity.h"

struct netdev {
	const char *name;
	u32 ifindex; /* 0 if it is missing */
	u64 mac;
};

static struct netdev query_netdev(int fd, const char *name)
{
	struct netdev netdev = { name, if_nametoindex(name) };
	struct ifreq request = {};

	strcpy(request.ifr_name, name);
	if (!netdev.ifindex || ioctl(fd, SIOCGIFHWADDR, &request))
		return (struct netdev){ name };
	netdev.mac = ringnl_mac_to_u64(request.ifr_hwaddr.sa_data);
	return netdev;
}

static const char *find_wrong_dev(int fd, const struct ringnl_conf *conf)
{
	const struct ringnl_join_settings *join = &conf->shared.join;
	struct if_nameindex *interfaces = if_nameindex();
	const char *error = nullptr;

	for (const struct if_nameindex *cursor = interfaces; cursor && cursor->if_name && !error;
	     cursor++) {
		u64 mac = query_netdev(fd, cursor->if_name).mac;

		for (u32 i = 0; i < join->member_count; i++) {
			if (join->members[i].mac == mac &&
			    strcmp(cursor->if_name, conf->member[i].dev))
				error = ringnl_sprintf(
					"member %u's MAC address is on %s, but its dev is %s",
					join->members[i].id, cursor->if_name, conf->member[i].dev);
		}
	}
	if (interfaces)
		if_freenameindex(interfaces);
	return error;
}

static const char *describe_mismatch(const struct netdev *mismatched, const char *missing, u32 id)
{
	const char *missing_text = missing ? ringnl_sprintf("there is no interface %s", missing) :
					     "";

	if (!mismatched->ifindex)
		return missing_text;
	return ringnl_sprintf("%s has the MAC address %s, which is not %s%s%s", mismatched->name,
			      ringnl_format_mac(mismatched->mac),
			      id ? ringnl_sprintf("member %u's", id) : "in members",
			      missing ? ", and " : "", missing_text);
}

static const char *find_member(int fd, const struct ringnl_conf *conf, struct ringnl_identity *self)
{
	const struct ringnl_join_settings *join = &conf->shared.join;
	struct netdev netdev = { "" }, mismatched = {};
	struct ringnl_identity found = {};
	const char *missing = nullptr;

	for (u32 i = 0; i < join->member_count; i++) {
		u32 id = join->members[i].id;

		if (join->id && join->id != id)
			continue;
		if (strcmp(netdev.name, conf->member[i].dev))
			netdev = query_netdev(fd, conf->member[i].dev);
		if (!netdev.ifindex)
			missing = missing ?: netdev.name;
		else if (netdev.mac != join->members[i].mac)
			mismatched = mismatched.ifindex ? mismatched : netdev;
		else if (!found.id)
			found = (struct ringnl_identity){ id, netdev.ifindex };
		else
			return ringnl_sprintf(
				"this host is both member %u and %u: choose with --id", found.id,
				id);
	}
	*self = found;
	if (found.id)
		return nullptr;
	self->may_appear = missing;
	return find_wrong_dev(fd, conf) ?: describe_mismatch(&mismatched, missing, join->id);
}

const char *ringnl_identity_find(const struct ringnl_conf *conf, struct ringnl_identity *self)
{
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	const char *error;

	*self = (struct ringnl_identity){};
	if (fd < 0)
		return ringnl_sprintf("cannot query the interfaces: %m");
	error = find_member(fd, conf, self);
	close(fd);
	return error;
}
