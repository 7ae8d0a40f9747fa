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

/* What a ranking's row of some owner makes of its stacks' trends. */
struct trend trend_of_owner(const struct ranking *owners,
			    const struct row *row);

/* Put growing rows first, by their findings, and then order by growth. */
void trend_sort(struct ranking *ranking);

/* Whether any stack has a verdict. */
bool trend_is_judged(const struct profile *profile);

/* Bytes a run if it was measured by runs, and otherwise a minute. */
long long trend_rate(const struct trend *trend);

#endif /* MODEL_TREND_H */
