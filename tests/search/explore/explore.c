// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: explore [DEPTH]
 *
 * The exhaustive search of the lease. Tries every sequence of up to DEPTH transitions from each of
 * several initial states, and checks after each transition that at most one member holds the lease
 * and that tokens increase. Prints TAP.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "model.h"

#define DEFAULT_DEPTH 5
#define MAX_DEPTH 12
#define DEPTH_MASK 0xfULL
#define MEMBER_A 0
#define MEMBER_B 1
#define MEMBER_C 2

struct initial_state {
	const char *name;
	void (*setup)(void);
	struct clock_model clock_model;
	u32 extra_depth; /* compensates for the transitions needed to get a first holder */
};

/*
 * A hash table. A slot holds a state's hash, and in DEPTH_MASK the greatest depth searched from it.
 */
static struct {
	u64 *slots;
	u64 size;
	u64 state_count;
} visited;

static struct transition path[DEPTH_MASK];
static u32 max_holder_changes;

static u64 *find_slot(u64 hash)
{
	u64 i = hash / (DEPTH_MASK + 1);

	while (visited.slots[i & (visited.size - 1)] &&
	       (visited.slots[i & (visited.size - 1)] ^ hash) & ~DEPTH_MASK)
		i++;
	return &visited.slots[i & (visited.size - 1)];
}

static void grow_table(void)
{
	u64 *old = visited.slots, old_size = visited.size;

	visited.size = old_size ? 2 * old_size : 1 << 16;
	visited.slots = calloc(visited.size, sizeof(*visited.slots));
	if (!visited.slots)
		err(1, "no memory for more than %llu states", visited.state_count);
	for (u64 i = 0; i < old_size; i++)
		if (old[i])
			*find_slot(old[i]) = old[i];
	free(old);
}

/* Returns false if the current state has already been searched to @remaining_depth. */
static bool mark_visited(u32 remaining_depth)
{
	u64 hash = model_get_hash() & ~DEPTH_MASK;
	u64 *slot;

	if (visited.state_count >= visited.size / 4 * 3)
		grow_table();
	slot = find_slot(hash);
	if (*slot && (*slot & DEPTH_MASK) >= remaining_depth)
		return false;
	visited.state_count += !*slot;
	*slot = hash | remaining_depth;
	return true;
}

/* Returns the length of a path that violates an invariant, or 0. */
static u32 search_from(u32 path_length, u32 depth)
{
	struct snapshot before;

	if (model.violation)
		return path_length;
	max_holder_changes = ringnl_max(max_holder_changes, model.holder_change_count);
	if (!mark_visited(depth - path_length) || path_length == depth)
		return 0;
	model_save(&before);
	for (enum transition_kind kind = TRANSITION_TIMER; kind <= TRANSITION_EXCHANGE; kind++) {
		u32 target_count = kind < TRANSITION_DELIVER ? MEMBER_COUNT :
							       before.model.frame_count;

		for (u32 target = 0; target < target_count; target++) {
			u32 length;

			path[path_length] = (struct transition){ kind, target };
			if (!model_apply_transition(path[path_length]))
				continue;
			length = search_from(path_length + 1, depth);
			if (length)
				return length;
			model_restore(&before);
		}
	}
	return 0;
}

static void apply_transition(enum transition_kind kind, u32 target)
{
	if (!model_apply_transition((struct transition){ kind, target }) || model.violation)
		errx(1, "cannot set up the initial state: %s",
		     model.violation ?: "a transition is not enabled");
}

static void exchange_frames(u32 from, u32 to)
{
	apply_transition(TRANSITION_EXCHANGE, model_find_last_frame(from, to));
}

/* Every member replies to the pre-vote of @candidate, which then sends its claim. */
static void win_pre_vote(u32 candidate)
{
	apply_transition(TRANSITION_TIMER, candidate);
	exchange_frames(candidate, (candidate + 1) % MEMBER_COUNT);
	exchange_frames(candidate, (candidate + 2) % MEMBER_COUNT);
}

static void setup_no_holder(void)
{
}

/* C and B are both about to claim. */
static void setup_two_candidates(void)
{
	apply_transition(TRANSITION_TIMER, MEMBER_B);
	exchange_frames(MEMBER_B, MEMBER_A);
	apply_transition(TRANSITION_TIMER, MEMBER_C);
	exchange_frames(MEMBER_C, MEMBER_A);
}

/* C holds the lease with A's vote. B has received none of C's frames. */
static void setup_holder(void)
{
	win_pre_vote(MEMBER_C);
	exchange_frames(MEMBER_C, MEMBER_A);
}

/* All members know that C holds the lease, and B knows that it is the successor. */
static void setup_holder_with_successor(void)
{
	setup_holder();
	exchange_frames(MEMBER_C, MEMBER_A);
	exchange_frames(MEMBER_C, MEMBER_B);
}

/* C holds the lease again, with frames of its first leadership in flight. B sends a pre-vote. */
static void setup_second_leadership(void)
{
	setup_holder();
	apply_transition(TRANSITION_RELEASE, MEMBER_C);
	while (!model_has_open_ballot(MEMBER_C))
		apply_transition(TRANSITION_TIMER, MEMBER_C);
	exchange_frames(MEMBER_C, MEMBER_A);
	exchange_frames(MEMBER_C, MEMBER_B);
	exchange_frames(MEMBER_C, MEMBER_A);
	apply_transition(TRANSITION_TIMER, MEMBER_B);
}

/* The worst case for the clocks is a slow holder among fast voters. */
static const struct initial_state initial_states[] = {
	{ "no holder", setup_no_holder, { { 100, 100, 100 }, true }, 3 },
	{ "two candidates", setup_two_candidates, { { 110, 90, 90 }, true }, 1 },
	{ "two candidates, with restarts", setup_two_candidates, { { 110, 90, 90 }, false }, 1 },
	{ "a holder that is unknown to one member", setup_holder, { { 110, 110, 90 }, true } },
	{ "the same, with restarts", setup_holder, { { 110, 110, 90 }, false } },
	{ "a holder with a successor", setup_holder_with_successor, { { 110, 110, 90 }, false } },
	{ "the same, with the clocks reversed",
	  setup_holder_with_successor,
	  { { 90, 90, 110 }, true } },
	{ "a second leadership", setup_second_leadership, { { 110, 110, 90 }, true } },
};

static bool explore_from(const struct initial_state *initial_state, u32 depth)
{
	const char *error;
	u32 length;

	depth += initial_state->extra_depth;
	model_init(&initial_state->clock_model);
	initial_state->setup();
	max_holder_changes = 0;
	length = search_from(0, depth);
	error = model.violation;
	if (!error && !max_holder_changes)
		error = "DEPTH is too small: the holder never changes";
	printf("%sok %td - %s: %llu states to depth %u, up to %u changes of holder\n",
	       error ? "not " : "", initial_state - initial_states + 1, initial_state->name,
	       visited.state_count, depth, max_holder_changes);
	if (error)
		printf("# %s\n", error);
	for (u32 i = 0; i < length; i++)
		model_print_transition(path[i]);
	fflush(stdout);
	free(visited.slots);
	memset(&visited, 0, sizeof(visited));
	return !error;
}

int main(int argc, char **argv)
{
	unsigned long depth = DEFAULT_DEPTH;
	char *end = "";
	bool passed = true;

	if (argc > 1)
		depth = strtoul(argv[1], &end, 10);
	if (argc > 2 || *end || depth < 1 || depth > MAX_DEPTH)
		errx(2, "usage: explore [DEPTH], with a depth of 1 to %d", MAX_DEPTH);
	printf("1..%zu\n", ARRAY_SIZE(initial_states));
	for (size_t i = 0; i < ARRAY_SIZE(initial_states); i++)
		passed &= explore_from(&initial_states[i], depth);
	return !passed;
}
