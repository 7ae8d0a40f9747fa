/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Runs a command, holding it back until the tracking is ready for its pid.
 */
#ifndef RUN_WORKLOAD_H
#define RUN_WORKLOAD_H

#include <stdbool.h>
#include <sys/types.h>

/* All zeroes is no workload. */
struct workload {
	pid_t pid;
	char *const *argv;
	/* The socket to the child, until it is released. */
	int socket;
	bool held;
	bool ended;
	/* workload_end() had to stop it. */
	bool was_stopped;
	/* As from waitpid(), once ended. */
	int wait_status;
	/* Why it could not be run, as an errno. */
	int exec_error;
};

/*
 * Fork a child that waits for workload_release(). Call it before opening the module's
 * files, so that the child does not inherit them. With @to_stderr, its standard output
 * goes to standard error.
 */
int workload_fork(struct workload *workload, char *const *argv, bool to_stderr);

/* Let the child exec, and return when it has. @variables are as in struct source. */
int workload_release(struct workload *workload, const char *variables);

/* Reap the child if it has ended, and say whether it has. */
bool workload_poll(struct workload *workload);

/* Wait for the end. Returns the status as a shell would: 128 + a signal. */
int workload_wait(struct workload *workload);

/* "NAME exited with status 3", for the caller to free. */
char *workload_describe_end(const char *name, int wait_status);

/* End it if it still runs: SIGTERM, and SIGKILL two seconds later. */
void workload_end(struct workload *workload);

#endif /* RUN_WORKLOAD_H */
