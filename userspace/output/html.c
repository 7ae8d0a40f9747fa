// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * --format html: the browser page, with its data inside it.
 */
#include <string.h>

#include "base/alloc.h"
#include "base/installed.h"
#include "output/export.h"
#include "output/json.h"

#define PLACEHOLDER "@MEMALLOC_DATA@"
#define TEMPLATE "report.html"

static char *template_path(void)
{
	const char *named = getenv("MEMALLOC_WEB_TEMPLATE");

	if (named && *named)
		return alloc_string(named);
	return installed_find("web/dist/" TEMPLATE,
			      MEMALLOC_DATADIR "/" TEMPLATE);
}

static char *read_template(void)
{
	char *path = template_path(), *text = NULL;
	FILE *in = fopen(path, "re");
	size_t size = 0;

	if (!in) {
		log_error(
			"cannot read the browser page, %s: %m; build it with `make web`, which needs npm, or install the memalloc package",
			path);
	} else if (getdelim(&text, &size, '\0', in) < 0 ||
		   !strstr(text, PLACEHOLDER)) {
		log_error(
			"%s is not memalloc's empty browser page; build it again with `make web`",
			path);
		free(text);
		text = NULL;
	}
	if (in)
		fclose(in);
	free(path);
	return text;
}

int html_check(void)
{
	char *text = read_template();
	int err = text ? 0 : -1;

	free(text);
	return err;
}

int html_export(FILE *out, const struct report *report)
{
	char *text = read_template();
	const char *place;
	int err;

	if (!text)
		return -1;
	place = strstr(text, PLACEHOLDER);
	fwrite(text, 1, place - text, out);
	err = report->census ? json_reprint(out, report->census) :
			       history_json_export(out, report);
	fputs(place + strlen(PLACEHOLDER), out);
	free(text);
	return err;
}
