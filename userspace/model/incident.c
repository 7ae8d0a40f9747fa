// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Puts an incident into words.
 */
#include "model/incident.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/units.h"

const char *const incident_names[] = {
	[INCIDENT_KILL] = "oom_kill",
	[INCIDENT_HOST_KILL] = "host_oom_kill",
	[INCIDENT_NODE_KILL] = "node_oom_kill",
	[INCIDENT_CGROUP_KILL] = "cgroup_oom_kill",
	[INCIDENT_WRITE_FAILURE] = "write_failure",
	[INCIDENT_CRASH] = "crash",
	[INCIDENT_SERVICE_DIED] = "service_died",
	[INCIDENT_CUT_SHORT] = "cut_short",
	NULL,
};

static const char *const causes[] = {
	[INCIDENT_HOST_KILL] = "The host ran out of memory.",
	[INCIDENT_NODE_KILL] =
		"The NUMA nodes that a process was bound to ran out of memory.",
	[INCIDENT_WRITE_FAILURE] =
		"The service could not write for a while, as when the disk is full. It went on tracking.",
	[INCIDENT_CRASH] =
		"The host crashed, hung or lost power: the recording ends here, and the host has booted since.",
	[INCIDENT_SERVICE_DIED] =
		"The service was killed, or could not write any more. The host stayed up.",
	[INCIDENT_CUT_SHORT] =
		"The recording ends abruptly: the host crashed, the service was killed, the disk was full, or this is a copy.",
};

static char *describe_limit(const struct incident *kill)
{
	char *text = kill->limit_cgroup ?
			     alloc_printf("Cgroup %s", kill->limit_cgroup) :
			     alloc_string("A cgroup");

	alloc_append(&text, " reached its limit");
	if (kill->limit_bytes)
		alloc_append(&text, " of %s",
			     units_size(kill->limit_bytes).text);
	if (kill->charged_anonymous_bytes || kill->charged_shared_bytes)
		alloc_append(
			&text,
			", with %s anonymous, %s in tmpfs or shared, and %s in the kernel",
			units_size(kill->charged_anonymous_bytes).text,
			units_size(kill->charged_shared_bytes).text,
			units_size(kill->charged_kernel_bytes).text);
	alloc_append(&text, ".");
	return text;
}

char *incident_describe(const struct incident *incident)
{
	char *text;

	if (incident->kind == INCIDENT_KILL)
		return alloc_printf(
			"The OOM killer ended %" PRIu64
			" %s that memalloc could not find in the kernel's log.",
			incident->victims,
			incident->victims == 1 ? "process" : "processes");
	text = incident->kind == INCIDENT_CGROUP_KILL ?
		       describe_limit(incident) :
		       alloc_string(causes[incident->kind]);
	if (!incident->command)
		return text;
	alloc_append(&text, " The OOM killer ended %s (pid %u)%s%s",
		     incident->command, incident->pid,
		     incident->cgroup ? " in " : "", incident->cgroup ?: "");
	alloc_append(&text, ", which had %s of anonymous memory",
		     units_size(incident->anonymous_bytes).text);
	if (incident->shared_bytes)
		alloc_append(&text, " and %s of shared",
			     units_size(incident->shared_bytes).text);
	alloc_append(&text, ".");
	return text;
}
