/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Judges a file by its first bytes, so that a refusal need not wait for the rest.
 */
#ifndef STORE_HEADER_H
#define STORE_HEADER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool header_is_sqlite(const unsigned char *header, size_t length);

/* Refuse all but a recording that this version reads, and give its size. */
int header_check(const char *name, const unsigned char *header, size_t length,
		 uint64_t *bytes);

/* "xz", "zip" and the like, or NULL. */
const char *header_other_packer(const unsigned char *header, size_t length);

#endif /* STORE_HEADER_H */
