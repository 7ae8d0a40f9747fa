/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The formats for programs, one file each. The caller tests the stream for
 * write errors; -1 means another fault, which has been logged.
 */
#ifndef OUTPUT_EXPORT_H
#define OUTPUT_EXPORT_H

#include <stdio.h>

#include "model/history.h"
#include "model/origin.h"

struct service_verdicts {
	uint64_t judged_ms;
	/* The findings of high and of low confidence. */
	size_t leaks, doubts;
	/* The least that a leak must have gained in that time to be proved. */
	uint64_t least_leak_bytes;
};

/* What only the running service knows. */
struct service_metrics {
	bool is_resting;
	uint64_t oom_kills;
	/* NULL once it has stopped. */
	const struct host_memory *host;
	struct service_verdicts verdicts;
};

struct report {
	const struct profile *profile;
	const struct origin *origin;
	/* For history_json_export() and html_export(). It ends with the profile. */
	const struct history *history;
	/* For html_export(): a census's JSON, in place of all the rest; or NULL. */
	const char *census;
	/* How many stacks are pasted; or how many, and modules, get a label. */
	size_t top;
	/* For Prometheus, or NULL. The service has no profile while it tracks nothing. */
	const struct service_metrics *service;
};

enum format_id {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_FOLDED,
	FORMAT_PPROF,
	FORMAT_PROMETHEUS,
	FORMAT_HTML,
	FORMAT_PASTE,
	FORMAT_COUNT
};

struct format {
	const char *name;
	const char *suffix;
	/* NULL for text. */
	int (*write)(FILE *out, const struct report *report);
	/* It never holds an address, so anyone may read its file. */
	bool is_public;
};

extern const struct format formats[FORMAT_COUNT];

/* By the suffix of the path, which may be NULL; text if there is no other. */
enum format_id format_of_file(const char *path);

int json_export(FILE *out, const struct report *report);
int folded_export(FILE *out, const struct report *report);
int pprof_export(FILE *out, const struct report *report);
int prometheus_export(FILE *out, const struct report *report);
int paste_export(FILE *out, const struct report *report);
int html_export(FILE *out, const struct report *report);

/* The JSON that the browser page reads. */
int history_json_export(FILE *out, const struct report *report);

/* Fails if html_export() would, because the page was not built. */
int html_check(void);

#endif /* OUTPUT_EXPORT_H */
