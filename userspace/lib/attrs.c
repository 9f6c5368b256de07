// SPDX-License-Identifier: GPL-2.0-only
#include "request.h"

static int store_attr(struct nlattr *attr, const struct ringnl_field *field)
{
	const char *payload = nla_data(attr);
	size_t len = nla_len(attr);

	switch (field->type) {
	case RINGNL_FIELD_INTEGER:
		if (len < field->size)
			return -1;
		memcpy(field->destination, payload, field->size);
		break;
	case RINGNL_FIELD_MAC:
		if (len != ETH_ALEN)
			return -1;
		*(u64 *)field->destination = ringnl_mac_to_u64(payload);
		break;
	case RINGNL_FIELD_STRING:
		if (!len || payload[len - 1])
			return -1;
		nla_strlcpy(field->destination, attr, field->size);
		break;
	case RINGNL_FIELD_PRESENCE:
		*(bool *)field->destination = true;
		break;
	case RINGNL_FIELD_RAW:
		*(struct nlattr **)field->destination = attr;
		break;
	}
	return 0;
}

static int parse_attrs(struct nlattr *first, int len, const struct ringnl_field *fields,
		       size_t count)
{
	struct nlattr *attr;
	int remaining;

	nla_for_each_attr(attr, first, len, remaining) {
		for (size_t i = 0; i < count; i++) {
			if (nla_type(attr) == fields[i].attr_type && store_attr(attr, &fields[i]))
				return -1;
		}
	}
	return 0;
}

int ringnl_parse_message(struct nlmsghdr *nlh, const struct ringnl_field *fields, size_t count)
{
	return parse_attrs(nlmsg_attrdata(nlh, GENL_HDRLEN), nlmsg_attrlen(nlh, GENL_HDRLEN),
			   fields, count);
}

int ringnl_parse_nest(struct nlattr *nest, const struct ringnl_field *fields, size_t count)
{
	return nest ? parse_attrs(nla_data(nest), nla_len(nest), fields, count) : -1;
}

int ringnl_put_u32(struct nl_msg *msg, int type, u32 value)
{
	return value ? nla_put_u32(msg, type, value) : 0;
}

int ringnl_put_u64(struct nl_msg *msg, int type, u64 value)
{
	return value ? nla_put_u64(msg, type, value) : 0;
}

int ringnl_put_flag(struct nl_msg *msg, int type, bool value)
{
	return value ? nla_put_flag(msg, type) : 0;
}

int ringnl_put_mac(struct nl_msg *msg, int type, u64 mac)
{
	u64 octets = htobe64(mac << 16);

	return mac ? nla_put(msg, type, ETH_ALEN, &octets) : 0;
}
