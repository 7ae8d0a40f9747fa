// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Escapes untrusted names, so that they cannot control a terminal or forge a line of a
 * report.
 */
#include "base/escape.h"

#include <stdint.h>

/* The length of the printable character at text, or 0 if there is none. */
static int printable_length(const unsigned char *text)
{
	/* By length: a lower code is an overlong encoding or, in two bytes, a C1 control. */
	static const uint32_t lowest[] = { 0, 0, 0xa0, 0x800, 0x10000 };
	uint32_t code;
	int length;

	if (*text < 0x80)
		return *text >= ' ' && *text != 0x7f && *text != '\\';
	if (*text < 0xc2 || *text > 0xf4)
		return 0;

	length = 2 + (*text >= 0xe0) + (*text >= 0xf0);
	code = *text & (0x7f >> length);
	for (int i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	if (code < lowest[length] || code > 0x10ffff ||
	    (code >= 0xd800 && code <= 0xdfff))
		return 0;
	return length;
}

int escape_print(FILE *out, const char *text)
{
	const unsigned char *next = (const unsigned char *)text,
			    *unwritten = next;
	int width = 0;

	while (*next) {
		int length = printable_length(next);

		if (length) {
			next += length;
			width++;
		} else {
			fwrite(unwritten, 1, next - unwritten, out);
			width += fprintf(out, "\\x%02x", *next++);
			unwritten = next;
		}
	}
	fwrite(unwritten, 1, next - unwritten, out);
	return width;
}
