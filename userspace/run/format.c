// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Chooses between text and JSON, and opens the file for either.
 */
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "run/format.h"

int option_text_or_json(const struct option_spec *spec, const char *text,
			void *field)
{
	bool json = !strcmp(text, "json");

	if (!json && strcmp(text, "text") != 0)
		return log_error("--%s takes text or json, not '%s'",
				 spec->name, text);
	*(bool *)field = json;
	return 0;
}

int format_open_output(struct outfile *file, const char *output, bool json,
		       enum audience audience, char *const *command)
{
	char *path;
	int err;

	if (!output)
		return 0;
	path = outfile_name(output, json ? ".json" : ".txt");
	err = outfile_open_for(file, path, audience);
	free(path);
	return err ?: outfile_spare_program(file, command);
}

int format_flush(FILE *out)
{
	if (fflush(out) || ferror(out))
		return log_error("cannot write the report: %m");
	return 0;
}
