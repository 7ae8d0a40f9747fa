/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A scan: looks through the kernel's memory for pointers to a run's objects.
 */
#ifndef RUN_PROOF_H
#define RUN_PROOF_H

#include "inspect/dangling.h"
#include "options/options.h"
#include "refs/refcounts.h"
#include "run/machine.h"
#include "run/observer.h"

/* All zeroes, until its option is parsed. */
struct proof {
	bool is_wanted, is_forbidden, wants_references;
	uint64_t threads;
	struct run *run;
	struct machine machine;
	/* A scan that nobody asked for has found that this host does not allow one. */
	bool is_open, is_refused;
	bool holds_module;
	/* From before the tracking; and when they had been noted, by units_monotonic_ms(). */
	struct dangling dangling;
	uint64_t noted_ms;
	/* Of the suspects, by the latest scan. */
	struct refcounts refcounts;
	/* It did not fit, was interrupted, or could not read all. */
	bool is_incomplete;
};

/* Its target is a struct proof. */
extern const struct option_spec proof_options[];

/* The name of an option that was given, and cannot do without a scan; or NULL. */
const char *proof_needed_by(const struct proof *proof, const struct run *run);

/*
 * Before run_track(): refuse a host that cannot be scanned, and have the run note the
 * dangling pointers. Close it after a failure too.
 */
int proof_open(struct proof *proof, struct run *run);
void proof_close(struct proof *proof);

/*
 * After a reading has been judged: scan if that was asked for, or if the verdicts need
 * it and the host allows it. Then judge again. The suspects get holders, and with
 * --scan the first @traced rows too.
 */
int proof_make(struct proof *proof, struct run *run, struct observer *observer,
	       size_t traced);

/* Whether the objects of the first row have a count above zero, which --refs could follow. */
bool proof_suggests_references(const struct proof *proof,
			       const struct ranking *ranking);

/* What a scan that was asked for, and any blind spot since, make of the verdicts' status. */
int proof_status(const struct proof *proof, const struct profile *profile,
		 int status);

#endif /* RUN_PROOF_H */
