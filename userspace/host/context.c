// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads the host's files for a package, without their kernel addresses.
 */
#include "host/context.h"

#include <ctype.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/alloc.h"
#include "host/sysfile.h"
#include "model/origin.h"

#define COMMAND_PATH "/proc/self/cmdline"
#define PLAIN_SIGNS "%+,-./:=@_"

static bool is_plain(const char *word)
{
	for (const char *c = word; *c; c++) {
		if (!isalnum((unsigned char)*c) && !strchr(PLAIN_SIGNS, *c))
			return false;
	}
	return *word;
}

void context_append_word(char **line, const char *word)
{
	const char *quote = is_plain(word) ? "" : "'";

	alloc_append(line, "%s%s", **line ? " " : "", quote);
	for (const char *rest = word; *rest;) {
		int run = (int)strcspn(rest, "'");

		alloc_append(line, "%.*s%s", run, rest,
			     rest[run] ? "'\\''" : "");
		rest += run + !!rest[run];
	}
	alloc_append(line, "%s", quote);
}

/* Join the words of /proc/self/cmdline, quoted so that a shell would run the same command. */
static char *quote_words(char *words, size_t length)
{
	char *line = alloc_string("");

	for (char *word = words; word < words + length;
	     word += strlen(word) + 1)
		context_append_word(&line, word);
	return line;
}

static char *first_line(char *text, size_t length)
{
	return alloc_check(strndup(text, strcspn(text, "\n")));
}

/* A line is: name, size, users, their names, state, address, and perhaps the taint. */
static char *drop_addresses(char *text, size_t length)
{
	char *list = alloc_string(""), *line;

	while ((line = strsep(&text, "\n")) && text) {
		const char *taint = strstr(line, " (");

		alloc_append(&list, "%.*s%s\n", (int)strcspn(line, " "), line,
			     taint ?: "");
	}
	return list;
}

const struct context_part context_parts[CONTEXT_PARTS] = {
	{ ORIGIN_COMMAND_LINE, true, COMMAND_PATH, quote_words },
	{ ORIGIN_TAINT, true, "/proc/sys/kernel/tainted", first_line },
	{ "host/meminfo.start", true, "/proc/meminfo" },
	{ "host/slabinfo.start", true, "/proc/slabinfo" },
	{ "host/meminfo.end", false, "/proc/meminfo" },
	{ "host/slabinfo.end", false, "/proc/slabinfo" },
	{ ORIGIN_MODULES, false, "/proc/modules", drop_addresses },
};

static char *read_file(const char *path, size_t *length)
{
	FILE *file = fopen(path, "re"), *copy;
	char *text;

	if (!file)
		return NULL;
	copy = alloc_check(open_memstream(&text, length));
	for (int byte; (byte = getc_unlocked(file)) != EOF;)
		putc_unlocked(byte, copy);
	fclose(file);
	fclose(copy);
	return alloc_check(text);
}

char *context_read(const struct context_part *part)
{
	size_t length;
	char *text = read_file(part->path, &length), *edited;

	if (!text || !part->edit)
		return text;
	edited = part->edit(text, length);
	free(text);
	return edited;
}

/* Where the word before the one at @offset begins. */
static size_t previous_word(const char *words, size_t offset)
{
	const char *end = offset ? memrchr(words, '\0', offset - 1) : NULL;

	return end ? end + 1 - words : 0;
}

char *context_command_with(const char *option, char *const *operands)
{
	size_t length = 0, split;
	char *words = read_file(COMMAND_PATH, &length) ?: alloc_string("");
	char *line, *tail;

	for (split = length; operands && *operands; operands++)
		split = previous_word(words, split);
	if (!strcmp(words + previous_word(words, split), "--"))
		split = previous_word(words, split);
	line = quote_words(words, split);
	tail = quote_words(words + split, length - split);
	alloc_append(&line, " %s%s%s", option, *tail ? " " : "", tail);
	free(tail);
	free(words);
	return line;
}

void context_name_host(struct profile *profile)
{
	struct utsname host;

	uname(&host);
	profile->kernel_release = profile_intern(profile, host.release);
	profile->hostname = profile_intern(profile, host.nodename);
	profile->machine = profile_intern(profile, host.machine);
}

char *context_boot_id(void)
{
	char id[64];

	sysfile_read("/proc/sys/kernel/random/boot_id", id, sizeof(id));
	return *id ? alloc_string(id) : NULL;
}
