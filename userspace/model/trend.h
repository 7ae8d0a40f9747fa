/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tells a leak from a cache and from churn, by how a stack's memory changed.
 */
#ifndef MODEL_TREND_H
#define MODEL_TREND_H

#include "model/ranking.h"

#define TREND_POINTS_MAX 32
/* With fewer readings than this, nothing can be called growing. */
#define TREND_POINTS_MIN 4

struct evidence {
	/* Outstanding bytes at even steps over duration_ms; at least one. */
	const uint64_t *bytes;
	size_t count;
	uint64_t duration_ms;
	/* What was left settle_ms after that; or else the last reading. */
	struct counts settled;
	uint64_t settle_ms;
	bool has_ages;
	/* A bit for each enum memory_class of the stack. */
	unsigned int classes;
};

struct trend trend_judge(const struct evidence *evidence);

/* Each stack's readings, in fixed memory however long the watch lasts. */
struct trend_log {
	struct map by_identity;
	uint64_t (*bytes)[TREND_POINTS_MAX];
	size_t stack_count;
	size_t point_count;
	/* Set the first step; it doubles whenever the log is full. */
	uint64_t step_ms;
};

/* When the next reading is due, from the time of the first. */
uint64_t trend_log_due_ms(const struct trend_log *log);

/* The rankings here are BY_IDENTITY. */
void trend_log_add(struct trend_log *log, const struct ranking *ranking);

/* Give each row's stacks their trend, taking the ranking as settled. */
void trend_log_judge(const struct trend_log *log, const struct ranking *ranking,
		     uint64_t duration_ms, uint64_t settle_ms);

void trend_log_free(struct trend_log *log);

/* Give every stack of a row this trend. */
void trend_assign(const struct ranking *ranking, const struct row *row,
		  const struct trend *trend);

/*
 * Take the verdict from each growing row that has only these allocators, a bit
 * for each, since their frees are not all seen. Returns how many rows that was.
 */
size_t trend_withdraw(const struct ranking *ranking, unsigned int allocators);

/* Put growing rows first, and then order by growth. */
void trend_sort(struct ranking *ranking);

#endif /* MODEL_TREND_H */
