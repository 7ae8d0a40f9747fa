/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The heap of a process and of its descendants, as a source of profiles.
 */
#ifndef HEAP_SOURCE_H
#define HEAP_SOURCE_H

#include "model/source.h"

/* A workload must still be held. Fails if there is nothing to track. */
struct source *heap_source_open(const struct tracking *tracking);

#endif /* HEAP_SOURCE_H */
