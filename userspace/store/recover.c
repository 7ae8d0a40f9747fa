// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Rolls back a copy of a database by a copy of its journal, since whoever
 * reads a recording may not be allowed to write it.
 */
#include "store/recover.h"

#include <unistd.h>

#include "base/alloc.h"
#include "store/scratch.h"

/*
 * A journal's last bytes can name another file, which SQLite would delete
 * after the rollback. Zeros after them hide that name.
 */
#define JOURNAL_PADDING 16

static int copy_file(const char *from, const char *to, int padding)
{
	FILE *in = fopen(from, "re"), *out = in ? fopen(to, "wxe") : NULL;
	char block[65536];
	bool good = out;
	size_t length;

	while (good && (length = fread(block, 1, sizeof(block), in)))
		good = fwrite(block, length, 1, out);
	while (good && padding--)
		good = fputc(0, out) != EOF;
	if (in && ferror(in))
		good = false;
	if (out && fclose(out))
		good = false;
	if (!good)
		log_error("cannot copy %s to %s: %m", from, to);
	if (in)
		fclose(in);
	return good ? 0 : -1;
}

static int open_copy(struct database *database, const char *folder, FILE **file)
{
	const char *opened = sqlite3_db_filename(database->handle, "main");
	char *journal = alloc_printf("%s-journal", opened);
	char *copy = alloc_printf("%s/copy", folder);
	char *journal_copy = alloc_printf("%s-journal", copy);

	if (copy_file(opened, copy, 0) ||
	    copy_file(journal, journal_copy, JOURNAL_PADDING)) {
		database->failed = true;
	} else {
		sql_close(database);
		/* The first read rolls back. */
		sql_open(database, copy, SQLITE_OPEN_READWRITE, "");
		sql_exec(database, "PRAGMA schema_version");
		sql_close(database);
	}
	if (!database->failed)
		sql_open(database, copy, SQLITE_OPEN_READONLY, "immutable=1");
	if (!database->failed)
		*file = alloc_check(fopen(copy, "re"));
	unlink(journal_copy);
	unlink(copy);
	free(journal_copy);
	free(copy);
	free(journal);
	return database->failed ? -1 : 0;
}

int recover_database(struct database *database, FILE **copy)
{
	char *folder = alloc_printf("%s/memalloc-XXXXXX", scratch_folder());
	int err;

	if (mkdtemp(folder)) {
		err = open_copy(database, folder, copy);
		rmdir(folder);
	} else {
		err = log_error(
			"%s cannot be unpacked in %s: %m; set TMPDIR to a folder with room",
			database->name, scratch_folder());
	}
	free(folder);
	return err;
}
