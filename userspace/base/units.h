/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Numbers, sizes and times, to and from text, and the clock.
 */
#ifndef BASE_UNITS_H
#define BASE_UNITS_H

#include <stdbool.h>
#include <stdint.h>

#define KIB 1024ULL
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)
#define MS_PER_SECOND 1000ULL
#define NS_PER_MS 1000000UL
#define NS_PER_SECOND 1000000000UL

/* Returned by value, so that a call can stand in printf's arguments. */
struct unit_text {
	char text[32];
};

/* Each takes the whole text, refuses a sign or an overflow, and logs nothing. */
bool units_parse_number(const char *text, uint64_t *number);
/* 4096, 4K, 4k, 4KB, 4KiB, 2M, 1G, 1T */
bool units_parse_size(const char *text, uint64_t *bytes);
/* 500ms, 30s, 5m, 2h, 1d; a bare number counts in bare_unit_ms. */
bool units_parse_time(const char *text, uint64_t bare_unit_ms, uint64_t *ms);

/* As sprintf() would, but several times faster. Returns the end, without a zero. */
char *units_put_number(char *to, uint64_t number);

/* "512 B", "3.9 MiB" */
struct unit_text units_size(uint64_t bytes);
/* "+3.9 MiB", "-512 B" */
struct unit_text units_change(int64_t bytes);
/* "250 ms", "12.5 s", "3.0 min", "2.1 h" */
struct unit_text units_time(uint64_t ms);
/* "256B-512B", "64KB-128KB" */
struct unit_text units_size_class(unsigned int size_class);

uint64_t units_monotonic_ms(void);
uint64_t units_wall_clock_ms(void);

#endif /* BASE_UNITS_H */
