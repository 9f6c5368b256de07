/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads and creates key files. Functions return NULL, or an error message that contains no key. */
#ifndef RINGNL_CONFIG_KEYFILE_H
#define RINGNL_CONFIG_KEYFILE_H

#include "lib/client.h"

/* The caller wipes @keys after use. */
const char *ringnl_keyfile_read(const char *path, struct ringnl_keys *keys);
const char *ringnl_keyfile_create(const char *path);

#endif
