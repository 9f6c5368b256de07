/* SPDX-License-Identifier: GPL-2.0-only */
/* The benchmark program. Each measurement prints lines of "NAME VALUE", which table.awk reads. */
#ifndef RINGNL_BENCH_H
#define RINGNL_BENCH_H

#include "../lib/harness.h"

#define SECONDS(count) (NSEC_PER_SEC * (u64)(count))
#define SETTLE_NS MS(1500) /* longer than any delayed ACK or link timer */
#define FAILED (-1) /* the cost that is reported for a failed operation */
#define PROBE_FILE(name) "/sys/kernel/debug/probe/" name

/* metrics.c */

FORMAT(2, 3) void print_metric(double value, const char *name_format, ...);
double compute_median(double *values, u32 count); /* sorts @values */
u32 parse_count(const char *text);

/* Runs a shell command, and returns the number that it prints. */
FORMAT(1, 2) double read_shell_number(const char *format, ...);

/* Returns the total time for which the guest's CPU has not been idle. */
u64 get_busy_ns(void);

/* Returns the increase of get_busy_ns() during a sleep of @duration_ns, as a median of 3. */
double measure_idle_busy_ns(u64 duration_ns);

/* elections.c */

/* Creates a ring and runs one election. The ids are a fixed permutation of 1 to @node_count. */
struct lan *create_warm_ring(u32 node_count, enum shape shape);
void join_more_rings(struct lan *lan, u32 member_count, u32 ring_count); /* on node 0 */
double count_hops(const struct ringnl_outcome *outcome); /* messages plus five traversals */

/* The measurements. The table in main.c lists their arguments. */

void measure_relays(char **args);
void measure_hop(char **args);
void measure_rounds(char **args);
void measure_scale(char **args);
void measure_failover(char **args);
void measure_starved(char **args);
void measure_idle(char **args);
void measure_fence(char **args);
void measure_command(char **args);
void measure_command_scaling(char **args);

#endif
