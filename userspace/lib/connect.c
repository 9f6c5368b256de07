// SPDX-License-Identifier: GPL-2.0-only
/* Opens the client's sockets and resolves the module's family, or diagnoses why it is absent. */
#include <stdio.h>
#include <unistd.h>

#include "request.h"

struct family {
	u16 id;
	u32 version;
	u32 event_group;
};

/* Calls bind() itself: nl_connect() has only 1,024 port ids per process, too few for some tests. */
static struct nl_sock *open_socket(int flags)
{
	int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC | flags, NETLINK_GENERIC);
	struct sockaddr_nl any_port = { .nl_family = AF_NETLINK };
	struct nl_sock *sock;
	int on = 1;

	if (fd < 0)
		return nullptr;
	sock = nl_socket_alloc();
	/* NETLINK_CAP_ACK keeps a rejected request, and so its keys, out of the error reply. */
	if (!sock || bind(fd, (struct sockaddr *)&any_port, sizeof(any_port)) ||
	    setsockopt(fd, SOL_NETLINK, NETLINK_EXT_ACK, &on, sizeof(on)) ||
	    setsockopt(fd, SOL_NETLINK, NETLINK_CAP_ACK, &on, sizeof(on)) ||
	    nl_socket_set_fd(sock, NETLINK_GENERIC, fd)) {
		nl_socket_free(sock);
		close(fd);
		return nullptr;
	}
	return sock;
}

static int fill_family(struct nl_msg *msg, const void *request)
{
	return nla_put_string(msg, CTRL_ATTR_FAMILY_NAME, RINGNL_GENL_NAME);
}

static u32 find_event_group(struct nlattr *groups)
{
	struct nlattr *group;
	int remaining;

	nla_for_each_nested(group, groups, remaining) {
		char name[GENL_NAMSIZ] = "";
		u32 id = 0;
		const struct ringnl_field fields[] = {
			RINGNL_FIELD(CTRL_ATTR_MCAST_GRP_NAME, name),
			RINGNL_FIELD(CTRL_ATTR_MCAST_GRP_ID, id),
		};

		if (!ringnl_parse_nest(group, fields, ARRAY_SIZE(fields)) &&
		    !strcmp(name, RINGNL_GENL_EVENTS))
			return id;
	}
	return 0;
}

static int parse_family(struct nlmsghdr *nlh, void *reply)
{
	struct family *family = reply;
	struct nlattr *groups = nullptr;
	const struct ringnl_field fields[] = {
		RINGNL_FIELD(CTRL_ATTR_FAMILY_ID, family->id),
		RINGNL_FIELD(CTRL_ATTR_VERSION, family->version),
		RINGNL_FIELD(CTRL_ATTR_MCAST_GROUPS, groups),
	};

	if (ringnl_parse_message(nlh, fields, ARRAY_SIZE(fields)) || !family->id || !groups)
		return -1;
	family->event_group = find_event_group(groups);
	return 0;
}

static bool file_contains(const char *path, const char *substring)
{
	FILE *file = fopen(path, "re");
	char line[80];
	bool is_found;

	if (!file)
		return false;
	is_found = fgets(line, sizeof(line), file) && strstr(line, substring);
	fclose(file);
	return is_found;
}

static bool is_module_signing_enforced(void)
{
	const char *lockdown = "/sys/kernel/security/lockdown";

	return file_contains(lockdown, "[integrity]") ||
	       file_contains(lockdown, "[confidentiality]") ||
	       file_contains("/sys/module/module/parameters/sig_enforce", "Y");
}

/* CTRL_CMD_GETFAMILY has already made the kernel try to autoload the module. */
static int fail_module_not_loaded(struct ringnl_client *client)
{
	if (is_module_signing_enforced())
		return ringnl_client_fail(
			client, -ENOPKG,
			"the ringnl module is not loaded, and this kernel takes only signed ones (Secure Boot): install it through DKMS, run 'mokutil --import /var/lib/dkms/mok.pub', and reboot");
	return ringnl_client_fail(
		client, -ENOPKG,
		"the ringnl module is not loaded: install it for this kernel (ringnl-dkms, with the kernel's headers), or load it with 'insmod ringnl.ko'");
}

static int resolve_family(struct ringnl_client *client)
{
	static const struct ringnl_transaction transaction = {
		.family = GENL_ID_CTRL,
		.cmd = CTRL_CMD_GETFAMILY,
		.fill = fill_family,
		.parse = parse_family,
		.reply_size = sizeof(struct family),
	};
	struct family family;
	int err = ringnl_transact(client, &transaction, &family);

	if (err == -ENOPKG || err == -ENOENT)
		return fail_module_not_loaded(client);
	if (err)
		return err;
	if (family.version != RINGNL_GENL_VERSION)
		return ringnl_client_fail(
			client, -EPROTO,
			"the loaded module speaks version %u of the interface, and this tool %u: install both from one release, then 'rmmod ringnl'",
			family.version, RINGNL_GENL_VERSION);
	client->family = family.id;
	client->event_group = family.event_group;
	return 0;
}

int ringnl_client_open(struct ringnl_client *client)
{
	int err;

	*client = (struct ringnl_client){ .request_socket = open_socket(0) };
	if (client->request_socket)
		client->event_socket = open_socket(SOCK_NONBLOCK);
	if (client->event_socket)
		err = resolve_family(client);
	else
		err = ringnl_client_fail(client, -EIO, "cannot open a netlink socket: %m");
	if (err)
		ringnl_client_close(client);
	return err;
}

void ringnl_client_close(struct ringnl_client *client)
{
	nl_socket_free(client->request_socket);
	nl_socket_free(client->event_socket);
	client->request_socket = nullptr;
	client->event_socket = nullptr;
}
