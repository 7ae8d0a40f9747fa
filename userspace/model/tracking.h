/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What to track, and the table of settings that describes it.
 */
#ifndef MODEL_TRACKING_H
#define MODEL_TRACKING_H

#include <sys/types.h>

#include "model/profile.h"

/* What to track. Zero and NULL mean that the user did not say. */
struct tracking {
	pid_t pid;
	bool children;
	/* The pid is a workload, forked and held before it runs this command. */
	char *const *workload;
	uint64_t min_size;
	uint64_t max_size;
	uint64_t min_age_ms;
	uint64_t sample_bytes;
	uint64_t max_memory_bytes;
	uint64_t depth;

	/* For a heap alone: patterns of more functions that own nothing, by commas. */
	const char *wrappers;
	/* Preload nothing into the workload. */
	bool uprobes;
	/* Stacks that hold nothing are wanted one by one, and not just in the totals. */
	bool needs_freed_stacks;
	/* Forget the blocks of a short-lived descendant when it exits. */
	bool drops_brief;

	/* The rest is for the kernel alone; docs/interface.md has the values. */
	const char *allocators;
	const char *module;
	const char *cache;
	const char *cgroup;
	const char *comm;
	const char *owners;
	const char *frees_of;
	const char *statistics;
	bool no_user_pages;
	/*
	 * Never join a tracking that leaves them out. Together with no_user_pages, it
	 * tracks them all and shows those that reclaim cannot free.
	 */
	bool needs_user_pages;
	/* Send the defaults too, so as never to join a filtered tracking. */
	bool strict;
	/* Fail if someone else stops the recording, which would hide growth. */
	bool must_record;
	/* Give way to anyone who needs other settings. */
	bool yield;
};

/* How an option's value is written, and so the type of its field. */
enum setting_type {
	/* const char * */
	SETTING_TEXT,
	SETTING_ALLOCATORS,
	/* uint64_t. The last is kept in bytes, and sent in whole MiB. */
	SETTING_NUMBER,
	SETTING_MS,
	SETTING_BYTES,
	SETTING_MIB,
	/* pid_t */
	SETTING_PID,
	/* bool. When it is true, the first is sent as 1 and the second as 0. */
	SETTING_ON,
	SETTING_OFF,
};

enum setting_flag {
	/* It leaves memory out, so reports list it. */
	SETTING_FILTER = 1 << 0,
	/* With tracking->strict, it is sent even if it was not given. */
	SETTING_STRICT = 1 << 1,
	/* The reader applies it to each reading, so it is never sent. */
	SETTING_LOCAL = 1 << 2,
	/* It applies to a heap too. */
	SETTING_HEAP = 1 << 3,
};

struct setting {
	/* Its name in the module and in a recording. */
	const char *key;
	/* Of its field in struct tracking. */
	size_t offset;
	enum setting_type type;
	/* The value that neither filters nor samples, if the setting has one. */
	const char *neutral;
	unsigned int flags;
	/* As in struct option_spec. Without a name, only commands set it. */
	struct {
		char letter;
		const char *name, *value, *help;
		uint64_t min, max;
	} option;
};

/* It ends with an empty one. */
extern const struct setting settings[];

/* As the module takes it, for the caller to free. NULL if it was not given. */
char *tracking_value(const struct tracking *tracking,
		     const struct setting *setting);

bool tracking_has(const struct tracking *tracking,
		  const struct setting *setting);

/* Add to profile->settings those given that have all of these flags. */
void tracking_note(const struct tracking *tracking, unsigned int flags,
		   struct profile *profile);

/* Whether this one of profile->settings leaves some memory out. */
bool tracking_is_filter(const struct note *note);

/* Whether the profile's setting of this name does. */
bool tracking_filters_by(const struct profile *profile, const char *key);

#endif /* MODEL_TRACKING_H */
