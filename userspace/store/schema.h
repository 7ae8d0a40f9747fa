/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The form of a recording, and its limits. docs/recordings.md explains both.
 */
#ifndef STORE_SCHEMA_H
#define STORE_SCHEMA_H

#include "base/units.h"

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

/* The lists that an interval stores anew when they have changed. */
enum schema_list {
	LIST_NOTES,
	LIST_LOSSES,
	LIST_TRENDS,
	LIST_FREED,
	LIST_COUNT,
};

/* The values of notes.kind. */
#define NOTE_SETTING "setting"
#define NOTE_BLIND_SPOT "blind_spot"
#define NOTE_CACHE_ALIASES "cache_aliases"
#define NOTE_REMOVED_CGROUP "removed_cgroup"
#define NOTE_BUILD_ID "build_id"
#define NOTE_FAILURE "failure"
#define NOTE_EXITED "exited"
#define NOTE_HEAP "heap"
#define NOTE_SCAN "scan"

extern const char schema_tables[];

#endif /* STORE_SCHEMA_H */
