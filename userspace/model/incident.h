/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the service records beside its readings: an OOM kill, or an end of its recording.
 */
#ifndef MODEL_INCIDENT_H
#define MODEL_INCIDENT_H

#include <stdint.h>

enum incident_kind {
	/* The kernel's log did not say who was killed, or why. */
	INCIDENT_KILL,
	INCIDENT_HOST_KILL,
	INCIDENT_NODE_KILL,
	INCIDENT_CGROUP_KILL,
	INCIDENT_WRITE_FAILURE,
	/* The rest are not stored. They follow from how a recording ends. */
	INCIDENT_CRASH,
	INCIDENT_SERVICE_DIED,
	INCIDENT_CUT_SHORT,
};

/* It ends with NULL. */
extern const char *const incident_names[];

/* Whatever is unknown is 0 or NULL. */
struct incident {
	enum incident_kind kind;
	/* Since 1970. */
	uint64_t time_ms;
	/* In a recording: the last interval that was stored before it. */
	uint64_t interval;
	/* How many processes were killed. A kill that has a name is of one. */
	uint64_t victims;
	/* The victim, and its resident memory. */
	uint32_t pid;
	const char *command, *cgroup;
	uint64_t anonymous_bytes, shared_bytes;
	/* The cgroup that reached its limit, and what it was charged for. */
	const char *limit_cgroup;
	uint64_t limit_bytes;
	uint64_t charged_anonymous_bytes, charged_shared_bytes;
	uint64_t charged_kernel_bytes;
};

/* Whole sentences, for the caller to free. Its names must be escaped. */
char *incident_describe(const struct incident *incident);

#endif /* MODEL_INCIDENT_H */
