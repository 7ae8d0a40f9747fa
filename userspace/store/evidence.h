/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A watch as tagged text, from which its verdicts can be worked out again.
 */
#ifndef STORE_EVIDENCE_H
#define STORE_EVIDENCE_H

#include "base/columns.h"
#include "model/watch.h"

/* The name of its attachment in a recording. */
#define EVIDENCE_NAME "evidence"

/* Those of the first record. */
extern const struct column evidence_fields[];

/* The caller frees it. */
char *evidence_text(const struct watch *watch);

#endif /* STORE_EVIDENCE_H */
