// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The list is built in, so that a reader that was copied by itself judges the same.
 */
#include "model/explanations.h"

#include <errno.h>
#include <string.h>

#include "base/alloc.h"
#include "base/listfile.h"
#include "base/units.h"

#define BLANKS " \t"

__asm__(".pushsection .rodata\n"
	"explanations_text: .incbin \"model/explanations.txt\"\n"
	".byte 0\n"
	".popsection");

static struct explanation *explanations;
static size_t count;
/* This profile serves only to own the explanations' strings. */
static struct profile *names;

static bool parse_release(const char *word, struct explanation *explanation)
{
	static const char *const words[] = { [RELEASE_RECLAIM] = "reclaim",
					     [RELEASE_CGROUP] = "cgroup",
					     [RELEASE_PROCESS] = "process" };

	for (size_t i = RELEASE_RECLAIM; i < ARRAY_SIZE(words); i++) {
		if (!strcmp(word, words[i]))
			explanation->release = i;
	}
	return explanation->release ||
	       units_parse_time(word, MS_PER_SECOND, &explanation->lifetime_ms);
}

static bool add_line(void *context, char *line)
{
	char *rest, *wait = strtok_r(line, BLANKS, &rest);
	char *functions = strtok_r(NULL, BLANKS, &rest), *function;
	struct explanation explanation = {};

	if (!functions || !*rest || strchr(functions, '\0')[-1] == ',' ||
	    !parse_release(wait, &explanation))
		return false;
	explanation.text = profile_intern(names, rest + strspn(rest, BLANKS));
	while ((function = strsep(&functions, ","))) {
		explanation.function = profile_intern(names, function);
		if (*function)
			*ARRAY_APPEND(explanations, count) = explanation;
	}
	return true;
}

static void read_built_in(void)
{
	FILE *file;

	if (names)
		return;
	names = profile_new();
	file = alloc_check(fmemopen((char *)explanations_text,
				    strlen(explanations_text), "r"));
	listfile_read(file, "explanations.txt", "", add_line, NULL);
	fclose(file);
}

int explanations_read(FILE *file, const char *name)
{
	read_built_in();
	return listfile_read(
		file, name,
		"a time, reclaim, cgroup or process; functions, parted by commas alone; and a text",
		add_line, NULL);
}

int explanations_load(void)
{
	FILE *file = fopen(EXPLANATIONS_PATH, "re");
	int err;

	if (!file)
		return errno == ENOENT ? 0 :
					 log_error("cannot read %s: %m",
						   EXPLANATIONS_PATH);
	err = explanations_read(file, EXPLANATIONS_PATH);
	fclose(file);
	return err;
}

const struct explanation *explanations_find(const struct stack *stack,
					    enum release release)
{
	read_built_in();
	for (size_t i = count; i--;) {
		if (explanations[i].release == release &&
		    stack_has_function(stack, explanations[i].function))
			return &explanations[i];
	}
	return NULL;
}
