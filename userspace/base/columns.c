// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Gets and sets a member by its description.
 */
#include "base/columns.h"

#include <string.h>

bool column_is_text(const struct column *column)
{
	return column->names || column->type >= COLUMN_TEXT;
}

const char *column_text(const struct column *column, const void *record)
{
	const void *at = (const char *)record + column->offset;

	if (column->names)
		return column->names[column_number(column, record)];
	return column->type == COLUMN_CHARS ? at : *(const char *const *)at;
}

double column_real(const struct column *column, const void *record)
{
	return *(const double *)((const char *)record + column->offset);
}

uint64_t column_number(const struct column *column, const void *record)
{
	const void *at = (const char *)record + column->offset;

	switch (column->type) {
	case COLUMN_FLAG:
		return *(const bool *)at;
	case COLUMN_INT:
		return *(const int *)at;
	case COLUMN_U32:
		return *(const uint32_t *)at;
	default:
		return *(const uint64_t *)at;
	}
}

void column_set_number(const struct column *column, void *record,
		       uint64_t number)
{
	void *at = (char *)record + column->offset;

	if (column->type == COLUMN_FLAG)
		*(bool *)at = number;
	else if (column->type <= COLUMN_U32)
		*(uint32_t *)at = number;
	else
		*(uint64_t *)at = number;
}

int column_find_name(const char *const *names, const char *name, int otherwise)
{
	for (int i = 0; name && names[i]; i++) {
		if (!strcmp(names[i], name))
			return i;
	}
	return otherwise;
}
