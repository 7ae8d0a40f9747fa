/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The trends of a ranking's rows.
 */
#ifndef MODEL_TREND_H
#define MODEL_TREND_H

#include "model/ranking.h"

/* Give every stack of a row this trend. */
void trend_assign(const struct ranking *ranking, const struct row *row,
		  const struct trend *trend);

/* A stack's one verdict: what a scan has proved, or else what its growth showed. */
enum verdict trend_verdict(const struct row *row);

/* Put lost and then growing rows first, by their findings, and then order by growth. */
void trend_sort(struct ranking *ranking);

/* Rank the stacks as a report shows them. ORDER_SIZE lets the likeliest leak lead. */
void trend_rank(struct ranking *ranking, const struct profile *profile,
		enum order order);

/* Whether any stack has a verdict. */
bool trend_is_judged(const struct profile *profile);

/* Bytes a run if it was measured by runs, and otherwise a minute. */
long long trend_rate(const struct trend *trend);

/* How many of the first @most rows are of findings, which rank first. */
size_t trend_count_suspects(const struct ranking *ranking, size_t most);

#endif /* MODEL_TREND_H */
