/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The list in fields.def, as the formats use it.
 */
#ifndef MODEL_FIELDS_H
#define MODEL_FIELDS_H

#include "base/columns.h"
#include "model/ranking.h"

enum unit {
	UNIT_NUMBER,
	UNIT_BYTES,
	UNIT_BYTES_AT_PEAK,
	UNIT_BYTES_A_SECOND,
	UNIT_BYTES_A_RUN,
	UNIT_VARIANCE,
	UNIT_MS,
	/* From 0 to 1. */
	UNIT_SHARE,
	UNIT_FLAG,
	/* NULL is none. */
	UNIT_WORDS,
	/* The same, parted by newlines. JSON has a list. */
	UNIT_LINES,
	UNIT_VERDICT,
	UNIT_CONFIDENCE,
};

/* figures_of() decides each. */
enum condition {
	IF_ALWAYS,
	IF_SAMPLED,
	IF_AGED,
	IF_HEAP,
	IF_UNFILTERED_HEAP,
	IF_BLOCKS,
	IF_SCANNED,
	IF_PROBABLE,
	IF_DOUBTFUL,
	IF_JUDGED,
	IF_MEASURED,
	IF_BY_TIME,
	IF_BY_RUNS,
	IF_SUSPECT,
	IF_FINDING,
	CONDITION_COUNT,
};

/* All of one row's fields. */
struct figures {
	struct counts counts;
	struct trend trend;
#define DERIVED(member, type, ...) type member;
#include "model/fields.def"
	bool holds[CONDITION_COUNT];
};

struct report_field {
	/* In struct figures. */
	struct column column;
	enum unit unit;
	enum condition known, shown;
	/* NULL where JSON, or the text, leaves it out. */
	const char *key, *label;
	bool is_in_trend;
};

/* It ends with one whose column is empty. */
extern const struct report_field report_fields[];

/* The row may be an owner's, or hold only counts. */
struct figures figures_of(const struct profile *profile, const struct row *row);

#endif /* MODEL_FIELDS_H */
