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
	[FORMAT_PASTE] = { "paste", ".paste", paste_export, true },
};

static bool ends_with(const char *path, const char *suffix)
{
	return strlen(path) > strlen(suffix) &&
	       !strcasecmp(path + strlen(path) - strlen(suffix), suffix);
}

enum format_id format_of_file(const char *path)
{
	for (int i = 0; path && i < FORMAT_COUNT; i++) {
		if (ends_with(path, formats[i].suffix))
			return i;
	}
	return path && ends_with(path, ".htm") ? FORMAT_HTML : FORMAT_TEXT;
}
