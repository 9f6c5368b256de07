/* SPDX-License-Identifier: GPL-2.0-only */
/* Internal to the library: request and reply transactions, and attribute encoding. */
#ifndef RINGNL_LIB_REQUEST_H
#define RINGNL_LIB_REQUEST_H

#include <netlink/genl/genl.h>

#include "client.h"

/* One request and its replies. @fill and @parse return 0, or a negative number on failure. */
struct ringnl_transaction {
	u16 family; /* 0 selects the module's family */
	u8 cmd;
	bool dump;
	const char *ring; /* this and the following members are optional */
	int (*fill)(struct nl_msg *msg, const void *request);
	const void *request;
	int (*parse)(struct nlmsghdr *nlh, void *reply); /* @reply is zeroed first */
	size_t reply_size;
};

/* Send a request, and store its single reply in @reply if the transaction has a parse(). */
int ringnl_transact(struct ringnl_client *client, const struct ringnl_transaction *transaction,
		    void *reply);

/*
 * Returns the number of replies. @reply_array is the address of a pointer, which receives an array
 * to free. Retries a dump that has NLM_F_DUMP_INTR; returns -EAGAIN if every attempt has it.
 */
int ringnl_transact_all(struct ringnl_client *client, const struct ringnl_transaction *transaction,
			void *reply_array);

/* Sets client->error, and returns @err. */
__attribute__((format(printf, 3, 4))) int ringnl_client_fail(struct ringnl_client *client, int err,
							     const char *format, ...);
int ringnl_fail_bad_reply(struct ringnl_client *client);
int ringnl_fail_module_removed(struct ringnl_client *client);

enum ringnl_field_type {
	RINGNL_FIELD_INTEGER, /* of the same size as its destination */
	RINGNL_FIELD_MAC,
	RINGNL_FIELD_STRING, /* into a char array, truncated to fit */
	RINGNL_FIELD_PRESENCE, /* set to true, whatever the payload */
	RINGNL_FIELD_RAW, /* a pointer to the attribute, for nests and arrays */
};

/* The destination of one attribute. It is left unchanged if the attribute is absent. */
struct ringnl_field {
	int attr_type;
	enum ringnl_field_type type;
	void *destination;
	size_t size;
};

/* clang-format off */
#define RINGNL_FIELD_TYPE_OF(type) _Generic((type) {}, \
	u16 : RINGNL_FIELD_INTEGER, u32 : RINGNL_FIELD_INTEGER, \
	s32 : RINGNL_FIELD_INTEGER, u64 : RINGNL_FIELD_INTEGER, \
	char * : RINGNL_FIELD_STRING, bool : RINGNL_FIELD_PRESENCE, \
	struct nlattr * : RINGNL_FIELD_RAW)
/* clang-format on */
#define RINGNL_FIELD(attr, to) { attr, RINGNL_FIELD_TYPE_OF(typeof(to)), &(to), sizeof(to) }
#define RINGNL_MAC_FIELD(attr, to) { attr, RINGNL_FIELD_MAC, &(to) }

/* Store the attributes in @fields. Return -1 if one is malformed, or if @nest is NULL. */
int ringnl_parse_message(struct nlmsghdr *nlh, const struct ringnl_field *fields, size_t count);
int ringnl_parse_nest(struct nlattr *nest, const struct ringnl_field *fields, size_t count);

/* These omit the attribute if its value is 0. */
int ringnl_put_u32(struct nl_msg *msg, int type, u32 value);
int ringnl_put_u64(struct nl_msg *msg, int type, u64 value);
int ringnl_put_flag(struct nl_msg *msg, int type, bool value);
int ringnl_put_mac(struct nl_msg *msg, int type, u64 mac);

/* Parsers shared by replies and events. */
int ringnl_parse_ring(struct nlmsghdr *nlh, void *state);
int ringnl_parse_outcome(struct nlmsghdr *nlh, void *outcome);

#endif
