// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The kernel's allocators as a source of profiles: holds or joins the tracking
 * through a session, and reads snapshots.
 */
#include "kernel/source.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/units.h"
#include "host/caches.h"
#include "host/cgroups.h"
#include "host/context.h"
#include "kernel/loader.h"
#include "kernel/session.h"
#include "kernel/snapshot.h"
#include "model/ranking.h"
#include "symbols/builds.h"

#define SNAPSHOT_PATH MEMALLOC_PROC_DIR "/snapshot"
#define CONTROL_PATH MEMALLOC_PROC_DIR "/control"
#define ALIASES_LIFETIME_MS (10 * MS_PER_SECOND)
/* Dropping fewer swept sites than this is not worth reading all the others again. */
#define SWEPT_SITES_MIN 16384

struct kernel_source {
	struct source source;
	struct tracking tracking;
	int session_fd;
	struct snapshot_state state;
	bool has_stopped;
	/*
	 * Shared tracking cannot be stopped. If this is not 0, later allocations
	 * are left out instead.
	 */
	uint64_t stopped_at_ms;
	uint64_t aliases_expire_ms;
	/* The frames of this epoch whose builds have been noted. */
	uint64_t noted_epoch;
	size_t noted_frames;
	/* The module can filter only by a cgroup that exists, so this is done here. */
	const char *removed_cgroup;
};

/* The settings and the holder of the tracking under way. */
struct glance {
	struct profile *profile;
	struct snapshot_state state;
	char holder[128];
};

static struct kernel_source *to_kernel(struct source *source)
{
	return (struct kernel_source *)source;
}

static int read_snapshot(const char *request, enum snapshot_part part,
			 struct profile *profile, struct snapshot_state *state)
{
	FILE *stream = loader_open_report("snapshot", request);
	int err;

	if (!stream)
		return -1;
	err = snapshot_parse(stream, SNAPSHOT_PATH, part, profile, state);
	fclose(stream);
	return err;
}

/* The caller frees glance->profile, also after a failure. */
static int take_glance(struct glance *glance, enum snapshot_part part)
{
	const struct snapshot_state *state = &glance->state;

	*glance = (struct glance){ .profile = profile_new() };
	if (read_snapshot(NULL, part, glance->profile, &glance->state))
		return -1;
	if (!strcmp(state->holder_kind, "reader"))
		snprintf(glance->holder, sizeof(glance->holder), "pid %d (%s)",
			 state->holder_pid, state->holder_comm);
	else if (!strcmp(state->holder_kind, "load"))
		snprintf(glance->holder, sizeof(glance->holder),
			 "whoever loaded the module");
	else
		snprintf(glance->holder, sizeof(glance->holder),
			 "whoever wrote to " CONTROL_PATH);
	return 0;
}

static void refuse_busy(const char *reason)
{
	const char *cure = "wait for it, or run plain memalloc to read along";
	struct glance glance;

	if (!take_glance(&glance, SNAPSHOT_HEADER)) {
		if (strcmp(glance.state.holder_kind, "reader") != 0)
			cure = "to end it, write stop and then reset to " CONTROL_PATH;
		log_error("%s holds the tracking%s; %s", glance.holder,
			  strstr(reason, ", with ") ?: "", cure);
	}
	profile_free(glance.profile);
}

static int refuse_command(struct kernel_source *kernel, int err)
{
	struct session_status status;

	if (session_read_status(kernel->session_fd, &status))
		return -1;
	if (err == -EBUSY)
		refuse_busy(status.error);
	else if (err == -E2BIG)
		log_error("the filters are too long; use shorter names");
	else
		log_error("the module refused the settings: %s",
			  *status.error ? status.error : strerror(-err));
	return -1;
}

/* A reader that joins sees only what the holder's filters let through, so name them. */
static void announce_joining(const struct glance *glance)
{
	char *filters = NULL;

	for (const struct setting *s = settings; s->key; s++) {
		const char *value =
			notes_find(&glance->profile->settings, s->key);

		if (value && s->neutral && strcmp(value, s->neutral) != 0)
			alloc_append(&filters, " %s=%s", s->key, value);
	}
	if (glance->state.stopped)
		alloc_append(&filters, " state=stopped");
	log_message(filters ? LOG_LEVEL_WARNING : LOG_LEVEL_INFO,
		    "reading along with %s%s%s", glance->holder,
		    filters ? ", whose tracking has" : "", filters ?: "");
	free(filters);
}

static int send_start(int session_fd, const struct tracking *tracking)
{
	char *command = session_start_command(tracking);
	int err = session_send(session_fd, command);

	free(command);
	return err;
}

int kernel_source_role(struct source *source)
{
	struct session_status status;

	if (session_read_status(to_kernel(source)->session_fd, &status))
		return -1;
	return (int)status.role;
}

int kernel_source_restart(struct source *source)
{
	struct kernel_source *kernel = to_kernel(source);
	struct tracking tracking = kernel->tracking;
	int err;

	tracking.no_user_pages &= !tracking.needs_user_pages;
	err = send_start(kernel->session_fd, &tracking);
	/* Recording user pages only costs time: reports can leave them out. */
	if (err == -EBUSY && tracking.no_user_pages) {
		tracking.no_user_pages = false;
		err = send_start(kernel->session_fd, &tracking);
	}
	if (err && !(err == -EBUSY && kernel->tracking.yield))
		return refuse_command(kernel, err);
	return kernel_source_role(source);
}

int kernel_source_leave(struct source *source)
{
	struct kernel_source *kernel = to_kernel(source);

	close(kernel->session_fd);
	kernel->session_fd = loader_open("session", O_RDWR);
	return kernel->session_fd < 0 ? -1 : 0;
}

int kernel_source_set(struct source *source, const char *name,
		      const char *value)
{
	struct kernel_source *kernel = to_kernel(source);
	char *command = session_set_command(name, value);
	int err = session_send(kernel->session_fd, command);

	free(command);
	if (err == -EBUSY)
		return 1;
	return err ? refuse_command(kernel, err) : 0;
}

int kernel_source_gather_evidence(struct source *source, bool anonymous)
{
	const char *const names[] = { "old_frees",
				      anonymous ? "user_pages" : "page_cache" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (kernel_source_set(source, names[i], "1") < 0)
			return -1;
	}
	return 0;
}

static void describe_host(struct kernel_source *kernel, struct profile *profile)
{
	uint64_t now_ms = units_monotonic_ms();

	profile->time_ms = units_wall_clock_ms();
	if (now_ms < kernel->aliases_expire_ms)
		return;
	kernel->aliases_expire_ms = now_ms + ALIASES_LIFETIME_MS;
	caches_find_aliases(profile, CACHES_FOLDER);
	context_name_host(profile);
}

/* Note build ids at once: by the end, a module may be unloaded or replaced. */
static void note_builds(struct kernel_source *kernel, struct profile *profile)
{
	struct map seen = {};

	if (kernel->noted_epoch != profile->epoch)
		kernel->noted_frames = 0;
	kernel->noted_epoch = profile->epoch;
	while (kernel->noted_frames < profile->frame_count) {
		const struct frame *frame =
			profile->frames[kernel->noted_frames++];

		if (frame->unloaded ||
		    map_get(&seen, (uintptr_t)frame->module) != MAP_NONE)
			continue;
		map_set(&seen, (uintptr_t)frame->module, 0);
		builds_note(profile, frame->module,
			    builds_id_of_running(frame->module));
	}
	map_clear(&seen);
}

static bool counts_old_frees(const struct profile *profile)
{
	return !strcmp(notes_find(&profile->settings, "old_frees") ?: "",
		       "1") &&
	       !profile->sampled && !tracking_filters_by(profile, "pid") &&
	       !tracking_filters_by(profile, "cgroup") &&
	       !tracking_filters_by(profile, "comm");
}

/*
 * These filters apply only to the report, so they never change another reader's
 * tracking. A user page that the kernel is known to pin stays in the report.
 */
static void apply_own_filters(const struct tracking *tracking,
			      struct profile *profile)
{
	for (size_t i = 0; tracking->no_user_pages && i < profile->site_count;
	     i++) {
		struct site *site = profile->sites[i];

		if (site->class != CLASS_USER &&
		    site->class != CLASS_PAGE_CACHE)
			continue;
		if (site->cohorts && site->cohorts->checked)
			counts_keep_pinned(&site->counts, site->cohorts);
		else
			site_hide(site);
		if (!site->counts.objects)
			site->counts = (struct counts){};
	}
	if (tracking->module)
		profile_keep_module(profile, tracking->module);
	tracking_note(tracking, SETTING_LOCAL, profile);
}

/* A profile only grows, so it begins anew once most of its sites are gone. */
static void drop_swept_sites(struct kernel_source *kernel,
			     struct profile *profile)
{
	if (profile->site_count <
	    2 * kernel->state.live_sites + SWEPT_SITES_MIN)
		return;
	profile_renew(profile);
	kernel->state.sites = 0;
	kernel->aliases_expire_ms = 0;
}

int kernel_source_read_before(struct source *source, struct profile *profile,
			      uint64_t elapsed_ms, bool ages)
{
	struct kernel_source *kernel = to_kernel(source);
	const struct tracking *tracking = &kernel->tracking;
	const struct snapshot_state *state = &kernel->state;
	uint64_t generation = state->generation;
	char *request = NULL;
	int err;

	drop_swept_sites(kernel, profile);
	alloc_append(&request,
		     "known_sites=%" PRIu64 " generation=%" PRIu64
		     " known_unloads=%" PRIu64 " ages=%d",
		     state->sites, state->generation, state->unloads, ages);
	if (tracking->min_age_ms || tracking->strict)
		alloc_append(&request, " min_age_ms=%" PRIu64,
			     tracking->min_age_ms);
	if (elapsed_ms)
		alloc_append(&request, " before_ms=%" PRIu64, elapsed_ms);
	if (source->cohort_ms)
		alloc_append(&request,
			     " cohort_start_ms=%" PRIu64 " cohort_ms=%" PRIu64
			     " user_pins=%d",
			     source->cohort_start_ms, source->cohort_ms,
			     tracking->no_user_pages);
	err = read_snapshot(request, SNAPSHOT_WHOLE, profile, &kernel->state);
	free(request);
	if (err)
		return -1;
	if (state->idle && !tracking->yield)
		return log_error(
			"the tracking was ended by its holder; run memalloc again to start anew");
	if (state->stopped && tracking->must_record && !kernel->has_stopped)
		return log_error(
			"the tracking was stopped by its holder; to end it, write reset to %s",
			CONTROL_PATH);
	source->was_reset |= generation && generation != state->generation;
	source->missed_frees = state->unseen_frees;
	profile->has_old_frees = counts_old_frees(profile);
	describe_host(kernel, profile);
	note_builds(kernel, profile);
	apply_own_filters(tracking, profile);
	if (kernel->removed_cgroup) {
		profile_keep_cgroup(profile, kernel->removed_cgroup);
		profile_add_note(profile, &profile->settings, "cgroup",
				 kernel->removed_cgroup);
	}
	cgroups_note_removed(profile);
	return 0;
}

static int kernel_read(struct source *source, struct profile *profile,
		       bool ages)
{
	return kernel_source_read_before(
		source, profile, to_kernel(source)->stopped_at_ms, ages);
}

static int kernel_stop(struct source *source)
{
	struct kernel_source *kernel = to_kernel(source);
	int err = session_send(kernel->session_fd, "stop");
	struct glance glance;

	kernel->has_stopped = true;
	if (err != -EBUSY)
		return err ? refuse_command(kernel, err) : 0;
	err = take_glance(&glance, SNAPSHOT_HEADER);
	kernel->stopped_at_ms = glance.profile->elapsed_ms;
	profile_free(glance.profile);
	return err;
}

static void kernel_close(struct source *source)
{
	struct kernel_source *kernel = to_kernel(source);

	if (kernel->session_fd >= 0)
		close(kernel->session_fd);
	loader_release();
	free(kernel);
}

static const struct source_ops kernel_ops = {
	.read = kernel_read,
	.stop = kernel_stop,
	.close = kernel_close,
};

/*
 * A removed cgroup is accepted as a filter only if the tracking under way has
 * memory of it. Any other missing cgroup is an error.
 */
static void look_for_removed_cgroup(struct kernel_source *kernel,
				    const struct glance *glance)
{
	const char *path = kernel->tracking.cgroup;
	struct ranking ranking;

	if (!path || !glance->profile || !cgroups_is_removed(path))
		return;
	profile_keep_cgroup(glance->profile, path);
	ranking_build(&ranking, glance->profile, BY_CGROUP);
	if (ranking.row_count) {
		kernel->removed_cgroup = path;
		kernel->tracking.cgroup = NULL;
	}
	ranking_free(&ranking);
}

static int start_or_join(struct kernel_source *kernel)
{
	struct session_status before, after;
	int fd = loader_open("session", O_RDWR), err = -1;
	struct glance glance = {};

	kernel->session_fd = fd;
	if (fd < 0 || session_read_status(fd, &before))
		return -1;
	/*
	 * Look before joining: afterwards the snapshot names this reader as the
	 * holder. Only the search for a removed cgroup needs the stacks.
	 */
	if (before.generation &&
	    take_glance(&glance, kernel->tracking.cgroup ? SNAPSHOT_WHOLE :
							   SNAPSHOT_HEADER))
		goto out;
	look_for_removed_cgroup(kernel, &glance);
	if (kernel_source_restart(&kernel->source) < 0 ||
	    session_read_status(fd, &after))
		goto out;
	if (before.generation && after.generation == before.generation &&
	    after.role != KERNEL_ROLE_NONE)
		announce_joining(&glance);
	err = 0;
out:
	profile_free(glance.profile);
	return err;
}

struct source *kernel_source_open(const struct tracking *tracking)
{
	struct kernel_source *kernel;
	struct source *source;

	if (loader_acquire())
		return NULL;
	kernel = alloc_zeroed(1, sizeof(*kernel));
	kernel->tracking = *tracking;
	source = &kernel->source;
	*source = (struct source){
		.ops = &kernel_ops,
		.subject = "kernel allocators",
		.fd = -1,
		.wait_status = -1,
	};
	if (tracking->pid)
		snprintf(source->subject, sizeof(source->subject),
			 "kernel allocators for pid %d", tracking->pid);
	if (start_or_join(kernel)) {
		kernel_close(source);
		return NULL;
	}
	return source;
}
