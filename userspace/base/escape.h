/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Escapes untrusted names, so that they cannot control a terminal or forge a line of a
 * report.
 */
#ifndef BASE_ESCAPE_H
#define BASE_ESCAPE_H

#include <stdio.h>

/*
 * Print text, with \xNN for each backslash, control character and byte that is
 * not part of valid UTF-8. Returns the number of characters printed.
 */
int escape_print(FILE *out, const char *text);

#endif /* BASE_ESCAPE_H */
