// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Decides whether a run goes on after its process has ended, and lists the descendants
 * that were not watched.
 */
#include "run/descendants.h"

#include <unistd.h>

#include "base/alloc.h"
#include "host/process.h"

/* A daemon calls setsid() only after its parent has ended, so wait a second for that. */
#define GRACE_STEPS 20
#define GRACE_STEP_US 50000
#define NAMED_MAX 10

static int compare_pids(const void *left, const void *right)
{
	return *(const pid_t *)left - *(const pid_t *)right;
}

static void note(struct descendants *descendants, struct pids *pids,
		 const char *state, const char *advice)
{
	char **text = &descendants->note;

	if (!pids->count)
		return;
	qsort(pids->items, pids->count, sizeof(*pids->items), compare_pids);
	alloc_append(text, "%s%zu %s", *text ? ". " : "", pids->count, state);
	for (size_t i = 0; i < pids->count && i < NAMED_MAX; i++)
		alloc_append(text, "%s%d", i ? ", " : " (pid ", pids->items[i]);
	alloc_append(text, "%s); %s", pids->count > NAMED_MAX ? ", ..." : "",
		     advice);
}

void descendants_open(struct descendants *descendants,
		      const struct tracking *tracking, bool await_all)
{
	struct pids unwatched = {};

	*descendants = (struct descendants){
		.awaited = tracking->pid,
		.session = getsid(tracking->pid),
		.await_all = await_all,
	};
	if (tracking->pid && !tracking->children)
		unwatched = process_list_descendants(tracking->pid);
	note(descendants, &unwatched, "not watched", "add --children");
	free(unwatched.items);
}

void descendants_close(struct descendants *descendants)
{
	free(descendants->note);
}

static pid_t choose_next(const struct descendants *descendants,
			 const struct pids *running, struct waiter *waiter)
{
	for (size_t i = 0; i < running->count; i++) {
		pid_t pid = running->items[i];

		if ((descendants->await_all ||
		     getsid(pid) != descendants->session) &&
		    waiter_try_watch(waiter, pid))
			return pid;
	}
	return 0;
}

bool descendants_await_next(struct descendants *descendants,
			    struct source *source, struct waiter *waiter)
{
	struct pids running = {};
	pid_t next = 0;

	for (int step = 0; source->ops->running && step < GRACE_STEPS; step++) {
		free(running.items);
		running = source->ops->running(source);
		next = choose_next(descendants, &running, waiter);
		if (next || !running.count)
			break;
		usleep(GRACE_STEP_US);
	}
	if (!next)
		note(descendants, &running, "still running",
		     "add --children to wait");
	else if (!descendants->await_all)
		log_warning(
			"pid %d has ended; following its daemon, pid %d, until that ends or Ctrl+C",
			descendants->awaited, next);
	descendants->awaited = next ?: descendants->awaited;
	free(running.items);
	return next;
}
