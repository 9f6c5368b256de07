/* SPDX-License-Identifier: GPL-2.0-only */
/* On the caller: checks each traversal when it returns, and starts the next. */
#ifndef RINGNL_CORE_ELECT_CALL_TRAVERSAL_H
#define RINGNL_CORE_ELECT_CALL_TRAVERSAL_H

#include "attempt.h"

void ringnl_call_complete_traversal(struct ringnl_attempt *attempt,
				    const struct ringnl_frame *frame);
void ringnl_call_send_termination(struct ringnl_attempt *attempt);

#endif
