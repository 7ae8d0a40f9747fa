/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Decodes x86-64 with Capstone. Linking it would add its 77,000 relocations to
 * the start of every command, so it is loaded when it is needed.
 */
#ifndef SYMBOLS_CAPSTONE_H
#define SYMBOLS_CAPSTONE_H

#include <capstone/capstone.h>

/* NULL if all is well, or why nothing can be decoded. */
const char *capstone_prepare(void);

/* The first instruction of the code, which lasts until the next call; or NULL. */
const cs_insn *capstone_decode(const uint8_t *code, size_t size,
			       uint64_t address);

#endif /* SYMBOLS_CAPSTONE_H */
