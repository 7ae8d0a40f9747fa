/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Collects what the reader logs, so that a test can judge its messages.
 */
#ifndef SUPPORT_CAPTURE_H
#define SUPPORT_CAPTURE_H

void capture_begin(void);

/* What was logged since capture_begin(). It lasts until the next capture. */
const char *capture_end(void);

#define assert_contains(text, part)                                          \
	({                                                                   \
		const char *whole_text = (text), *wanted = (part);           \
		if (!strstr(whole_text, wanted))                             \
			fail_msg("'%s' is not in '%s'", wanted, whole_text); \
	})

#endif /* SUPPORT_CAPTURE_H */
