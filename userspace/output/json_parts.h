/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The members that several JSON documents share.
 */
#ifndef OUTPUT_JSON_PARTS_H
#define OUTPUT_JSON_PARTS_H

#include "model/origin.h"
#include "model/ranking.h"
#include "output/json.h"

/* The row's fields that are known. Unless @is_flat, a trend's go under "trend". */
struct json_object *json_parts_fields(const struct profile *profile,
				      const struct row *row, bool is_flat);

/* "losses", "blind_spots" and "scan" */
void json_parts_losses(struct json_object *object,
		       const struct profile *profile);

/* The value of "recording". */
struct json_object *json_parts_run(const struct profile *profile,
				   const struct origin *origin);

/* "recording", "total", "heap" and the losses. */
void json_parts_summary(struct json_object *object,
			const struct ranking *ranking,
			const struct origin *origin);

/* The names whose bits are set. */
struct json_object *json_parts_names(const char *const *names,
				     unsigned int bits);

/* "interrupt" and "truncated". Returns "frames", which is yet to be filled. */
struct json_object *json_parts_calls(struct json_object *object,
				     const struct stack *stack);

/* Those, with "identity", "allocators", "module" and "owner". @stream may be NULL. */
void json_parts_stack(struct json_stream *stream, struct json_object *object,
		      const struct stack *stack, unsigned int allocators);

/* "incidents" and "host_memory", if the service has recorded them. */
void json_parts_host(struct json_object *object, const struct profile *profile);

#endif /* OUTPUT_JSON_PARTS_H */
