// SPDX-License-Identifier: GPL-2.0-or-later
/* Works out each stack's figures for a moment, a range or a comparison. */
import { growthBetween, holdingsAt } from './history.js';

/** @import { Choice, Recording, Row, Stack } from './types.js' */

const STACK_ID = 'stack_id ';

/** @param {Stack} stack */
export function isUserPage({ memoryClass }) {
	return memoryClass === 'user' || memoryClass === 'page_cache';
}

/**
 * What must agree for two stacks to be the same one.
 * @param {Stack} stack
 */
export function identity({ id, allocator, memoryClass }) {
	return `${id}\n${allocator}\n${memoryClass}`;
}

/**
 * @param {Choice} choice
 * @returns {Row[]}
 */
function rowsOverRange({ recording, from, to }) {
	const growth = growthBetween(recording, from, to);
	const now = holdingsAt(recording, to);

	return recording.stacks.map((stack, at) => ({
		stack,
		members: [at],
		bytes: now.bytes[at],
		objects: now.objects[at],
		growth: growth[at],
	}));
}

/**
 * @param {Choice} choice
 * @param {Recording} baseline
 */
function rowsAgainst({ recording, to }, baseline) {
	const before = holdingsAt(baseline, baseline.intervals.length - 1);
	const now = holdingsAt(recording, to);
	/** @type {Map<string, Row>} */
	const rows = new Map();
	const rowOf = (/** @type {Stack} */ stack) => {
		const key = identity(stack);
		const row = rows.get(key) ??
			{ stack, members: [], bytes: 0, objects: 0, growth: 0 };
		rows.set(key, row);
		return row;
	};

	recording.stacks.forEach((stack, at) => {
		const row = rowOf(stack);
		row.members.push(at);
		row.bytes += now.bytes[at];
		row.objects += now.objects[at];
		row.growth += now.bytes[at];
	});
	baseline.stacks.forEach((stack, at) => {
		rowOf(stack).growth -= before.bytes[at];
	});
	return [...rows.values()];
}

/**
 * The rows that pass the choice's filters, largest first. The search is not
 * applied, since some views highlight matches rather than hide the rest.
 * @param {Choice} choice
 */
export function computeRows(choice) {
	const { baseline, allocator, hideUserPages, measure } = choice;
	const rows = baseline ? rowsAgainst(choice, baseline) :
		rowsOverRange(choice);

	return rows.filter(({ stack }) =>
		(!allocator || stack.allocator === allocator) &&
		!(hideUserPages && isUserPage(stack)))
		.sort((a, b) => b[measure] - a[measure] || b.bytes - a.bytes);
}

/**
 * A verdict from the baseline says nothing about a stack that has since gone.
 * @param {Row} row
 */
export function verdictOf({ stack, members }) {
	return members.length ? stack.verdict : '';
}

/**
 * What a scan found nothing to point to.
 * @param {Row} row
 */
export function lostBytesOf({ stack, members }) {
	return members.length ? stack.proof?.lostBytes ?? 0 : 0;
}

/**
 * Puts the likelier leak first, as the reader does; 0 if neither is one.
 * @param {Row} a
 * @param {Row} b
 */
export function bySuspicion(a, b) {
	const grows = (/** @type {Row} */ row) =>
		Number(verdictOf(row) === 'growing');
	const [ofA, ofB] = [a.stack.trend, b.stack.trend];

	return lostBytesOf(b) - lostBytesOf(a) || grows(b) - grows(a) ||
		Number(ofB?.leads ?? 0) - Number(ofA?.leads ?? 0) ||
		(ofA?.finding ?? 0) - (ofB?.finding ?? 0);
}

/**
 * What is typed may be a whole line of a report, with its label or address.
 * @param {string} typed
 */
export function searchFor(typed) {
	return typed.trim().toLowerCase().replace(/\s+/g, ' ').replace(
		/^(0x[0-9a-f]{16}|owner|stack_name|freed_by|command|cgroup) /,
		'');
}

/**
 * @param {Row} row
 * @param {string} search from searchFor()
 */
export function matchesSearch(row, search) {
	const { id, stackIds, title, module, frames, proof } = row.stack;
	const { caches, commands, cgroups } = row.stack;
	const has = (/** @type {string} */ text) =>
		text.toLowerCase().includes(search);

	if (!search)
		return true;
	if (search.startsWith(STACK_ID))
		return stackIds.includes(search.slice(STACK_ID.length));
	return stackIds.includes(search) ||
		frames.some(frame => frame.searchText.includes(search)) ||
		[[id, title, module, verdictOf(row), proof?.heldBy ?? ''],
			caches, commands, cgroups].some(all => all.some(has));
}

/**
 * @param {Row[]} rows
 * @param {'bytes' | 'objects' | 'growth'} figure
 */
export function total(rows, figure) {
	return rows.reduce((sum, row) => sum + row[figure], 0);
}

/**
 * Whether there are two points to measure growth between.
 * @param {Choice} choice
 */
export function hasGrowth({ recording, baseline }) {
	return baseline !== null || recording.intervals.length > 1;
}
