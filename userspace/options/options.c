// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Parses a command line from tables, and prints the help that they make.
 */
#include "options/options.h"

#include <getopt.h>
#include <string.h>

#include "base/alloc.h"
#include "base/status.h"

#define HELP_COLUMN 26
/* getopt's value for the option at index 0; above every letter. */
#define FIRST_CODE 256

/* The options of all groups, also as the arrays that getopt_long() takes. */
struct table {
	const struct command_line *line;
	struct option_spec specs[OPTIONS_MAX];
	void *fields[OPTIONS_MAX];
	struct option names[OPTIONS_MAX + 1];
	char letters[2 * OPTIONS_MAX + 3];
	int count;
};

static bool is_optional(const struct option_spec *spec)
{
	return spec->value && *spec->value == '[';
}

static int print_help(const struct option_spec *spec, const char *text,
		      void *field)
{
	const struct table *table = field;

	printf("%s\nOptions:\n", table->line->usage);
	for (spec = table->specs; spec < table->specs + table->count; spec++) {
		int width = spec->letter ? printf("  -%c, ", spec->letter) :
					   printf("      ");

		width += printf("--%s", spec->name);
		if (spec->value)
			width += printf(is_optional(spec) ? "%s" : " %s",
					spec->value);
		printf("%*s%s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 1,
		       "", spec->help);
	}
	exit(fflush(stdout) ? STATUS_ERROR : STATUS_OK);
}

static int set_log_level(const struct option_spec *spec, const char *text,
			 void *field)
{
	uint64_t level;

	if (option_number(spec, text, &level))
		return -1;
	log_set_level(level);
	return 0;
}

static const struct option_spec builtin_options[] = {
	{ 'l', "log-level", "N",
	  "0 debug, 1 info, 2 warning (default), 3 error", set_log_level, 0, 0,
	  LOG_LEVEL_ERROR },
	{ 'h', "help", NULL, "show this help", print_help },
	{},
};

static void add_group(struct table *table, const struct option_spec *specs,
		      void *target)
{
	for (; specs->name && table->count < OPTIONS_MAX; specs++) {
		char *end = strchr(table->letters, '\0');
		int i = table->count++;

		table->specs[i] = *specs;
		table->fields[i] = (char *)target + specs->offset;
		table->names[i] = (struct option){
			.name = specs->name,
			.has_arg = is_optional(specs) ? optional_argument :
				   specs->value	      ? required_argument :
							no_argument,
			.val = FIRST_CODE + i,
		};
		if (!specs->letter || strchr(table->letters, specs->letter)) {
			table->specs[i].letter = 0;
			continue;
		}
		*end++ = specs->letter;
		if (specs->value)
			*end = ':';
	}
}

static int find_option(const struct table *table, int code)
{
	if (code >= FIRST_CODE)
		return code - FIRST_CODE;
	for (int i = 0; code && i < table->count; i++) {
		if (table->specs[i].letter == code)
			return i;
	}
	return -1;
}

static void refuse_option(const struct table *table, const char *word)
{
	const char *name = table->line->name;
	char letter[] = { '-', (char)optopt, '\0' };
	int i = find_option(table, optopt);

	if (i < 0)
		log_error("unknown option '%s'; see 'memalloc%s%s --help'",
			  optopt ? letter : word, name ? " " : "", name ?: "");
	else if (table->specs[i].value)
		log_error("--%s needs a value: %s", table->specs[i].name,
			  table->specs[i].value);
	else
		log_error("--%s takes no value", table->specs[i].name);
}

char **options_parse(const struct command_line *line, int argc, char **argv)
{
	struct table table = { .line = line, .letters = "+" };
	const struct option_group *group;
	int code;

	for (group = line->groups; group && group->specs; group++)
		add_group(&table, group->specs, group->target);
	add_group(&table, builtin_options, &table);

	optind = 0;
	opterr = 0;
	/* A leading "+" makes getopt stop at the first operand. */
	while ((code = getopt_long(argc, argv, table.letters + line->mixed,
				   table.names, NULL)) != -1) {
		int i = find_option(&table, code);

		if (i < 0) {
			refuse_option(&table, argv[optind - 1]);
			return NULL;
		}
		if (table.specs[i].parse(&table.specs[i], optarg,
					 table.fields[i]))
			return NULL;
	}
	if (line->no_operands && argv[optind]) {
		log_error(
			"%s takes only options, not '%s'; see 'memalloc %s --help'",
			line->name, argv[optind], line->name);
		return NULL;
	}
	return argv + optind;
}
