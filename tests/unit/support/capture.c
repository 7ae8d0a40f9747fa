// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Collects what the reader logs.
 */
#include "capture.h"

#include "base/alloc.h"

static char messages[16384];
static FILE *stream;

void capture_begin(void)
{
	messages[0] = '\0';
	stream = alloc_check(fmemopen(messages, sizeof(messages), "w"));
	log_set_stream(stream);
}

const char *capture_end(void)
{
	log_set_stream(NULL);
	fclose(stream);
	return messages;
}
