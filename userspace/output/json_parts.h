/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The members that several JSON documents share.
 */
#ifndef OUTPUT_JSON_PARTS_H
#define OUTPUT_JSON_PARTS_H

#include "model/origin.h"
#include "model/ranking.h"
#include "output/json.h"

/* "losses" and "blind_spots" */
void json_parts_losses(struct json_object *object,
		       const struct profile *profile);

/* "filters" */
void json_parts_filters(struct json_object *object,
			const struct profile *profile);

/* "recording", "total" and the losses. */
void json_parts_summary(struct json_object *object,
			const struct ranking *ranking,
			const struct origin *origin);

/* "identity", "allocators", "module", "owner" and "frames" */
void json_parts_stack(struct json_object *object, const struct stack *stack,
		      unsigned int allocators);

#endif /* OUTPUT_JSON_PARTS_H */
