// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The tables of a recording.
 */
#include "store/schema.h"

const char schema_tables[] =
	"CREATE TABLE about (name TEXT PRIMARY KEY, value) WITHOUT ROWID;"

	"CREATE TABLE attachments (name TEXT PRIMARY KEY, text TEXT);"

	"CREATE TABLE intervals (\n"
	"  id INTEGER PRIMARY KEY, epoch INT, time_ms INT, elapsed_ms INT,\n"
	"  memory_bytes INT, untracked_free_bytes INT, sampled INT,\n"
	"  has_ages INT, gap TEXT, new_notes INT, new_losses INT,\n"
	"  new_trends INT, new_freed INT);"

	"CREATE TABLE frames (\n"
	"  epoch INT, id INT, symbol TEXT, offset INT, module TEXT,\n"
	"  file TEXT, line INT, inlined INT, unloaded INT, address INT,\n"
	"  PRIMARY KEY (epoch, id)) WITHOUT ROWID;"

	"CREATE TABLE stacks (\n"
	"  epoch INT, id INT, frames TEXT, owner INT, module TEXT,\n"
	"  interrupt INT, truncated INT, identity TEXT,\n"
	"  PRIMARY KEY (epoch, id)) WITHOUT ROWID;"

	"CREATE TABLE sites (\n"
	"  epoch INT, id INT, stack INT, allocator TEXT, class TEXT,\n"
	"  size_class INT, cache TEXT, cgroup TEXT, comm TEXT,\n"
	"  PRIMARY KEY (epoch, id)) WITHOUT ROWID;"

	"CREATE TABLE counts (\n"
	"  interval INT, site INT, bytes INT, objects INT, allocs INT,\n"
	"  alloc_bytes INT, variance REAL, oldest_ms INT, newest_ms INT,\n"
	"  lost_bytes INT, lost_objects INT, doubtful_objects INT,\n"
	"  peak_bytes INT, temporaries INT,\n"
	"  PRIMARY KEY (interval, site)) WITHOUT ROWID;"

	"CREATE TABLE notes (\n"
	"  interval INT, position INT, kind TEXT, name TEXT, text TEXT,\n"
	"  PRIMARY KEY (interval, position)) WITHOUT ROWID;"

	"CREATE TABLE losses (\n"
	"  interval INT, position INT, name TEXT, count INT, bytes INT,\n"
	"  PRIMARY KEY (interval, position)) WITHOUT ROWID;"

	"CREATE TABLE trends (\n"
	"  interval INT, stack INT, verdict TEXT, growth_bytes INT,\n"
	"  bytes_per_second REAL, bytes_per_run REAL, objects_per_run REAL,\n"
	"  share_freed REAL, oldest_ms INT, held_by TEXT, doubt TEXT,\n"
	"  confidence INT, events INT, finding INT, leads INT, reason TEXT,\n"
	"  PRIMARY KEY (interval, stack)) WITHOUT ROWID;"

	"CREATE TABLE freed (\n"
	"  interval INT, position INT, stack INT, by_stack INT, objects INT,\n"
	"  bytes INT, PRIMARY KEY (interval, position)) WITHOUT ROWID;";
