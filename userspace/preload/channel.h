/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The preloaded library's way to the module. Nothing in this library takes a lock,
 * so any thread or signal handler may be in it at a fork or a longjmp.
 */
#ifndef PRELOAD_CHANNEL_H
#define PRELOAD_CHANNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <memalloc/preload.h>

#define EXPORTED __attribute__((visibility("default")))

EXPORTED void memalloc_heap_ask(struct memalloc_question *question);

/* Fixed once the channel is open. The seed is new in each process. */
extern uint32_t channel_sample_bytes, channel_seed;

/* True if the answer is yes. */
bool channel_ask(struct memalloc_question *question);

/* Whether a reader is there, and system calls are safe. */
bool channel_has_leave(void);

/* Once in each program. Unless it is called, the channel is never open. */
void channel_open(void);

/* In a forked child, this opens it anew. It closes for good when the reader ends. */
bool channel_is_open(void);

uint64_t channel_head(void);
uint64_t channel_generation(void);
void channel_send(uint64_t address, uint64_t detail);

#endif /* PRELOAD_CHANNEL_H */
