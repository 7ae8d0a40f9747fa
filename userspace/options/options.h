/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Parses a command line from tables, which also make the help.
 */
#ifndef OPTIONS_OPTIONS_H
#define OPTIONS_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The most options that one command can have. */
#define OPTIONS_MAX 64

struct option_spec;

/* Stores the text's value in the field, or logs why not and returns -1. */
typedef int option_parser(const struct option_spec *spec, const char *text,
			  void *field);

/* A table of these ends with an empty one. */
struct option_spec {
	/* 0 if there is only the long name. */
	char letter;
	const char *name;
	/* How the help shows the value; NULL if there is none, and "[=N]" if it may be left out. */
	const char *value;
	const char *help;
	option_parser *parse;
	/* The offset of the option's field in its group's target. */
	size_t offset;
	/* Inclusive, for numbers, sizes and times. A max of 0 is no limit. */
	uint64_t min;
	uint64_t max;
};

/* A list of these ends with an empty one. */
struct option_group {
	const struct option_spec *specs;
	void *target;
};

struct command_line {
	/* "leaks"; NULL for the main command. */
	const char *name;
	/* What the help prints above the options. */
	const char *usage;
	const struct option_group *groups;
	/* Options may follow operands. Otherwise the first operand ends them. */
	bool mixed;
	/* The command takes only options. */
	bool no_operands;
};

/*
 * Returns the operands, which end with NULL. It handles --help, which exits,
 * and --log-level; -h and -l mean those unless a table takes the letter.
 * Returns NULL after an error.
 */
char **options_parse(const struct command_line *line, int argc, char **argv);

/* The field is a bool. */
option_parser option_flag;
/* The field is a const char *; the text may not be empty. */
option_parser option_text;
/* The field is a uint64_t: a count, bytes, seconds or milliseconds. */
option_parser option_number;
option_parser option_size;
option_parser option_seconds;
option_parser option_milliseconds;
/* The field is a pid_t; -1 gives 0, the whole kernel. */
option_parser option_pid;
/* The field is an enum grouping. */
option_parser option_grouping;
/* The field is an enum order. */
option_parser option_heap_order;
/* The field is an enum format_id. A max of FORMAT_JSON allows only text and JSON. */
option_parser option_format;

/* Both tables are parsed into a struct tracking. */
const struct option_spec *tracking_options(void);
extern const struct option_spec pid_options[];

struct tracking;

/* Refuse settings that contradict one another. */
int tracking_options_check(const struct tracking *tracking);

#endif /* OPTIONS_OPTIONS_H */
