/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * --refs: after the verdicts, watches the counts of the leaking stacks' objects, and
 * names the get that has no put. docs/references.md explains how.
 */
#ifndef RUN_REFERENCES_H
#define RUN_REFERENCES_H

#include "refs/tracer.h"
#include "run/scanner.h"

/* All zeroes until it begins. */
struct references {
	struct run *run;
	struct scanner *scanner;
	const struct ranking *ranking;
	struct tracer tracer;
	/* Why nothing can be watched; or NULL. */
	const char *refusal;
	/* While this is set, the caller must keep the leak going. */
	bool is_watching;
	uint64_t end_ms;
};

/*
 * Start watching, if --refs was given and a stack is suspect. An object counts as
 * leaked once its count has not changed for @busy_ms, or its stack's usual lifetime if
 * that is longer.
 */
void references_begin(struct references *references, struct scanner *scanner,
		      const struct ranking *ranking, uint64_t busy_ms);

/* As run_wait(). With WAIT_FOREVER and no process to wait for, it ends with the watching. */
enum wake references_wait(struct references *references, struct run *run,
			  uint64_t deadline_ms);

/* Put the answers into the stacks' trends. */
void references_end(struct references *references);

#endif /* RUN_REFERENCES_H */
