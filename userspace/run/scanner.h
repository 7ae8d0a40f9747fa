/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A scan: looks through the kernel's memory for pointers to a run's objects.
 */
#ifndef RUN_SCANNER_H
#define RUN_SCANNER_H

#include "inspect/dangling.h"
#include "options/options.h"
#include "refs/refcounts.h"
#include "run/machine.h"
#include "run/observer.h"

/* Zero it, and parse the options into it. */
struct scanner {
	bool is_wanted, is_forbidden, wants_references;
	uint64_t threads;
	struct run *run;
	struct machine machine;
	/* @is_refused: the host did not allow a scan that no option had asked for. */
	bool is_open, is_refused;
	bool holds_module;
	/* Found before the tracking began, at @noted_ms by units_monotonic_ms(). */
	struct dangling dangling;
	uint64_t noted_ms;
	/* The reference counts that the latest scan found. */
	struct refcounts refcounts;
	/* The scan lacked memory, was interrupted, or could not read everything. */
	bool is_incomplete;
};

/* --scan, --no-scan and --refs. They are parsed into a struct scanner. */
extern const struct option_spec scanner_options[];

/* The name of an option that was given and needs a scan; or NULL. */
const char *scanner_needed_by(const struct scanner *scanner,
			      const struct run *run);

/*
 * Before run_track(): refuse a host that cannot be scanned, and have the run note the
 * dangling pointers. Close it after a failure too.
 */
int scanner_open(struct scanner *scanner, struct run *run);
void scanner_close(struct scanner *scanner);

/*
 * After a reading has been judged: scan if that was asked for, or if the verdicts need
 * it and the host allows it. Then judge again. The suspects get holders, and with
 * --scan the first @traced rows too.
 */
int scanner_run(struct scanner *scanner, struct run *run,
		struct observer *observer, size_t traced);

/* Whether BTF shows a count above zero in the first finding's objects, for --refs to follow. */
bool scanner_suggests_references(const struct scanner *scanner,
				 const struct ranking *ranking);

/* The exit status: 0 becomes 3 after an incomplete --scan, or with a blind spot. */
int scanner_status(const struct scanner *scanner, const struct profile *profile,
		   int status);

#endif /* RUN_SCANNER_H */
