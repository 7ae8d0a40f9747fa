/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * --scan: looks through the kernel's memory for pointers to a run's objects.
 */
#ifndef RUN_PROOF_H
#define RUN_PROOF_H

#include "options/options.h"
#include "run/machine.h"
#include "run/run.h"

/* All zeroes, until its option is parsed. */
struct proof {
	bool is_wanted;
	struct machine machine;
	/* It did not fit, was interrupted, or could not read all. */
	bool is_incomplete;
};

/* Its target is a struct proof. */
extern const struct option_spec proof_options[];

/* Before the run: refuse a host that cannot be scanned. Close it after a failure too. */
int proof_open(struct proof *proof, struct run *run);
void proof_close(struct proof *proof);

/*
 * After the last reading, add the results to run->profile, and to the @ranking, which is
 * BY_IDENTITY and is sorted anew. Its first @traced rows, and those that grow, get holders.
 */
int proof_make(struct proof *proof, struct run *run, struct ranking *ranking,
	       size_t traced);

/* What the scan, and any blind spot since, make of the status that growth alone gave. */
int proof_status(const struct proof *proof, const struct ranking *ranking,
		 int status);

#endif /* RUN_PROOF_H */
