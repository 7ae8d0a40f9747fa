// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The table of formats.
 */
#include <string.h>

#include "output/export.h"

const struct format formats[FORMAT_COUNT] = {
	[FORMAT_TEXT] = { "text", ".txt" },
	[FORMAT_JSON] = { "json", ".json", json_export },
	[FORMAT_FOLDED] = { "folded", ".folded", folded_export, true },
	[FORMAT_PPROF] = { "pprof", ".pb.gz", pprof_export, true },
	[FORMAT_PROMETHEUS] = { "prometheus", ".prom", prometheus_export,
				true },
	[FORMAT_HTML] = { "html", ".html", html_export },
};

enum format_id format_of_file(const char *path)
{
	size_t length = path ? strlen(path) : 0;

	for (int i = 0; path && i < FORMAT_COUNT; i++) {
		size_t suffix_length = strlen(formats[i].suffix);

		if (length > suffix_length &&
		    !strcmp(path + length - suffix_length, formats[i].suffix))
			return i;
	}
	return FORMAT_TEXT;
}
