/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds out what happened in the service's folder, and chooses the reading to show.
 */
#ifndef STORE_FOLDER_H
#define STORE_FOLDER_H

#include "model/origin.h"

struct folder {
	/* The recording to show, and the moment in it. */
	char *path;
	struct moment moment;
	/* The recordings that were searched, and when the first of them began. */
	size_t searched;
	uint64_t since_ms;
	/* Holds only the incidents of those recordings, the earliest first. */
	struct profile *found;
	/* The time of the incident for which the moment was chosen; or 0. */
	uint64_t incident_ms;

	/* Private. */
	int severity;
};

/*
 * Search the last week's recordings, and choose the last reading before the latest
 * OOM kill or crash, or else the last of all. Given a date, choose by that alone.
 */
int folder_open(struct folder *folder, const char *name, struct moment moment);

/* Also after a failure. */
void folder_close(struct folder *folder);

#endif /* STORE_FOLDER_H */
