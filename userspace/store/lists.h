/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A reading's short lists, which are stored whole whenever they change.
 */
#ifndef STORE_LISTS_H
#define STORE_LISTS_H

#include "model/profile.h"
#include "store/schema.h"
#include "store/sql.h"

struct list_ops {
	const char *insert;
	void (*write)(struct statement *insert, uint64_t interval,
		      const struct profile *profile);
	/* Its one parameter is the interval. */
	const char *select;
	/* Replace the profile's list with the rows. */
	void (*read)(struct statement *select, struct profile *profile);
};

extern const struct list_ops lists[LIST_COUNT];

#endif /* STORE_LISTS_H */
