// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Chooses the counts to watch, and puts what the tracer found into words.
 */
#include "run/references.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/units.h"
#include "model/trend.h"
#include "output/names.h"
#include "output/progress.h"
#include "run/stacks.h"
#include "symbols/builds.h"
#include "symbols/lines.h"

#define WATCH_MS (120 * MS_PER_SECOND)
#define STEP_MS 100
#define QUIET_MIN_MS MS_PER_SECOND
#define QUIET_MAX_MS (WATCH_MS / 4)
/* A history shows this many changes, each with this many callers above its named frame. */
#define HISTORY_CHANGES 32
#define HISTORY_CALLERS 2
/* What pin_user_pages() adds to a small page's count. */
#define PIN_REFERENCES 1024

static size_t rows_shown(const struct references *references)
{
	return trend_count_suspects(references->ranking,
				    references->run->options.top);
}

static bool is_worth_watching(const struct ranking *ranking,
			      const struct stack *stack)
{
	return stack->trend.confidence >=
	       ranking->rows->stack->trend.confidence;
}

/*
 * Whether the finding's leading stack has a known count. Its other objects hang on that
 * stack's, so their counts need no watching.
 */
static bool is_led_by_count(const struct references *references,
			    const struct stack *stack)
{
	const struct tracer *tracer = &references->tracer;

	for (size_t i = 0; i < tracer->subject_count; i++) {
		const struct subject *subject = &tracer->subjects[i];

		if (subject->stack != stack && subject->stack->trend.leads &&
		    subject->stack->trend.finding == stack->trend.finding &&
		    subject->refcount.cache && subject->refcount.is_certain)
			return true;
	}
	return false;
}

static void add_subjects(struct references *references, const struct row *row,
			 uint64_t busy_ms)
{
	const struct refcounts *refcounts = &references->scanner->refcounts;
	struct tracer *tracer = &references->tracer;

	for (size_t i = 0; i < refcounts->count; i++) {
		struct subject *subject;

		if (refcounts->items[i].identity != row->stack->identity ||
		    is_led_by_count(references, row->stack))
			continue;
		subject = ARRAY_APPEND(tracer->subjects, tracer->subject_count);
		subject->refcount = refcounts->items[i];
		subject->stack = row->stack;
		subject->is_movable = row->classes & (1U << CLASS_USER |
						      1U << CLASS_PAGE_CACHE);
		subject->quiet_ms =
			MIN(QUIET_MIN_MS +
				    MAX(busy_ms, row->stack->trend.overdue_ms),
			    QUIET_MAX_MS);
	}
}

void references_begin(struct references *references, struct scanner *scanner,
		      const struct ranking *ranking, uint64_t busy_ms)
{
	struct machine *machine = &scanner->machine;

	if (!scanner->wants_references)
		return;
	*references = (struct references){ scanner->run, scanner, ranking };
	for (size_t i = 0; i < rows_shown(references); i++) {
		if (is_worth_watching(ranking, ranking->rows[i].stack))
			add_subjects(references, &ranking->rows[i], busy_ms);
	}
	if (scanner->is_refused)
		references->refusal =
			"this host does not allow reading the kernel's memory; --scan says why";
	else if (scanner->run->waiter.signal)
		references->refusal = "memalloc was interrupted";
	else if (!machine->has_map)
		references->refusal =
			"it needs a scan, and the host could not spare the memory for one";
	if (references->refusal || !references->tracer.subject_count)
		return;
	references->refusal = tracer_open(&references->tracer, &machine->map,
					  machine->symbolizer);
	/* The verdicts are in, and the tracking would only add its cost. */
	run_end_tracking(scanner->run);
	references->is_watching = !references->refusal &&
				  tracer_step(&references->tracer);
	references->end_ms = units_monotonic_ms() + WATCH_MS;
}

enum wake references_wait(struct references *references, struct run *run,
			  uint64_t deadline_ms)
{
	while (references->is_watching) {
		enum wake wake = run_wait(
			run, MIN(deadline_ms, units_monotonic_ms() + STEP_MS));

		progress_show("Watching the references of new objects: %" PRIu64
			      " writes so far. Ctrl+C ends early.",
			      references->tracer.traps);
		references->is_watching = tracer_step(&references->tracer) &&
					  units_monotonic_ms() <
						  references->end_ms &&
					  wake != WAKE_SIGNAL;
		if (wake != WAKE_DEADLINE ||
		    units_monotonic_ms() >= deadline_ms)
			return wake;
	}
	return deadline_ms == WAIT_FOREVER && run->waiter.process.fd < 0 ?
		       WAKE_DEADLINE :
		       run_wait(run, deadline_ms);
}

/* Adds a line for the frame, after one for each function that is inlined there. */
static void append_frame(char **text, struct run *run, const char *prefix,
			 const struct frame *frame, bool with_inlined)
{
	struct resolved_frames resolved;

	if (!notes_find(&run->profile->build_ids, frame->module))
		builds_note(run->profile, frame->module,
			    builds_id_of_running(frame->module));
	resolved = lines_resolve(run_lines(run), run->profile, *frame);
	for (size_t i = with_inlined ? 0 : resolved.count - 1;
	     i < resolved.count; i++) {
		char *name = names_frame(&resolved.frames[i], true);

		alloc_append(text, "%s%s%s", *text ? "\n" : "", prefix, name);
		free(name);
	}
	free(resolved.frames);
}

static const char *name_of(struct run *run, const struct writer *writer)
{
	char *text = NULL;

	append_frame(&text, run, "", writer->name, false);
	return profile_adopt(run->profile, text);
}

static const char *stack_of(struct run *run, const struct writer *writer)
{
	char *text = NULL;

	for (unsigned int i = 0; i < writer->depth; i++)
		append_frame(&text, run, "", &writer->frames[i], true);
	return profile_adopt(run->profile, text);
}

static const char *history_of(struct run *run, const struct answer *answer)
{
	const struct ref_changes *changes = &answer->example->changes;
	char *text = NULL;

	for (unsigned int i = 0; i < changes->count; i++) {
		const struct ref_change *change = &changes->items[i];
		const struct writer *writer = change->writer;

		if (i + HISTORY_CHANGES < changes->count &&
		    change != answer->leftover.get)
			continue;
		alloc_append(&text, "%s%+" PRId64 "%s%s", text ? "\n" : "",
			     change->amount,
			     writer->is_interrupt ? " in an interrupt" : "",
			     change == answer->leftover.get ? ", never put" :
							      "");
		for (const struct frame *frame = writer->frames;
		     frame < writer->frames + writer->depth &&
		     frame - writer->name <= HISTORY_CALLERS;
		     frame++)
			append_frame(&text, run, "    ", frame, false);
	}
	return profile_adopt(run->profile, text);
}

static bool has_other_count(const struct tracer *tracer,
			    const struct subject *subject)
{
	for (size_t i = 0; i < tracer->subject_count; i++) {
		const struct subject *other = &tracer->subjects[i];

		if (other != subject && other->stack == subject->stack &&
		    other->refcount.is_certain && other->leaked_count)
			return true;
	}
	return false;
}

/* Why confidence is low, as the end of a sentence, which may be empty. NULL if it is high. */
static const char *doubt_of(const struct tracer *tracer, const struct row *row,
			    const struct subject *subject,
			    const struct answer *answer)
{
	if (answer_rank(answer) == ANSWER_FIRST)
		return ", but it is only their first reference, which any object in use has";
	if (answer_rank(answer) == ANSWER_FIRST_WITH_PUT &&
	    has_other_count(tracer, subject))
		return ", but another count of theirs may hold it";
	if (answer->clear_votes < 2 ||
	    2 * (size_t)answer->clear_votes <= subject->leaked_count)
		return answer->clear_votes < answer->votes ?
			       ", but another get could be the one" :
			       "";
	if (row->stack->trend.finding > 1 && !row->counts.lost_objects)
		return ", but an earlier finding's objects may hold it";
	return NULL;
}

static void describe(struct trend *trend, const struct references *references,
		     const struct row *row, const struct subject *subject)
{
	struct answer answer = tracer_answer(subject);
	const char *doubt =
		doubt_of(&references->tracer, row, subject, &answer);
	struct run *run = references->run;
	const struct leftover *leftover = &answer.leftover;
	char *text =
		alloc_printf("%" PRId64 " never put, in ", leftover->amount);

	if (subject->refcount.cache)
		alloc_append(&text, "the count at +%u",
			     subject->refcount.offset);
	else
		alloc_append(&text, "the page's count%s",
			     leftover->amount == PIN_REFERENCES ?
				     ", which is one pin" :
				     "");
	trend->refs = profile_adopt(run->profile, text);
	trend->taken_by = name_of(run, leftover->get->writer);
	trend->taken_confidence =
		confidence_names[doubt ? CONFIDENCE_LOW : CONFIDENCE_HIGH];
	trend->taken_evidence = profile_adopt(
		run->profile,
		alloc_printf("%u of %zu leaked objects show it%s", answer.votes,
			     subject->leaked_count, doubt ?: ""));
	trend->taken_stack = stack_of(run, leftover->get->writer);
	if (leftover->put)
		trend->missing_put = name_of(run, leftover->put);
	else
		trend->history = history_of(run, &answer);
}

/* The watched count that has the best answer for a finding; or NULL. */
static const struct subject *best_of(const struct tracer *tracer,
				     uint32_t finding)
{
	const struct subject *best = NULL;
	unsigned int most = 0;

	for (size_t i = 0; i < tracer->subject_count; i++) {
		const struct subject *subject = &tracer->subjects[i];
		struct answer answer = tracer_answer(subject);
		unsigned int score =
			answer.votes + LEAKED_MAX * answer_rank(&answer);

		if (subject->stack->trend.finding == finding && score > most) {
			most = score;
			best = subject;
		}
	}
	return best;
}

static const char *why_no_answer(const struct references *references,
				 uint32_t finding)
{
	const struct tracer *tracer = &references->tracer;
	const struct ranking *ranking = references->ranking;

	if (references->refusal)
		return references->refusal;
	for (size_t i = 0; i < ranking->row_count; i++) {
		const struct stack *stack = ranking->rows[i].stack;

		if (stack->trend.finding == finding &&
		    stack_has_function(stack, "percpu_ref_init"))
			return "its objects have a per-CPU count, which no watchpoint can follow";
	}
	for (size_t i = 0; i < tracer->subject_count; i++) {
		const struct subject *subject = &tracer->subjects[i];

		if (subject->stack->trend.finding == finding &&
		    (subject->refcount.is_certain || !subject->leaked_count))
			return "no object was seen from its allocation to its leak";
	}
	return references->scanner->refcounts.has_offset ?
		       "its objects are not slab objects, or are too small for that offset" :
		       "no word of its objects behaves like a count; try --refs=OFFSET";
}

static void answer_finding(const struct references *references,
			   const struct row *leader)
{
	uint32_t finding = leader->stack->trend.finding;
	const struct subject *best = best_of(&references->tracer, finding);
	const struct row *row = leader;
	struct trend trend;

	while (best && row->stack != best->stack)
		row++;
	trend = row->stack->trend;
	if (best)
		describe(&trend, references, row, best);
	else
		trend.refs = profile_adopt(
			references->run->profile,
			alloc_printf("not followed: %s",
				     why_no_answer(references, finding)));
	trend_assign(references->ranking, row, &trend);
}

void references_end(struct references *references)
{
	if (!references->run)
		return;
	for (size_t i = 0; i < rows_shown(references); i++) {
		const struct row *row = &references->ranking->rows[i];

		if (row->stack->trend.leads &&
		    is_worth_watching(references->ranking, row->stack))
			answer_finding(references, row);
	}
	tracer_close(&references->tracer);
	machine_close_map(&references->scanner->machine);
	*references = (struct references){};
}
