/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The form of a recording, and its limits. docs/recordings.md explains both.
 */
#ifndef STORE_SCHEMA_H
#define STORE_SCHEMA_H

#include "model/origin.h"
#include "store/sql.h"

/* "MEMA", as SQLite's application_id. */
#define SCHEMA_APPLICATION_ID 0x4d454d41

/*
 * SQLite's user_version. New tables and columns leave it alone; a changed
 * meaning raises it, and adds a recording to tests/data/.
 */
#define SCHEMA_VERSION 1

/* The members of a package. */
#define MEMBER_DATABASE "memalloc.db"
#define MEMBER_TEXT "report.txt"
#define MEMBER_PAGE "report.json"

#define LIMIT_DATABASE_BYTES (16 * GIB)
#define LIMIT_OTHER_MEMBERS_BYTES GIB
#define LIMIT_MEMBERS 1000
#define LIMIT_ATTACHMENT_BYTES (64 * MIB)
/* Frames, stacks and sites together. */
#define LIMIT_DESCRIPTIONS 8000000
/* Their names, and the stacks' lists of frames. */
#define LIMIT_TEXT_BYTES (512 * MIB)
#define LIMIT_DEPTH 4096
/* Notes, or loss counters, at one interval. */
#define LIMIT_LIST 4096
/* Shares of holders, at one interval; or incidents, in all. */
#define LIMIT_HELD 1000000

/* The start of the year 9999: the last time that every report can print. */
#define SCHEMA_MAX_TIME_MS 253370764800000ULL
#define SCHEMA_COLUMNS_MAX 64

enum table_id {
	OF_INTERVALS,
	OF_FRAMES,
	OF_STACKS,
	OF_SITES,
	OF_COUNTS,
	OF_INCIDENTS,
	/* The rest are lists, which an interval stores anew when they have changed. */
	OF_NOTES,
	OF_LOSSES,
	OF_TRENDS,
	OF_FREED,
	OF_HELD,
	OF_HOST,
	OF_HOLDERS,
	TABLES,
};

struct stored_stack {
	const char *frames, *identity;
	struct stack stack;
};

struct stored_site {
	uint32_t stack;
	struct site site;
};

struct stored_note {
	const char *kind, *name, *text;
};

struct stored_freed {
	uint32_t stack, by_stack;
	uint64_t objects, bytes;
};

struct stored_held {
	uint32_t stack;
	const char *holder;
	double share;
};

/* A value of notes.kind, and where a profile has those notes. */
struct note_kind {
	const char *name;
	size_t offset;
};

#define NOTE_FAILURE "failure"
#define NOTE_EXITED "exited"

extern const struct table tables[TABLES];
extern const struct note_kind note_kinds[];
/* The rows of the table "about", from a profile and from an origin. */
extern const struct column *const about_machine, *const about_run;

#endif /* STORE_SCHEMA_H */
