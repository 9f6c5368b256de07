/* SPDX-License-Identifier: GPL-2.0-only */
/* `ringnl run --config`, with and without --dry-run. Both functions return the exit status. */
#ifndef RINGNL_DAEMON_SERVICE_H
#define RINGNL_DAEMON_SERVICE_H

#include "config/conf.h"

int ringnl_service_run(struct ringnl_client *client, const struct ringnl_conf_source *source);
int ringnl_service_dry_run(const struct ringnl_conf_source *source);

#endif
