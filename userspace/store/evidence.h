/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A watch as tagged text, from which its verdicts can be worked out again.
 */
#ifndef STORE_EVIDENCE_H
#define STORE_EVIDENCE_H

#include "model/watch.h"

/* The name of its attachment in a recording. */
#define EVIDENCE_NAME "evidence"

struct evidence_field {
	const char *key;
	/* In struct circumstances. */
	size_t offset;
};

/* Those of the first record. It ends with an empty one. */
extern const struct evidence_field evidence_fields[];

/* The caller frees it. */
char *evidence_text(const struct watch *watch);

#endif /* STORE_EVIDENCE_H */
