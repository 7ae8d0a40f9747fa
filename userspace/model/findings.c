// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Gathers the suspects that have one cause into one finding, and ranks those.
 */
#include <sys/param.h>

#include "base/alloc.h"
#include "model/judgement.h"

/* Each suspect is compared with every finding so far, so those are limited. */
#define FINDINGS_COMPARED_MAX 256

struct finding {
	const struct stack_verdict *leader;
	uint64_t bytes;
	/* Its place before the findings were sorted, from 1. */
	uint32_t number;
};

/* Strings are interned, so their addresses stand for them. */
static bool same_function(const struct frame *a, const struct frame *b)
{
	return a->symbol == b->symbol && a->module == b->module && *a->symbol;
}

static bool same_call(const struct frame *a, const struct frame *b)
{
	return a->symbol == b->symbol && a->module == b->module &&
	       a->offset == b->offset;
}

/*
 * Two calls of one function count. One call that leads to both does not: that is
 * how a worker or a system call runs things that have nothing in common.
 */
int findings_shared_caller(const struct stack *a, const struct stack *b)
{
	for (uint32_t i = a->owner; i + 1 < a->depth; i++) {
		for (uint32_t j = b->owner; j + 1 < b->depth; j++) {
			if (same_function(a->frames[i], b->frames[j]) &&
			    a->frames[i]->offset != b->frames[j]->offset &&
			    same_call(a->frames[i + 1], b->frames[j + 1]))
				return (int)(i - a->owner);
		}
	}
	return -1;
}

/* A suspect whose holder is unknown may join any finding. */
static bool have_one_cause(const struct stack_verdict *leader,
			   const struct stack_verdict *other)
{
	const struct stack_series *a = leader->series, *b = other->series;

	if (b->scan.lost_root && a->scan.lost_root == b->scan.lost_root)
		return true;
	if ((b->scan.holder && b->scan.holder != a->scan.holder) ||
	    (b->scan.is_shared && !a->scan.is_shared))
		return false;
	if (a->kind == b->kind || a->identity == b->identity ||
	    (a->stack->depth && b->stack->depth &&
	     same_call(stack_culprit(a->stack), stack_culprit(b->stack))))
		return true;
	/* Two containers may run the same command, and make the same system calls. */
	if (!b->scan.holder && a->cgroup && b->cgroup && a->cgroup != b->cgroup)
		return false;
	return (leader->is_held && other->is_held &&
		(b->scan.holder || a->command == b->command)) ||
	       (growth_in_step(&leader->growth, &other->growth) &&
		findings_shared_caller(a->stack, b->stack) >= 0);
}

static int compare_numbers(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

/* Proof comes first. What a program, a timer or reclaim may yet free comes last. */
static unsigned int standing(const struct stack_verdict *verdict)
{
	if (!verdict->confidence)
		return 0;
	if (verdict->confidence == CONFIDENCE_HIGH)
		return 4 + !!verdict->series->scan.lost_objects;
	if (verdict->is_held)
		return 2;
	return verdict->needs_ms || verdict->needs_reclaim ? 1 : 3;
}

static uint64_t bytes_of(const struct stack_verdict *verdict)
{
	return verdict->series->scan.lost_bytes ?:
						  verdict->series->counts.bytes;
}

/*
 * Of related objects, the one nearest to their root is the leak, and only keeps the
 * others alive.
 */
static uint64_t distance_of(const struct stack_verdict *verdict)
{
	const struct stack_series *series = verdict->series;

	if (series->scan.lost_objects)
		return series->scan.lost_root != series->identity;
	return series->scan.distance ?: UINT64_MAX;
}

static int compare_suspects(const void *left, const void *right)
{
	const struct stack_verdict *a = left, *b = right;

	return compare_numbers(standing(b), standing(a))	       ?:
		       compare_numbers(distance_of(a), distance_of(b)) ?:
		       compare_numbers(bytes_of(b), bytes_of(a))       ?:
		       compare_numbers(a->series->identity,
				       b->series->identity);
}

static int compare_findings(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	return compare_numbers(standing(b->leader), standing(a->leader)) ?:
		       compare_numbers(b->bytes, a->bytes)		 ?:
		       compare_numbers(a->number, b->number);
}

/* Leaders first, so that no finding is pushed out of a report by another's rows. */
static int compare_members(const void *left, const void *right)
{
	const struct stack_verdict *a = left, *b = right;

	return compare_numbers(b->leads, a->leads)	       ?:
		       compare_numbers(a->finding, b->finding) ?:
		       compare_suspects(left, right);
}

static void rank(struct judgement *judgement, size_t suspects,
		 struct finding *findings, size_t count)
{
	uint32_t *ranks = alloc_zeroed(count + 1, sizeof(*ranks));

	qsort(findings, count, sizeof(*findings), compare_findings);
	for (size_t i = 0; i < count; i++) {
		ranks[findings[i].number] = i + 1;
		if (findings[i].leader->confidence == CONFIDENCE_HIGH)
			judgement->leaks++;
		else
			judgement->doubts++;
	}
	for (size_t i = 0; i < suspects; i++)
		judgement->verdicts[i].finding =
			ranks[judgement->verdicts[i].finding];
	qsort(judgement->verdicts, suspects, sizeof(struct stack_verdict),
	      compare_members);
	free(ranks);
}

struct findings {
	struct finding *items;
	size_t count;
};

/* Its number, or 0. */
static uint32_t find_cause(const struct findings *findings,
			   const struct stack_verdict *verdict)
{
	for (size_t i = 0; i < MIN(findings->count, FINDINGS_COMPARED_MAX);
	     i++) {
		if (have_one_cause(findings->items[i].leader, verdict))
			return i + 1;
	}
	return 0;
}

/* A node of an index stays for a leaked entry, whoever happened to allocate it. */
static uint32_t find_twin(const struct stack_verdict *verdicts, size_t count,
			  const struct stack_verdict *verdict)
{
	const struct stack_series *b = verdict->series;

	for (size_t i = 0;
	     b->scan.distance && i < MIN(count, FINDINGS_COMPARED_MAX); i++) {
		const struct stack_series *a = verdicts[i].series;

		if (verdicts[i].finding && a->pool == b->pool &&
		    a->scan.distance == b->scan.distance && !a->scan.holder &&
		    !b->scan.holder && !b->scan.is_shared && a->stack->depth &&
		    b->stack->depth &&
		    same_call(stack_owner(a->stack), stack_owner(b->stack)))
			return verdicts[i].finding;
	}
	return 0;
}

static void join(struct findings *findings, struct stack_verdict *verdict,
		 uint32_t number)
{
	verdict->leads = !number;
	if (verdict->leads) {
		number = findings->count + 1;
		*ARRAY_APPEND(findings->items, findings->count) =
			(struct finding){ verdict, 0, number };
	}
	findings->items[number - 1].bytes += bytes_of(verdict);
	verdict->finding = number;
}

/* A doubt begins a finding only once all that belong to the leaks have joined those. */
void findings_group(struct judgement *judgement)
{
	struct stack_verdict *verdicts = judgement->verdicts;
	struct findings findings = {};
	size_t count;

	if (judgement->count)
		qsort(verdicts, judgement->count, sizeof(*verdicts),
		      compare_suspects);
	for (count = 0; count < judgement->count && verdicts[count].confidence;
	     count++) {
		uint32_t number = find_cause(&findings, &verdicts[count]);

		if (number || verdicts[count].confidence == CONFIDENCE_HIGH)
			join(&findings, &verdicts[count], number);
	}
	for (struct stack_verdict *verdict = verdicts;
	     verdict != verdicts + count; verdict++) {
		if (!verdict->finding)
			join(&findings, verdict,
			     find_cause(&findings, verdict) ?:
				     find_twin(verdicts, count, verdict));
	}
	if (findings.count)
		rank(judgement, count, findings.items, findings.count);
	free(findings.items);
}
