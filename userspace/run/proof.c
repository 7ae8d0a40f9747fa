// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Takes the strays through their passes, with the module's records in between.
 */
#include "run/proof.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/status.h"
#include "base/units.h"
#include "host/limits.h"
#include "host/settle.h"
#include "inspect/holders.h"
#include "inspect/keepers.h"
#include "kernel/addresses.h"
#include "model/trend.h"

/* What is only in flight, such as in a CPU's registers, is elsewhere by then. */
#define PASS_GAP_MS 1000
/* The module's clock has coarse ticks. */
#define CLOCK_ERROR_MS 50
#define RECORDS_MAX 1000000000
/* The most that the reader takes for one record, when none of them is held. */
#define BYTES_PER_RECORD 64

struct inquiry {
	struct machine *machine;
	struct run *run;
	struct atlas atlas;
	struct strays strays;
	struct keepers keepers;
	/* When the strays were loaded, by units_monotonic_ms(). */
	uint64_t loaded_ms;
	uint64_t read_bytes, unread_bytes;
};

const struct option_spec proof_options[] = {
	{ 0, "scan", NULL, "prove what is lost, and name what holds the rest",
	  option_flag, offsetof(struct proof, is_wanted) },
	{},
};

int proof_open(struct proof *proof, struct run *run)
{
	machine_init(&proof->machine, &run->waiter);
	return proof->is_wanted ? machine_open(&proof->machine) : 0;
}

void proof_close(struct proof *proof)
{
	machine_close(&proof->machine);
}

static void choose_stacks(struct keepers *keepers,
			  const struct ranking *ranking, size_t traced)
{
	for (size_t i = 0;
	     i < ranking->row_count && keepers->count < KEEPERS_STACKS_MAX;
	     i++) {
		const struct stack *stack = ranking->rows[i].stack;

		if (i < traced || stack->trend.verdict == VERDICT_GROWING)
			keepers->stacks[keepers->count++].identity =
				stack->identity;
	}
}

static int load(struct inquiry *inquiry)
{
	struct memory *memory = &inquiry->machine->memory;
	struct memalloc_live_record *records;
	size_t count;

	if (addresses_read_layout(memory))
		return -1;
	records = addresses_read_records(RECORDS_MAX, &count);
	if (!records)
		return -1;
	inquiry->loaded_ms = units_monotonic_ms();
	strays_load(&inquiry->strays, memory, records, count);
	return 0;
}

static int drop_freed(struct inquiry *inquiry)
{
	uint64_t age_ms = units_monotonic_ms() - inquiry->loaded_ms;
	struct memalloc_live_record *records;
	size_t count;

	settle_rcu();
	records = addresses_read_records(RECORDS_MAX, &count);
	if (!records)
		return -1;
	strays_keep_live(&inquiry->strays, &inquiry->machine->memory, records,
			 count, age_ms - MIN(age_ms, CLOCK_ERROR_MS));
	free(records);
	return 0;
}

static int take_pass(struct inquiry *inquiry)
{
	struct memory *memory = &inquiry->machine->memory;
	struct strays *strays = &inquiry->strays;
	uint64_t begun_ms, marked_ms;

	if (strays->passes &&
	    run_wait(inquiry->run, units_monotonic_ms() + PASS_GAP_MS) ==
		    WAKE_SIGNAL) {
		memory->was_interrupted = true;
		return 0;
	}
	begun_ms = units_monotonic_ms();
	if (machine_survey(inquiry->machine, &inquiry->atlas, strays->profile))
		return -1;
	if (!strays_mark(strays, &inquiry->atlas))
		return 0;
	marked_ms = units_monotonic_ms();
	inquiry->read_bytes = strays->scan.read_bytes;
	/* An area that goes as it is read is missed by one pass, and by no other. */
	if (strays->passes == 1 ||
	    strays->scan.unread_bytes < inquiry->unread_bytes)
		inquiry->unread_bytes = strays->scan.unread_bytes;
	if (strays->passes == 1)
		keepers_draw(&inquiry->keepers, strays);
	strays_review(strays, &inquiry->atlas);
	log_debug("pass %u read %" PRIu64 " words in %" PRIu64
		  " ms, and leaves %zu objects",
		  strays->passes, inquiry->read_bytes / WORD,
		  marked_ms - begun_ms, strays->scan.targets.count);
	if (strays->scan.targets.count)
		return drop_freed(inquiry);
	inquiry->unread_bytes = 0;
	return 0;
}

static void conclude(struct inquiry *inquiry)
{
	const struct profile *profile = inquiry->run->profile;
	unsigned int missed = inquiry->run->source->missed_frees;

	if (profile_loss(profile, "missed_frees") || inquiry->unread_bytes)
		missed = ~0U;
	strays_conclude(&inquiry->strays, missed);
}

static void name_holders(const struct keepers *keepers,
			 const struct ranking *ranking)
{
	for (size_t i = 0; i < ranking->row_count; i++) {
		const struct row *row = &ranking->rows[i];
		const char *way = row->counts.lost_objects ? HELD_BY_NOTHING :
							     NULL;
		const char *doubt = NULL;
		const struct site *site;

		for (size_t j = 0; j < keepers->count; j++) {
			/* A few that a stale word holds do not speak for many that are lost. */
			if (keepers->stacks[j].identity ==
				    row->stack->identity &&
			    10 * keepers->stacks[j].held >
				    row->counts.lost_objects)
				way = keepers->stacks[j].way ?: way;
		}
		for (site = ranking_first_site(ranking, row); site;
		     site = ranking_next_site(ranking, site))
			doubt = doubt ?: site->stack->trend.doubt;
		for (site = ranking_first_site(ranking, row); site;
		     site = ranking_next_site(ranking, site)) {
			site->stack->trend.held_by = way;
			site->stack->trend.doubt = doubt;
		}
	}
}

#define note(profile, name, ...)                          \
	profile_add_note(profile, &(profile)->scan, name, \
			 profile_adopt(profile, alloc_printf(__VA_ARGS__)))

static void note_results(const struct inquiry *inquiry,
			 const struct ranking *ranking, bool is_whole)
{
	const struct strays *strays = &inquiry->strays;
	const struct counts *total = &ranking->total;
	struct profile *profile = strays->profile;

	if (is_whole)
		note(profile, "result",
		     "Scanned for %zu objects, in %u %s over %s: nothing points to %" PRIu64
		     ", with %" PRIu64 " more in doubt.",
		     strays->loaded, strays->passes,
		     strays->passes == 1 ? "pass" : "passes",
		     units_size(inquiry->read_bytes).text, total->lost_objects,
		     total->doubtful_objects);
	else
		note(profile, "interrupted",
		     "The scan was interrupted, so it proves nothing. Of %zu objects, it had yet to find a pointer to %zu.",
		     strays->loaded, strays->scan.targets.count);
	if (profile->sampled)
		note(profile, "sampled",
		     "Not proved: only the sampled objects were looked for, and their counts are not scaled. Leave out --sample-bytes.");
	if (profile_is_lower_bound(profile) || profile->blind_spots.count)
		note(profile, "untracked",
		     "Not proved: what was allocated unseen was not looked for, nor what it alone points to.");
	if (inquiry->run->source->missed_frees ||
	    profile_loss(profile, "missed_frees"))
		note(profile, "missed_frees",
		     "Not proved: some frees are not seen, so what they could have freed is only doubtful.");
	if (inquiry->unread_bytes)
		note(profile, "unread",
		     "Not proved: %s of the kernel's memory could not be read, so what is not held is only doubtful.",
		     units_size(inquiry->unread_bytes).text);
}

static int inquire(struct inquiry *inquiry, struct ranking *ranking)
{
	struct memory *memory = &inquiry->machine->memory;
	struct profile *profile = inquiry->run->profile;
	bool is_whole;

	if (load(inquiry))
		return -1;
	while (!memory->was_interrupted && strays_need_pass(&inquiry->strays)) {
		if (take_pass(inquiry))
			return -1;
	}
	is_whole = !memory->was_interrupted;
	if (is_whole)
		conclude(inquiry);
	ranking_free(ranking);
	ranking_build(ranking, profile, BY_IDENTITY);
	note_results(inquiry, ranking, is_whole);
	strays_free(&inquiry->strays);

	if (is_whole && inquiry->keepers.count) {
		machine_find_names(inquiry->machine);
		if (machine_survey(inquiry->machine, &inquiry->atlas, profile))
			return -1;
		keepers_trace(&inquiry->keepers, &inquiry->atlas);
	}
	name_holders(&inquiry->keepers, ranking);
	trend_sort(ranking);
	return 0;
}

/* The watch's own report is worth having, so a scan that does not fit is left out. */
static bool fits(struct proof *proof, struct run *run, size_t records)
{
	uint64_t fixed = machine_survey_bytes(&proof->machine);
	uint64_t needed = fixed + records * BYTES_PER_RECORD;
	uint64_t spare = limits_update();
	char *command, *reason;

	if (needed <= spare)
		return true;
	command = shortage_command(&run->shortage, run->profile,
				   MIN(records, spare / BYTES_PER_RECORD) / 4);
	reason = alloc_printf(
		"it was left out: %zu objects would take %s, and only %s can be spared. Samples take less: %s",
		records, units_size(needed).text, units_size(spare).text,
		command);
	profile_add_note(run->profile, &run->profile->blind_spots, "scan",
			 reason);
	free(reason);
	free(command);
	proof->is_incomplete = true;
	return false;
}

int proof_make(struct proof *proof, struct run *run, struct ranking *ranking,
	       size_t traced)
{
	struct inquiry *inquiry;
	size_t records;
	int err;

	if (!proof->is_wanted)
		return 0;
	if (addresses_count_records(&records))
		return -1;
	if (!fits(proof, run, records))
		return 0;
	inquiry = alloc_zeroed(1, sizeof(*inquiry));
	inquiry->machine = &proof->machine;
	inquiry->run = run;
	inquiry->strays.profile = run->profile;
	choose_stacks(&inquiry->keepers, ranking, traced);
	err = waiter_watch(&run->waiter, 0) ?: inquire(inquiry, ranking);
	proof->is_incomplete = proof->machine.memory.was_interrupted ||
			       inquiry->unread_bytes;
	strays_free(&inquiry->strays);
	atlas_close(&inquiry->atlas);
	free(inquiry);
	return err;
}

int proof_status(const struct proof *proof, const struct ranking *ranking,
		 int status)
{
	if (ranking->total.lost_objects)
		return STATUS_LEAK;
	return status == STATUS_OK && (proof->is_incomplete ||
				       ranking->profile->blind_spots.count) ?
		       STATUS_INCONCLUSIVE :
		       status;
}
