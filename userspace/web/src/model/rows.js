// SPDX-License-Identifier: GPL-2.0-or-later
/* Works out each stack's figures for a moment, a range or a comparison. */
import { holdingsAt } from './history.js';

/** @import { Choice, Recording, Row, Stack } from './types.js' */

/** @param {Stack} stack */
export function isUserPage({ memoryClass }) {
	return memoryClass === 'user' || memoryClass === 'page_cache';
}

/**
 * What must agree for two stacks to be the same one.
 * @param {Stack} stack
 */
function identity({ id, allocator, memoryClass }) {
	return `${id}\n${allocator}\n${memoryClass}`;
}

/**
 * @param {Choice} choice
 * @returns {Row[]}
 */
function rowsOverRange({ recording, from, to }) {
	const before = holdingsAt(recording, from);
	const now = holdingsAt(recording, to);

	return recording.stacks.map((stack, at) => ({
		stack,
		members: [at],
		bytes: now.bytes[at],
		objects: now.objects[at],
		growth: now.bytes[at] - before.bytes[at],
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
 * @param {Row} row
 * @param {string} search in lower case
 */
export function matchesSearch(row, search) {
	const { id, title, module, caches, frames } = row.stack;

	return !search ||
		frames.some(frame => frame.searchText.includes(search)) ||
		[id, title, module, verdictOf(row), ...caches].some(
			text => text.toLowerCase().includes(search));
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
