// SPDX-License-Identifier: GPL-2.0-or-later
/* Works out each stack's figures for a moment, a range or a comparison. */
import { FIELDS, VERDICTS } from '../../dist/description.js';
import { growthBetween, holdingsAt } from './history.js';

/** @import { Choice, Row, Stack, Values } from './types.js' */

const STACK_ID = 'stack_id ';
const SEVERITY = [...VERDICTS.keys()];

/** @type {Record<string, (all: number[]) => number | undefined>} */
const MERGES = {
	SUM: all => all.reduce((sum, value) => sum + value),
	SQUARES: all => Math.round(Math.hypot(...all)),
	OLDEST: all => Math.max(...all),
	NEWEST: all => Math.min(...all),
	FIRST: all => all[0],
	ALONE: () => undefined,
};

/** @param {Stack} stack */
export function isUserPage(stack) {
	return stack.class === 'user' || stack.class === 'page_cache';
}

/** @param {{verdict: string}} one */
export function isSuspect({ verdict }) {
	return SEVERITY.indexOf(verdict) >= SEVERITY.indexOf('growing');
}

/**
 * The worse verdict first, and then the reader's own order.
 * @param {{verdict: string, stack: Stack}} a
 * @param {{verdict: string, stack: Stack}} b
 */
export function bySuspicion(a, b) {
	return SEVERITY.indexOf(b.verdict) - SEVERITY.indexOf(a.verdict) ||
		a.stack.rank - b.stack.rank || 0;
}

/**
 * @param {Stack[]} stacks the likeliest leak first
 * @returns {Values}
 */
function merged(stacks) {
	return stacks.length === 1 ? stacks[0].values : Object.fromEntries(
		FIELDS.map(({ key, merge }) => {
			const all = stacks.flatMap(one => one.values[key] ?? []);
			return [key, all.length ? MERGES[merge](all) : undefined];
		}));
}

/**
 * Stacks of two recordings are the same if these agree.
 * @param {Stack} stack
 */
export function identity(stack) {
	return `${stack.id}\n${stack.allocator}\n${stack.class}`;
}

/**
 * The rows that pass the choice's filters, largest first. The search is not
 * applied, since some views highlight matches rather than hide the rest.
 * @param {Choice} choice
 */
export function computeRows(choice) {
	const { recording, baseline, from, to, allocator, measure } = choice;
	const now = holdingsAt(recording, to);
	const growth = baseline ? now.bytes : growthBetween(recording, from, to);
	const before = baseline && holdingsAt(baseline);
	/** @type {Map<unknown, Row>} */
	const rows = new Map();
	const rowOf = (/** @type {Stack} */ stack) => {
		const key = baseline ? identity(stack) : stack;
		const row = rows.get(key) ?? {
			stack, members: [], values: {}, verdict: '',
			bytes: 0, objects: 0, growth: 0,
		};
		rows.set(key, row);
		return row;
	};

	for (const stack of recording.stacks) {
		const row = rowOf(stack);
		const { verdict, index } = stack;

		if (!row.members.length ||
		    bySuspicion({ stack, verdict }, row) < 0)
			Object.assign(row, { stack, verdict });
		row.members[row.stack === stack ? 'unshift' : 'push'](stack);
		row.bytes += now.bytes[index];
		row.objects += now.objects[index];
		row.growth += growth[index];
	}
	for (const stack of baseline?.stacks ?? [])
		rowOf(stack).growth -= before?.bytes[stack.index] ?? 0;
	for (const row of rows.values())
		row.values = merged(row.members);
	return [...rows.values()].filter(({ stack }) =>
		(!allocator || stack.allocator === allocator) &&
		!(choice.hideUserPages && isUserPage(stack)))
		.sort((a, b) => b[measure] - a[measure] || b.bytes - a.bytes);
}

/**
 * A column's figure: at the chosen time if the history has it, else at the end.
 * @param {Row} row
 * @param {string} key
 * @returns {number}
 */
export function figureOf(row, key) {
	return key === 'bytes' || key === 'objects' || key === 'growth' ?
		row[key] : row.values[key];
}

/**
 * @param {Row[]} rows
 * @param {string} key
 */
export function total(rows, key) {
	return rows.reduce((sum, row) => sum + (figureOf(row, key) ?? 0), 0);
}

/**
 * Each name once, of all of a row's stacks.
 * @param {Row} row
 * @param {'stack_ids' | 'caches' | 'commands' | 'cgroups'} key
 */
export function namesOf({ members }, key) {
	return [...new Set(members.flatMap(stack => stack[key].map(String)))];
}

/**
 * What is typed may be a whole line of a report, with its label or address.
 * @param {string} typed
 */
export function searchFor(typed) {
	return typed.trim().toLowerCase().replace(/\s+/g, ' ').replace(
		/^(0x[0-9a-f]{16}|owner|stack_name|freed_by|command|cgroup|holder|held_by) /,
		'');
}

/**
 * @param {Row} row
 * @param {string} search from searchFor()
 */
export function matchesSearch(row, search) {
	const { id, title, module, allocator, frames } = row.stack;
	const has = (/** @type {unknown} */ text) => typeof text === 'string' &&
		text.toLowerCase().includes(search);

	return !search ||
		namesOf(row, 'stack_ids').includes(search.replace(STACK_ID, '')) ||
		frames.some(frame => frame.searchText.includes(search)) ||
		[id, title, module, allocator, row.verdict].some(has) ||
		Object.values(row.values).some(has) ||
		row.members.some(({ caches, commands, cgroups }) =>
			[caches, commands, cgroups].some(all => all.some(has)));
}
