/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_BASE_TEXT_H
#define MEMALLOC_BASE_TEXT_H

#include <linux/seq_file.h>

void memalloc_text_word(struct seq_file *out, const char *text);
void memalloc_text_name(struct seq_file *out, const char *name);
void memalloc_text_size(struct seq_file *out, u64 bytes);
bool memalloc_text_shows_addresses(void);

char *memalloc_text_copy_line(const char __user *data, size_t size,
			      bool *terminated);
int memalloc_text_next_field(char **cursor, char **key, char **value);
int memalloc_text_parse_size(const char *text, u64 *bytes);

#endif /* MEMALLOC_BASE_TEXT_H */
