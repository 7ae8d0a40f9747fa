// SPDX-License-Identifier: GPL-2.0
/* Writes names so that they cannot forge a line, and takes lines from users. */
#include <linux/capability.h>
#include <linux/ctype.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/math64.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <memalloc/abi.h>

#include "base/text.h"

static void put_escaped(struct seq_file *out, const char *text, u8 lowest)
{
	const u8 *byte;

	for (byte = (const u8 *)text; *byte; byte++) {
		if (*byte < lowest || *byte > '~' || *byte == '\\')
			seq_printf(out, "\\x%02x", *byte);
		else
			seq_putc(out, *byte);
	}
}

/* Context: Process. Writes any text as one word, with its spaces escaped too. */
void memalloc_text_word(struct seq_file *out, const char *text)
{
	put_escaped(out, text, '!');
}

/* Context: Process. Writes a name for people: escaped, but with its spaces. */
void memalloc_text_name(struct seq_file *out, const char *name)
{
	put_escaped(out, name, ' ');
}

/**
 * memalloc_text_size() - write a size for people, as "512 B" or "3.9 MiB"
 * @out: the file
 * @bytes: the size
 *
 * Context: Process.
 */
void memalloc_text_size(struct seq_file *out, u64 bytes)
{
	static const char prefixes[] = "KMGTP";
	unsigned int step = 0;
	u64 tenths;

	if (bytes < 1024) {
		seq_printf(out, "%llu B", bytes);
		return;
	}
	do {
		step++;
		tenths = ((bytes * 10 >> (10 * step - 1)) + 1) / 2;
	} while (tenths >= 10240 && prefixes[step]);
	seq_printf(out, "%llu.%llu %ciB", tenths / 10, tenths % 10,
		   prefixes[step - 1]);
}

/**
 * memalloc_text_shows_addresses() - whether this task may see kernel addresses
 *
 * Modules cannot read kptr_restrict, but %pK prints zeros when it hides.
 *
 * Context: Process.
 * Return: false if addresses and page frame numbers must be shown as zero.
 */
bool memalloc_text_shows_addresses(void)
{
	char shown[2 * sizeof(void *) + 1];

	snprintf(shown, sizeof(shown), "%pK", shown);
	return shown[strspn(shown, "0 ")] && capable(CAP_SYSLOG);
}

/**
 * memalloc_text_copy_line() - take one line from a write
 * @data: what was written
 * @size: its length
 * @terminated: if not NULL, set to whether it ended with a newline
 *
 * Context: Process. May sleep.
 * Return: The line without its ending, to kfree(); or an error pointer if it is
 * too long, holds a NUL or is more than one line.
 */
char *memalloc_text_copy_line(const char __user *data, size_t size,
			      bool *terminated)
{
	size_t length = size;
	char *line;

	if (terminated)
		*terminated = false;
	if (size > MEMALLOC_LINE_MAX)
		return ERR_PTR(-E2BIG);
	line = memdup_user_nul(data, size);
	if (IS_ERR(line))
		return line;

	if (length && line[length - 1] == '\n') {
		if (terminated)
			*terminated = true;
		length--;
		if (length && line[length - 1] == '\r')
			length--;
		line[length] = '\0';
	}
	if (strcspn(line, "\n") != length) {
		kfree(line);
		return ERR_PTR(-EINVAL);
	}
	return line;
}

static int unescape(char *text)
{
	char *to = text;
	u8 byte;

	while (*text) {
		byte = *text++;
		if (byte == '\\') {
			if (text[0] != 'x' || !isxdigit(text[1]) ||
			    !isxdigit(text[2]) ||
			    sscanf(text + 1, "%2hhx", &byte) != 1 || !byte)
				return -EINVAL;
			text += 3;
		}
		*to++ = byte;
	}
	*to = '\0';
	return 0;
}

/**
 * memalloc_text_next_field() - split the next "key=value" off a line, in place
 * @cursor: where the rest of the line starts, or NULL at its end; advanced
 * @key: set to the key
 * @value: set to the value, unescaped
 *
 * Context: Any.
 * Return: 1 for a field, 0 at the end, -EINVAL for a malformed field.
 */
int memalloc_text_next_field(char **cursor, char **key, char **value)
{
	do {
		*value = strsep(cursor, " ");
		if (!*value)
			return 0;
	} while (!**value);

	*key = strsep(value, "=");
	if (!*value || unescape(*value))
		return -EINVAL;
	return 1;
}

/**
 * memalloc_text_parse_size() - read "4096", "4K", "4kB" or "4KiB"
 * @text: the whole value
 * @bytes: set on success
 *
 * Context: Any.
 * Return: 0, -EINVAL or -ERANGE.
 */
int memalloc_text_parse_size(const char *text, u64 *bytes)
{
	static const char prefixes[] = "kmgt";
	unsigned int shift = 0;
	const char *prefix;
	u64 number = 0;

	if (!isdigit(*text))
		return -EINVAL;
	for (; isdigit(*text); text++) {
		if (number > (U64_MAX - 9) / 10)
			return -ERANGE;
		number = number * 10 + (*text - '0');
	}
	prefix = *text ? strchr(prefixes, tolower(*text)) : NULL;
	if (prefix) {
		shift = 10 * (prefix - prefixes + 1);
		text += strcasecmp(text + 1, "ib") ? 1 : 2;
	}
	if (*text && strcasecmp(text, "b"))
		return -EINVAL;
	if (number > U64_MAX >> shift)
		return -ERANGE;
	*bytes = number << shift;
	return 0;
}
