// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Runs a scan: loads the module's records, takes the marking passes, traces the
 * holders, and adds the results to the profile.
 */
#include "run/scanner.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/status.h"
#include "base/units.h"
#include "host/limits.h"
#include "host/settle.h"
#include "kernel/addresses.h"
#include "kernel/loader.h"
#include "model/trend.h"
#include "output/progress.h"
#include "run/blame.h"

/* Time between the passes, for a pointer that was only in a register to be stored. */
#define PASS_GAP_MS 1000
/* The module's clock has coarse ticks. */
#define CLOCK_ERROR_MS 50
/* The reader's memory for one record in the worst case, when nothing is reached. */
#define BYTES_PER_RECORD 64
/* The dangling pointers may take this fraction of the index's budget. */
#define DANGLING_ONE_IN 2

struct scan_state {
	struct scanner *scanner;
	struct machine *machine;
	struct run *run;
	struct unreferenced set;
	struct stack_samples sampled;
	/* When the records were read, by units_monotonic_ms(). */
	uint64_t loaded_ms;
	uint64_t read_bytes, unread_bytes;
	/*
	 * In some pass the page tables could not be followed, or /proc/kcore's layout
	 * changed.
	 */
	bool was_unreliable;
};

static int option_references(const struct option_spec *spec, const char *text,
			     void *field)
{
	struct scanner *scanner = field;
	char *end;

	scanner->wants_references = true;
	scanner->refcounts.has_offset = text;
	if (!text)
		return 0;
	scanner->refcounts.offset =
		strtoull(text, &end, strpbrk(text, "xX") ? 16 : 10);
	if (end == text || *end || scanner->refcounts.offset > UINT32_MAX ||
	    scanner->refcounts.offset % sizeof(int32_t))
		return log_error(
			"--refs takes the count's offset in bytes, a multiple of 4 such as 40 or 0x28, not '%s'",
			text);
	return 0;
}

const struct option_spec scanner_options[] = {
	{ 0, "scan", NULL, "look for lost objects even if nothing grows",
	  option_flag, offsetof(struct scanner, is_wanted) },
	{ 0, "no-scan", NULL, "never read the kernel's memory", option_flag,
	  offsetof(struct scanner, is_forbidden) },
	{ 0, "refs", "[=OFFSET]",
	  "find the reference that is taken and never put", option_references },
	{},
};

static int note_dangling(void *context)
{
	struct scanner *scanner = context;
	struct memory *memory = &scanner->machine.memory;
	int err;

	/* Finding the CPUs' free slots takes the per-CPU offsets, which the module gives. */
	if (loader_acquire())
		return -1;
	scanner->holds_module = true;
	err = addresses_read_layout(memory) ?:
		      machine_map_memory(&scanner->machine,
					 scanner->run->profile);
	if (!err)
		dangling_find(&scanner->dangling, &scanner->machine.map,
			      memory->index_bytes / DANGLING_ONE_IN);
	machine_close_map(&scanner->machine);
	scanner->noted_ms = units_monotonic_ms();
	progress_clear();
	if (!err && memory->was_interrupted)
		return log_error("interrupted before the tracking had begun");
	return err;
}

static bool is_by_holder(const struct run *run)
{
	return run->options.grouping == BY_HOLDER;
}

const char *scanner_needed_by(const struct scanner *scanner,
			      const struct run *run)
{
	if (scanner->is_wanted)
		return "scan";
	if (scanner->wants_references)
		return "refs";
	return is_by_holder(run) ? "by holder" : NULL;
}

int scanner_open(struct scanner *scanner, struct run *run)
{
	machine_init(&scanner->machine, &run->waiter, scanner->threads);
	if (scanner->is_forbidden && scanner_needed_by(scanner, run))
		return log_error("--no-scan does not go with --%s",
				 scanner_needed_by(scanner, run));
	scanner->run = run;
	run->prepare = scanner->is_wanted ? note_dangling : NULL;
	run->prepare_context = scanner;
	scanner->is_open = scanner->is_wanted || is_by_holder(run);
	return scanner->is_open ? machine_open(&scanner->machine) : 0;
}

void scanner_close(struct scanner *scanner)
{
	dangling_free(&scanner->dangling);
	free(scanner->refcounts.items);
	machine_close(&scanner->machine);
	if (scanner->holds_module)
		loader_release();
}

static int load(struct scan_state *scan)
{
	struct memory *memory = &scan->machine->memory;
	struct memalloc_live_record *records;
	size_t count;

	records = addresses_read_records(ADDRESSES_RECORDS_MAX, &count);
	if (!records)
		return -1;
	scan->loaded_ms = units_monotonic_ms();
	stack_samples_draw(&scan->sampled, scan->run->profile, memory, records,
			   count);
	unreferenced_load(&scan->set, memory, records, count,
			  scan->loaded_ms - scan->scanner->noted_ms);
	return 0;
}

static int drop_freed(struct scan_state *scan)
{
	uint64_t age_ms = units_monotonic_ms() - scan->loaded_ms;
	struct memalloc_live_record *records;
	size_t count;

	settle_rcu();
	records = addresses_read_records(ADDRESSES_RECORDS_MAX, &count);
	if (!records)
		return -1;
	unreferenced_keep_live(&scan->set, &scan->machine->memory, records,
			       count, age_ms - MIN(age_ms, CLOCK_ERROR_MS));
	free(records);
	return 0;
}

/* Returns 1 if it was interrupted. */
static int mark(struct scan_state *scan)
{
	struct unreferenced *set = &scan->set;

	if (machine_map_memory(scan->machine, set->profile))
		return -1;
	if (!unreferenced_mark(set, &scan->machine->map))
		return 1;
	scan->read_bytes = set->scan.read_bytes;
	/*
	 * Keep the smaller figure: an area that is freed during a pass fails only in
	 * that pass.
	 */
	if (set->passes == 1 || set->scan.unread_bytes < scan->unread_bytes)
		scan->unread_bytes = set->scan.unread_bytes;
	scan->was_unreliable |= !scan->machine->map.mappings.is_known ||
				kcore_has_moved(&scan->machine->kcore);
	return 0;
}

static int review(struct scan_state *scan)
{
	struct unreferenced *set = &scan->set;

	log_debug("pass %u has left %zu objects", set->passes,
		  set->scan.targets.count);
	unreferenced_review(set, &scan->machine->map);
	return set->scan.targets.count ? drop_freed(scan) : 0;
}

/* The first pass also builds the index. Trace the holders at once, before memory changes. */
static int take_first_pass(struct scan_state *scan, uint64_t *marked_ms)
{
	struct unreferenced *set = &scan->set;
	struct index index;
	int err;

	index_open(&index, scan->machine->memory.index_bytes);
	set->scan.index = &index;
	err = mark(scan);
	*marked_ms = units_monotonic_ms();
	if (!err) {
		unreferenced_drop_decided(set);
		machine_find_names(scan->machine);
		stack_samples_trace(&scan->sampled, &scan->machine->map, &index,
				    set->dangling, &set->scan.targets);
	}
	set->scan.index = NULL;
	index_close(&index);
	err = err ?: review(scan);
	unreferenced_drop_decided(set);
	return err;
}

static int take_passes(struct scan_state *scan)
{
	struct memory *memory = &scan->machine->memory;
	struct unreferenced *set = &scan->set;
	uint64_t marked_ms;
	int err = take_first_pass(scan, &marked_ms);

	if (!set->scan.targets.count) {
		scan->unread_bytes = 0;
		scan->was_unreliable = false;
	} else if (!err && !memory->was_interrupted) {
		memory->was_interrupted =
			run_wait(scan->run, marked_ms + PASS_GAP_MS) ==
			WAKE_SIGNAL;
		if (!memory->was_interrupted)
			err = mark(scan) ?: review(scan);
	}
	return MIN(err, 0);
}

static void count_lost(struct scan_state *scan)
{
	const struct profile *profile = scan->run->profile;
	unsigned int missed = scan->run->source->missed_frees;

	if (profile_loss(profile, "missed_frees") || scan->unread_bytes ||
	    scan->was_unreliable)
		missed = ~0U;
	unreferenced_conclude(&scan->set, missed);
	unreferenced_find_roots(&scan->set);
}

static void fill_trends(const struct ranking *ranking)
{
	for (size_t i = 0; i < ranking->row_count; i++) {
		const struct row *row = &ranking->rows[i];
		struct trend trend = row->stack->trend;

		for (const struct site *site = ranking_first_site(ranking, row);
		     site; site = ranking_next_site(ranking, site)) {
			trend.doubt = trend.doubt ?: site->stack->trend.doubt;
			trend.lost_root = trend.lost_root ?:
						  site->stack->trend.lost_root;
		}
		if (!row->counts.doubtful_objects)
			trend.doubt = NULL;
		trend_assign(ranking, row, &trend);
	}
}

#define note(profile, name, ...)                          \
	profile_add_note(profile, &(profile)->scan, name, \
			 profile_adopt(profile, alloc_printf(__VA_ARGS__)))

static void note_results(const struct scan_state *scan,
			 const struct ranking *ranking, bool is_whole)
{
	const struct unreferenced *set = &scan->set;
	const struct counts *total = &ranking->total;
	struct profile *profile = set->profile;

	if (is_whole)
		note(profile, "result",
		     "Scanned for %zu objects, in %u %s over %s: nothing points to %" PRIu64
		     ", with %" PRIu64 " more in doubt.",
		     set->loaded, set->passes,
		     set->passes == 1 ? "pass" : "passes",
		     units_size(scan->read_bytes).text, total->lost_objects,
		     total->doubtful_objects);
	else
		note(profile, "interrupted",
		     "The scan was interrupted, so it proves nothing. Of %zu objects, %zu had no known pointer yet.",
		     set->loaded, set->scan.targets.count);
	if (total->probable_objects)
		note(profile, "probable",
		     "Probably lost, though stale words point to them: %" PRIu64
		     " objects, of %s.",
		     total->probable_objects,
		     units_size(total->probable_bytes).text);
	if (profile->sampled)
		note(profile, "sampled",
		     "Not proved: only the sampled objects were looked for, and their counts are not scaled. Leave out --sample-bytes.");
	if (profile_is_lower_bound(profile) || profile->blind_spots.count)
		note(profile, "untracked",
		     "Not proved: some allocations were not tracked. If one of those is lost, the scan misses it and whatever it points to.");
	if (scan->run->source->missed_frees ||
	    profile_loss(profile, "missed_frees"))
		note(profile, "missed_frees",
		     "Not proved: some frees were not seen, so objects that they could have freed count as doubtful, not as lost.");
	if (scan->was_unreliable)
		note(profile, "unread",
		     "Not proved: the kernel's page tables could not be followed, or RAM was added or removed during a pass, so objects that nothing points to count as doubtful, not as lost.");
	else if (scan->unread_bytes)
		note(profile, "unread",
		     "Not proved: %s of the kernel's memory could not be read, so objects that nothing points to count as doubtful, not as lost.",
		     units_size(scan->unread_bytes).text);
}

static int scan_and_report(struct scan_state *scan, struct ranking *ranking)
{
	struct memory *memory = &scan->machine->memory;
	struct profile *profile = scan->run->profile;
	bool is_whole;

	if (load(scan) || take_passes(scan))
		return -1;
	is_whole = !memory->was_interrupted;
	if (is_whole)
		count_lost(scan);
	ranking_free(ranking);
	ranking_build(ranking, profile, BY_IDENTITY);
	note_results(scan, ranking, is_whole);
	fill_trends(ranking);
	if (is_whole)
		blame_assign(&scan->sampled, ranking, profile);
	return 0;
}

/*
 * Whether the host can spare the memory for a scan. If not, the report goes out without
 * one, and if --scan asked for it, with a blind spot.
 */
static bool fits(struct scanner *scanner, struct run *run, size_t records)
{
	uint64_t needed, spare;
	char *command, *reason;

	if (machine_fits(&scanner->machine, records * BYTES_PER_RECORD, &needed,
			 &spare))
		return true;
	if (!scanner->is_wanted)
		return false;
	command = shortage_command(&run->shortage, run->profile,
				   MIN(records, spare / BYTES_PER_RECORD) / 4);
	reason = alloc_printf(
		"it was left out: %zu objects would take %s of RAM, and only %s can be spared. Sampling takes less: %s",
		records, units_size(needed).text, units_size(spare).text,
		command);
	profile_add_note(run->profile, &run->profile->blind_spots, "scan",
			 reason);
	free(reason);
	free(command);
	scanner->is_incomplete = true;
	return false;
}

/* Open the machine for a scan that no option asked for. A refusal is then no error. */
static bool is_allowed(struct scanner *scanner)
{
	if (!scanner->is_open && !scanner->is_refused) {
		log_set_quiet(true);
		scanner->is_refused = machine_open(&scanner->machine);
		scanner->is_open = !scanner->is_refused;
		log_set_quiet(false);
	}
	return scanner->is_open;
}

static void judge_again(struct observer *observer,
			const struct profile *profile)
{
	watch_add_scan(&observer->watch, profile);
	observer_judge(observer, profile);
}

/* --refs needs the counts of all suspects shown. The hint needs those of the first finding. */
static void find_refcounts(struct scanner *scanner,
			   const struct stack_samples *sampled,
			   const struct ranking *ranking)
{
	size_t rows = trend_count_suspects(ranking, scanner->run->options.top);

	scanner->refcounts.count = 0;
	for (size_t i = 0; i < rows; i++) {
		const struct stack *stack = ranking->rows[i].stack;
		const struct sampled_stack *samples =
			stack_samples_find(sampled, stack->identity);

		if (samples &&
		    (scanner->wants_references || stack->trend.finding == 1))
			refcounts_add(&scanner->refcounts,
				      &scanner->machine.map,
				      scanner->machine.types, samples);
	}
}

int scanner_run(struct scanner *scanner, struct run *run,
		struct observer *observer, size_t traced)
{
	struct scan_state *scan;
	size_t records;
	int err;

	if (scanner->is_forbidden || run->is_heap ||
	    !(scanner->is_open || observer->judgement.needs_scan) ||
	    !is_allowed(scanner))
		return 0;
	/* Judge without the earlier scan's results, so that what it cleared is traced again. */
	judge_again(observer, run->profile);
	if (addresses_count_records(&records) ||
	    addresses_read_layout(&scanner->machine.memory))
		return -1;
	if (!fits(scanner, run, records))
		return 0;
	scan = alloc_zeroed(1, sizeof(*scan));
	scan->scanner = scanner;
	scan->machine = &scanner->machine;
	scan->run = run;
	scan->set.profile = run->profile;
	scan->set.dangling = &scanner->dangling;
	blame_choose(&scan->sampled, run, &observer->ranking,
		     scanner->is_wanted ? traced : 0);
	err = waiter_watch(&run->waiter, 0) ?:
		      scan_and_report(scan, &observer->ranking);
	scanner->is_incomplete = scanner->machine.memory.was_interrupted ||
				 scan->unread_bytes || scan->was_unreliable;
	unreferenced_free(&scan->set);
	judge_again(observer, run->profile);
	if (!err && !scanner->machine.memory.was_interrupted)
		find_refcounts(scanner, &scan->sampled, &observer->ranking);
	stack_samples_free(&scan->sampled);
	free(scan);
	/* --refs goes on with this map. A command that it repeats must not inherit our priority. */
	if (scanner->wants_references)
		machine_restore_priority(&scanner->machine);
	else
		machine_close_map(&scanner->machine);
	return err;
}

/*
 * Most objects contain some small number, so require that BTF calls it a count. Every
 * page has a count, but a page that a driver allocates for itself is seldom shared.
 */
bool scanner_suggests_references(const struct scanner *scanner,
				 const struct ranking *ranking)
{
	for (size_t i = 0; !scanner->wants_references && i < ranking->row_count;
	     i++) {
		const struct row *row = &ranking->rows[i];
		const struct refcount *refcount = refcounts_first(
			&scanner->refcounts, row->stack->identity);

		if (refcount && refcount->is_certain &&
		    (refcount->cache || row->classes != 1U << CLASS_OTHER))
			return true;
	}
	return false;
}

int scanner_status(const struct scanner *scanner, const struct profile *profile,
		   int status)
{
	return status == STATUS_OK && ((scanner->is_wanted &&
					scanner->is_incomplete) ||
				       profile->blind_spots.count) ?
		       STATUS_INCONCLUSIVE :
		       status;
}
