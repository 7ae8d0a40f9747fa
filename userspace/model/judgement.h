/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What is made of a watch: an opinion of each life, and a status for the whole.
 * docs/accuracy.md explains the rules, and gives their measured error rates.
 */
#ifndef MODEL_JUDGEMENT_H
#define MODEL_JUDGEMENT_H

#include "base/status.h"
#include "model/ranking.h"
#include "model/signs.h"
#include "model/watch.h"

/* Churn has freed at least this much of what it allocated. */
#define JUDGEMENT_CHURN_SHARE 0.5

/* With less than this, a watch shows no trend. */
#define JUDGEMENT_SHORTEST_MS 750

struct opinion {
	const struct life *life;
	/* Of the records that have outlived their usual lifetime, or of bytes. */
	struct signs signs;
	/* How many objects, or pages, each unit of those gains stands for. */
	double scale;
	/* That lifetime, in steps. */
	unsigned int lifetime;
	enum confidence confidence;
	/* Reclaim or a timer will free it. */
	bool is_cache;
	/* It would be growing, if all its frees could be seen. */
	bool is_unproven;
	/* Dropping the caches would settle it. */
	bool needs_reclaim;
	/* Its objects do get freed, but each is larger, or more are waiting. */
	bool is_resized, is_queue;
	/* A running program may have it, and let go of it yet. */
	bool is_held;
	/* Once holders are traced: its only one, interned, or that it has several. */
	const char *holder;
	bool is_shared;
	/* As in struct trend. */
	const char *reason;
	uint32_t finding;
	bool leads;
};

struct judgement {
	const struct watch *watch;
	/* One for each life that holds memory; those of findings first, in order. */
	struct opinion *opinions;
	size_t count;
	/* How many events make a leak, and a doubt, among so many stacks. */
	unsigned int events_for_leak, events_for_doubt;
	/* The findings of high and of low confidence. */
	size_t leaks, doubts;
	size_t unproven;
	bool is_too_short;
	/* A bit for each enum balance_id that grows with no stack to show for it. */
	unsigned int unexplained;
	enum status status;
};

/* It is good until the watch changes. */
void judgement_make(struct judgement *judgement, const struct watch *watch);
void judgement_free(struct judgement *judgement);

/* Give the stacks of a ranking BY_IDENTITY their trends. */
void judgement_assign(const struct judgement *judgement,
		      const struct ranking *ranking);

/* Once those stacks have their holders: group the findings anew, never across two. */
void judgement_split_by_holder(struct judgement *judgement,
			       const struct ranking *ranking);

/* How long a watch should be to settle the first doubt. */
uint64_t judgement_needed_ms(const struct judgement *judgement);

/* The parts of judgement_make(), in their order. */
void suspects_find(struct judgement *judgement);
void turnover_dismiss(struct judgement *judgement);
void findings_group(struct judgement *judgement);

/* Whether some function calls both stacks' ways to the allocator. */
bool findings_share_a_caller(const struct stack *a, const struct stack *b);

#endif /* MODEL_JUDGEMENT_H */
