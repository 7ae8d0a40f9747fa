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

/* What a scan found, if there was one. The @stack may be NULL. */
void json_parts_proof(struct json_object *object, const struct profile *profile,
		      const struct counts *counts, const struct stack *stack);

/* Of a heap: "peak_bytes" and "temporaries", where they are known. */
void json_parts_habits(struct json_object *object,
		       const struct profile *profile,
		       const struct counts *counts);

/* What is known of the command and its host, into "recording". */
void json_parts_context(struct json_object *run, const struct profile *profile,
			const struct origin *origin);

void json_parts_trend(struct json_object *object, const struct trend *trend);

/* An element for each line that is not empty. @text may be NULL. */
void json_parts_lines(struct json_object *array, const char *text);

#endif /* OUTPUT_JSON_PARTS_H */
