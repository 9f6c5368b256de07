// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "interfaces.h"

static const char *locate_interface(int socket_fd, const char *ifname, u32 *ifindex)
{
	struct ifreq request = {};

	strcpy(request.ifr_name, ifname);
	*ifindex = if_nametoindex(ifname);
	if (!*ifindex || ioctl(socket_fd, SIOCGIFFLAGS, &request))
		return ringnl_sprintf("there is no interface %s", ifname);
	if (!(request.ifr_flags & IFF_RUNNING))
		return ringnl_sprintf("%s is down, or has no carrier", ifname);
	return nullptr;
}

const char *ringnl_locate_addresses(int socket_fd, const struct ringnl_run_settings *settings,
				    u32 ring_ifindex, struct ringnl_addresses *addresses)
{
	const char *error = nullptr;

	addresses->count = 0;
	for (const struct ringnl_vip *vip = settings->vips;
	     vip < settings->vips + settings->vip_count; vip++) {
		struct ringnl_address address = vip->address;

		address.ifindex = ring_ifindex;
		if (*vip->ifname)
			error = locate_interface(socket_fd, vip->ifname, &address.ifindex) ?: error;
		if (address.ifindex || !ringnl_is_link_local(&address))
			addresses->address[addresses->count++] = address;
	}
	return error;
}

/* An interface whose MTU is too small for IPv6 has no such file. */
static bool is_ipv6_disabled(const char *ifname)
{
	int fd = open(ringnl_sprintf("/proc/sys/net/ipv6/conf/%s/disable_ipv6", ifname),
		      O_RDONLY | O_CLOEXEC);
	bool is_disabled;
	char value;

	if (fd < 0)
		return errno == ENOENT && !access("/proc/sys/net/ipv6/conf", F_OK);
	is_disabled = read(fd, &value, 1) == 1 && value != '0';
	close(fd);
	return is_disabled;
}

const char *ringnl_check_ipv6(const struct ringnl_addresses *addresses)
{
	u32 checked_ifindex = 0;

	for (u32 i = 0; i < addresses->count; i++) {
		const struct ringnl_address *address = &addresses->address[i];
		char ifname[IF_NAMESIZE];

		if (address->family != AF_INET6 || address->ifindex == checked_ifindex)
			continue;
		checked_ifindex = address->ifindex;
		if (if_indextoname(address->ifindex, ifname) && is_ipv6_disabled(ifname))
			return ringnl_sprintf("cannot add %s: IPv6 is disabled on %s",
					      ringnl_format_address(address), ifname);
	}
	return nullptr;
}
