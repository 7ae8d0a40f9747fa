// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads a recording in one call.
 */
#include "load.h"

int recording_load(const char *path, struct selection selection,
		   struct profile *profile, struct origin *origin,
		   struct history *history)
{
	struct recording *recording = recording_open(path);
	int err;

	if (!recording)
		return -1;
	err = recording_read(recording, selection, profile, origin, history);
	recording_close(recording);
	return err;
}
