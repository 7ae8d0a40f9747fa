// SPDX-License-Identifier: GPL-2.0-or-later
/* Everything that is known of one stack. */
import { holdingsAt, watchedMs } from '../model/history.js';
import { verdictOf } from '../model/rows.js';
import { bar, element, factList, fill } from './dom.js';
import * as format from './format.js';

/** @import { Choice, Frame, Recording, Row, Stack } from '../model/types.js' */

const MEANINGS = new Map([
	['growing', 'Kept rising and was not freed: a likely leak.'],
	['levelled off', 'Stopped rising, as a cache or a pool does.'],
	['churn', 'Most of what it allocated was freed again.'],
	['reclaimable', 'The kernel can free this when memory is short.'],
]);

/** @param {Frame} frame */
function frameText({ symbol, offset, module, source }) {
	return symbol + (offset ? `+0x${offset.toString(16)}` : '') +
		(module && ` [${module}]`) + (source && ` ${source}`);
}

/**
 * @param {Stack} stack
 * @param {string} search
 */
function frameList({ frames, owner, truncated }, search) {
	const items = frames.map((frame, at) => element('li', {
		className: at < owner ? 'muted' : at === owner ? 'owner' : '',
	}, search && frame.searchText.includes(search) ?
		element('mark', {}, frameText(frame)) : frameText(frame)));

	if (!frames.length)
		return element('p', { className: 'muted' },
			'These bytes are counted, but have no stack.');
	return element('ol', { className: 'frames code', tabIndex: 0 },
		...items, truncated && element('li', { className: 'muted' },
			'… deeper frames were not kept'));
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
	const stacks = members.map(at => recording.stacks[at]);
	const { bytes } = holdingsAt(recording, recording.intervals.length - 1);
	const held = members.reduce((sum, at) => sum + bytes[at], 0);
	const sumOf = (/** @type {(stack: Stack) => number | null} */ figure) =>
		stacks.reduce((sum, stack) => sum + (figure(stack) ?? 0), 0);
	const allocated = sumOf(stack => stack.allocBytes);
	const allocs = sumOf(stack => stack.allocs);
	const error = Math.sqrt(sumOf(stack => stack.errorBytes ** 2));
	const oldestMs = stacks.reduce(
		(oldest, stack) => Math.max(oldest, stack.oldestMs ?? 0), 0);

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
 * @param {Choice} choice
 * @param {Row} row
 */
function facts({ recording, baseline, from, to }, { stack, members, growth }) {
	const spanMs = watchedMs(recording, from, to);

	return factList([
		['Growth rate', !baseline && spanMs > 0 && growth !== 0 &&
			format.rate(growth, spanMs)],
		...factsAtEnd(recording, members),
		['Allocator', [
			stack.allocator, ...stack.caches,
			stack.memoryClass !== 'other' &&
				stack.memoryClass.replace('_', ' '),
			stack.interrupt && 'in an interrupt',
		].filter(Boolean).join(' · ')],
		['Module', stack.module],
		['Stack id', stack.id],
	]);
}

/** @param {Row} row */
function copyButton({ stack, bytes, objects }) {
	const text = [
		`${bytes} bytes in ${objects} ${stack.allocator} allocations`,
		...stack.frames.map(frame => `    ${frameText(frame)}`), '',
	].join('\n');
	const button = element('button', { id: 'copy' }, 'Copy');

	button.onclick = async () => {
		try {
			await navigator.clipboard.writeText(text);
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

	fill('detail', [
		element('header', {},
			element('h2', { className: 'code' }, row.stack.title),
			copyButton(row)),
		verdict && element('p', {}, format.verdictBadge(verdict), ' ',
			MEANINGS.get(verdict) ?? ''),
		!row.members.length &&
			element('p', {}, 'Only the baseline has this stack.'),
		facts(choice, row),
		sizeTable(row.members.map(at => choice.recording.stacks[at])),
		frameList(row.stack, choice.search),
	]);
}
