// SPDX-License-Identifier: GPL-2.0-or-later
/* Everything that is known of one stack. */
import { holdingsAt, watchedMs } from '../model/history.js';
import { verdictOf } from '../model/rows.js';
import { bar, element, factList, fill } from './dom.js';
import * as format from './format.js';
import { pasteText } from './paste.js';

/** @import { Calls, Choice, Recording, Row, Stack } from '../model/types.js' */

const MEANINGS = new Map([
	['growing', 'Kept rising, and its old objects stay: a likely leak.'],
	['levelled off', 'Stopped rising, as a cache or a pool does.'],
	['reclaimable', 'The kernel can free this when memory is short.'],
]);
const MAX_HOLDERS = 3;

/**
 * @param {Calls & {owner?: number}} calls
 * @param {string} search
 */
function frameList({ frames, owner = -1, truncated }, search) {
	const items = frames.map((frame, at) => element('li', {
		className: at < owner ? 'muted' : at === owner ? 'owner' : '',
	}, search && frame.searchText.includes(search) ?
		element('mark', {}, frame.text) : frame.text));

	if (!frames.length)
		return element('p', { className: 'muted' },
			'These bytes are counted, but have no stack.');
	return element('ol', { className: 'frames code', tabIndex: 0 },
		...items, truncated && element('li', { className: 'muted' },
			'… deeper frames were not kept'));
}

/**
 * @param {Recording} recording
 * @param {number[]} members
 */
function figuresAtEnd(recording, members) {
	const stacks = members.map(at => recording.stacks[at]);
	const { bytes } = holdingsAt(recording, recording.intervals.length - 1);
	const sumOf = (/** @type {(stack: Stack) => number | null} */ figure) =>
		stacks.reduce((sum, stack) => sum + (figure(stack) ?? 0), 0);

	return {
		held: members.reduce((sum, at) => sum + bytes[at], 0),
		allocated: sumOf(stack => stack.allocBytes),
		allocs: sumOf(stack => stack.allocs),
		error: Math.sqrt(sumOf(stack => stack.errorBytes ** 2)),
		oldestMs: stacks.reduce((oldest, stack) =>
			Math.max(oldest, stack.oldestMs ?? 0), 0),
	};
}

/**
 * Churn is put in its own figures, so that the two cannot disagree.
 * @param {Recording} recording
 * @param {Row} row
 */
function meaningOf(recording, { stack, members }) {
	if (stack.trend?.reason)
		return `Reason: ${stack.trend.reason}.`;
	if (stack.trend?.confidence === 'low')
		return 'Kept rising, but too seldom to be sure.';
	if (stack.verdict !== 'churn')
		return MEANINGS.get(stack.verdict) ?? '';
	const { held, allocated } = figuresAtEnd(recording, members);

	if (!held)
		return 'It held nothing at the end.';
	return allocated >= held ?
		`By the end, ${format.percent(allocated - held, allocated)} ` +
		'of what it allocated had been freed again.' : '';
}

/** @param {string[]} names */
function someOf(names) {
	return names.slice(0, MAX_HOLDERS).join(', ') +
		(names.length > MAX_HOLDERS ?
			`, and ${names.length - MAX_HOLDERS} more` : '');
}

/** @param {Stack[]} stacks */
function sizeTable(stacks) {
	/** @type {Map<number, number>} */
	const sizes = new Map();

	for (const { power, objects } of stacks.flatMap(stack => stack.sizes)) {
		if (objects)
			sizes.set(power, (sizes.get(power) ?? 0) + objects);
	}
	const most = Math.max(...sizes.values());
	const rows = [...sizes].sort((a, b) => a[0] - b[0]).map(
		([power, objects]) => element('tr', {},
			element('td', {}, `${format.bytes(2 ** power, 0)} – ` +
				format.bytes(2 ** (power + 1), 0)),
			element('td', {}, bar(objects / most)),
			element('td', { className: 'number' },
				format.count(objects))));

	return rows.length > 0 && element('table', { className: 'sizes' },
		element('caption', {}, 'Live allocations by size, at the end'),
		...rows);
}

/**
 * @param {Recording} recording
 * @param {number[]} members
 * @returns {[string, string | false][]}
 */
function factsAtEnd(recording, members) {
	const { held, allocated, allocs, error, oldestMs } =
		figuresAtEnd(recording, members);

	return [
		['Held at the end', format.counted(held, 'byte') +
			(error ? ` ± ${format.bytes(error)}` : '')],
		['Freed', allocated > 0 && allocated >= held &&
			`${format.percent(allocated - held, allocated)} of ` +
			`${format.bytes(allocated)} allocated`],
		['Ever allocated', allocs > 0 &&
			format.counted(allocs, 'time')],
		['Oldest', oldestMs > 0 && format.duration(oldestMs)],
	];
}

/**
 * @param {Stack} stack
 * @returns {[string, string | false][]}
 */
function proofFacts({ proof }) {
	return proof ? [
		['Lost', `${format.counted(proof.lostBytes, 'byte')} in ` +
			format.counted(proof.lostObjects, 'object')],
		['Doubtful', proof.doubtfulObjects > 0 &&
			`${format.count(proof.doubtfulObjects)}: ` +
			proof.doubt],
		['Held by', proof.heldBy],
	] : [];
}

/**
 * Over the whole recording it is the reader's own, where that gave one.
 * @param {Choice} choice
 * @param {Row} row
 */
function rateOf({ recording, from, to }, { stack: { trend }, growth }) {
	const spanMs = watchedMs(recording, from, to);

	if (trend && from === 0 && to === recording.intervals.length - 1)
		return trend.isPerRun ?
			`${format.signedBytes(trend.rate)} a run` :
			trend.rate !== 0 && format.rate(trend.rate, 60000);
	return spanMs > 0 && growth !== 0 && format.rate(growth, spanMs);
}

/**
 * @param {Choice} choice
 * @param {Row} row
 */
function facts(choice, row) {
	const { recording, baseline } = choice;
	const { stack, members } = row;

	return factList([
		...members.length ? proofFacts(stack) : [],
		['Growth rate', !baseline && rateOf(choice, row)],
		...factsAtEnd(recording, members),
		['At the peak', stack.peakBytes !== null &&
			format.counted(stack.peakBytes, 'byte')],
		['Temporary', stack.temporaries !== null &&
			format.counted(stack.temporaries, 'block')],
		['Allocator', [
			stack.allocator, ...stack.caches,
			stack.memoryClass !== 'other' &&
				stack.memoryClass.replace('_', ' '),
			stack.interrupt && 'in an interrupt',
		].filter(Boolean).join(' · ')],
		['Module', stack.module],
		['Command', someOf(stack.commands)],
		['Cgroup', someOf(stack.cgroups)],
		['Stack id', someOf(stack.stackIds)],
		['Identity', stack.id],
	]);
}

/**
 * @param {Recording} recording
 * @param {Row} row
 */
function copyButton(recording, row) {
	const button = element('button', { id: 'copy' }, 'Copy');

	button.onclick = async () => {
		try {
			await navigator.clipboard.writeText(
				pasteText(recording, row));
			button.textContent = 'Copied';
		} catch {
			button.textContent = 'The browser refused';
		}
	};
	return button;
}

/**
 * @param {Choice} choice
 * @param {Row | undefined} row
 */
export function showStackDetail(choice, row) {
	if (!row) {
		fill('detail', []);
		return;
	}
	const verdict = verdictOf(row);
	const { freer } = row.stack;

	fill('detail', [
		element('header', {},
			element('h2', { className: 'code' }, row.stack.title),
			row.members.length > 0 &&
				copyButton(choice.recording, row)),
		verdict && element('p', {}, format.verdictBadge(verdict), ' ',
			meaningOf(choice.recording, row)),
		!row.members.length &&
			element('p', {}, 'Only the baseline has this stack.'),
		facts(choice, row),
		sizeTable(row.members.map(at => choice.recording.stacks[at])),
		frameList(row.stack, choice.search),
		freer && element('h3', { id: 'freed' },
			`${format.count(freer.objects)} others were freed by`),
		freer && frameList(freer, choice.search),
	]);
}
