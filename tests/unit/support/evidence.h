/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads back what evidence_text() wrote.
 */
#ifndef SUPPORT_EVIDENCE_H
#define SUPPORT_EVIDENCE_H

#include "model/watch.h"

/* Sets the watch up. Its stacks are added to the profile. */
int evidence_parse(const char *text, struct watch *watch,
		   struct profile *profile);

#endif /* SUPPORT_EVIDENCE_H */
