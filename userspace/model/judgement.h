/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What is made of a watch: a verdict on each series, and a status for the whole. Every
 * command's verdicts come from here. docs/verdicts.md explains the rules.
 */
#ifndef MODEL_JUDGEMENT_H
#define MODEL_JUDGEMENT_H

#include "base/status.h"
#include "model/ranking.h"
#include "model/growth.h"
#include "model/watch.h"

/* With less than this, a watch shows no trend. */
#define JUDGEMENT_SHORTEST_MS 750
/* The longest that a command waits for evidence, unless it is told otherwise. */
#define JUDGEMENT_PATIENCE_MS 300000ULL
/* Two can be two unrelated things. */
#define JUDGEMENT_EVENTS_MIN 3
/* Of so many at even times, three are overdue unless objects live for a quarter of the watch. */
#define JUDGEMENT_SURE_EVENTS 5
/* Samples come at random, so it takes the bytes of so many to be sure of an event. */
#define JUDGEMENT_SAMPLES_FOR_EVENT 4

struct stack_verdict {
	const struct stack_series *series;
	/* Of the records that have outlived their usual lifetime, or of bytes. */
	struct growth_stats growth;
	/* How many objects, or pages, each unit of those gains stands for. */
	double scale;
	/* That lifetime, in steps. */
	unsigned int lifetime;
	/* High is a leak, and low is undecided. */
	enum confidence confidence;
	/* It grows, but its own objects have shown that to be harmless. */
	bool is_cleared;
	/* It would be growing, if all its frees could be seen. */
	bool is_unproven;
	/* Its objects do get freed, but each is larger, or more are waiting. */
	bool is_resized, is_queue;
	/* A running program may have it, and let go of it yet. */
	bool is_held;
	/* What would decide it, beside more events: reclaim, or so long a watch. */
	bool needs_reclaim;
	uint64_t needs_ms;
	/* As in struct trend. */
	const char *reason;
	uint32_t finding;
	bool leads;
};

struct judgement {
	const struct watch *watch;
	/* One for each series that holds memory; those of findings first, in order. */
	struct stack_verdict *verdicts;
	size_t count;
	/* How many events make a leak, among so many stacks; and a doubt. */
	unsigned int events_for_leak, events_for_doubt;
	/* The findings of high and of low confidence. */
	size_t leaks, doubts;
	/* The first undecided series that time may decide; or NULL. */
	const struct stack_verdict *awaited;
	/* The longest watch that a series needs for a known timer; or 0. */
	uint64_t timer_ms;
	size_t unproven;
	/* The series that could hide a slow leak among objects that stay for long. */
	size_t opaque;
	/* Some series is suspect, or was cleared while it grew. */
	bool needs_scan;
	/* Some series still gains, with too few events to be suspect. */
	bool is_faint;
	bool is_too_short;
	/* A bit for each enum balance_id that grows with no stack to show for it. */
	unsigned int unexplained;
	enum status status;
};

#define for_each_verdict(item, judgement)                        \
	for (struct stack_verdict *item = (judgement)->verdicts; \
	     item != (judgement)->verdicts + (judgement)->count; item++)

struct rule {
	const char *name;
	void (*apply)(struct judgement *judgement);
};

/* In the order in which they apply. It ends with an empty one. */
extern const struct rule judgement_rules[];

/* It is good until the watch changes. It frees what it held before. */
void judgement_make(struct judgement *judgement, const struct watch *watch,
		    const struct rule *rules);
void judgement_free(struct judgement *judgement);

/* Rank the watch's latest reading BY_IDENTITY, and give the stacks their trends. */
void judgement_rank(const struct judgement *judgement, struct ranking *ranking,
		    const struct profile *profile);

/*
 * For a row BY_SERIES of a plain recording, which has only its bytes at up to
 * WATCH_STEPS even times. A cache that grows gets no verdict, as nothing can test it.
 */
enum verdict judgement_of_totals(const struct row *row, const uint64_t *bytes,
				 size_t count);

/* How long a watch should be to settle the first doubt. */
uint64_t judgement_needed_ms(const struct judgement *judgement);

/* The rules that find growth. */
void suspects_learn_lifetimes(struct judgement *judgement);
void suspects_by_survivors(struct judgement *judgement);
void suspects_by_remains(struct judgement *judgement);
void suspects_by_total(struct judgement *judgement);
void suspects_by_last_losses(struct judgement *judgement);
void suspects_by_kind(struct judgement *judgement);

/* Those that clear it, or leave it undecided. */
void doubts_clear_by_scan(struct judgement *judgement);
void turnover_weigh(struct judgement *judgement);
void doubts_await_reclaim(struct judgement *judgement);
void doubts_await_timers(struct judgement *judgement);
void doubts_await_holders(struct judgement *judgement);
void doubts_spread(struct judgement *judgement);

/* Why a scan has shown that the objects of @series are no leak; or NULL. */
const char *doubts_why_scan_clears(const struct stack_series *series,
				   bool may_be_replaced);

void findings_group(struct judgement *judgement);

/*
 * The first frame of @a, from its owner on, of a function that also calls the way of
 * @b to the allocator; or -1.
 */
int findings_shared_caller(const struct stack *a, const struct stack *b);

#endif /* MODEL_JUDGEMENT_H */
