/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Messages on standard error.
 *
 * Throughout the reader, the function that finds a fault logs one line with
 * its cause and cure, and returns -1 or NULL. Its callers only pass that on.
 */
#ifndef BASE_LOG_H
#define BASE_LOG_H

#include <stdbool.h>
#include <stdio.h>

#ifndef __printf
#define __printf(text, first) __attribute__((format(printf, text, first)))
#endif

enum log_level {
	LOG_LEVEL_DEBUG,
	LOG_LEVEL_INFO,
	LOG_LEVEL_WARNING,
	LOG_LEVEL_ERROR,
};

void log_set_level(enum log_level level);

/*
 * While this is set, all messages are logged at debug level. It is for optional steps,
 * whose failure is no error.
 */
void log_set_quiet(bool is_quiet);

/* Send messages elsewhere; NULL is standard error. */
void log_set_stream(FILE *stream);

/* Adds the newline, escapes control characters, takes %m and keeps errno. */
__printf(2, 3) void log_message(enum log_level level, const char *format, ...);

#define log_debug(...) log_message(LOG_LEVEL_DEBUG, __VA_ARGS__)
#define log_info(...) log_message(LOG_LEVEL_INFO, __VA_ARGS__)
#define log_warning(...) log_message(LOG_LEVEL_WARNING, __VA_ARGS__)

/* Gives -1, for "return log_error(...)". */
#define log_error(...)                                     \
	({                                                 \
		log_message(LOG_LEVEL_ERROR, __VA_ARGS__); \
		-1;                                        \
	})

#endif /* BASE_LOG_H */
