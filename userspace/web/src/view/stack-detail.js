// SPDX-License-Identifier: GPL-2.0-or-later
/* Everything that is known of one row. */
import { FIELDS, VERDICTS } from '../../dist/description.js';
import { holdingsAt, watchedMs } from '../model/history.js';
import { namesOf } from '../model/rows.js';
import { NUMBER, bar, element, factList, fill } from './dom.js';
import * as format from './format.js';
import { pasteText } from './paste.js';

/** @import { Choice, Row, Stack, Values } from '../model/types.js' */
/** @import { Fact } from './dom.js' */

const MAX_NAMES = 3;

/**
 * @param {Pick<Stack, 'frames' | 'truncated'> & {owner?: number}} calls
 * @param {string} search
 */
function frameList({ frames, owner = -1, truncated }, search) {
	return element('ol', { className: 'frames code', tabIndex: 0 },
		...frames.map((frame, at) => element('li', {
			className: at < owner ? 'muted' :
				at === owner ? 'owner' : '',
		}, search && frame.searchText.includes(search) ?
			element('mark', {}, frame.text) : frame.text)),
		(truncated || !frames.length) &&
			element('li.muted', {}, '… no more frames were kept'));
}

/** @param {string[]} names */
function someOf(names) {
	return names.slice(0, MAX_NAMES).join(', ') + (names.length > MAX_NAMES ?
		`, and ${names.length - MAX_NAMES} more` : '');
}

/** @param {Stack[]} stacks */
function sizeTable(stacks) {
	const sizes = new Array(64).fill(0);

	for (const [power, objects] of stacks.flatMap(stack => stack.sizes))
		sizes[power & 63] += objects;
	return sizes.some(Boolean) && element('table.sizes', {},
		element('caption', {}, 'Live allocations by size'),
		...sizes.map((objects, power) => objects > 0 && element('tr', {},
			element('td', {}, `${format.bytes(2 ** power, 0)} – ` +
				format.bytes(2 ** (power + 1), 0)),
			element('td', {}, bar(objects / Math.max(...sizes))),
			element('td', NUMBER, format.count(objects)))));
}

/**
 * @param {Choice} choice
 * @param {Row} row
 * @param {Values} values
 */
function facts({ recording, baseline, from, to }, row, values) {
	const { stack, growth } = row;
	const spanMs = baseline ? 0 : watchedMs(recording, from, to);
	const isWhole = !from && to === recording.intervals.length - 1;

	return factList([
		/* For the whole recording, show the rate that the reader measured. */
		['Growth rate', spanMs > 0 && growth !== 0 &&
			!(isWhole && values.rate) && format.rate(growth, spanMs)],
		...FIELDS.map(field => /** @type {Fact} */ ([field.heading,
			Boolean(field.heading && values[field.key]) &&
				format.field(field.unit, values[field.key]),
			`${field.meaning}, at the recording's end`])),
		['Allocator', [stack.allocator, ...namesOf(row, 'caches'),
			stack.class !== 'other' && stack.class.replace('_', ' '),
			stack.interrupt && 'in an interrupt',
		].filter(Boolean).join(' · ')],
		['Module', stack.module],
		[values.holder ? 'Allocating task' : 'Command',
			someOf(namesOf(row, 'commands'))],
		['Cgroup', someOf(namesOf(row, 'cgroups'))],
		['Stack id', someOf(namesOf(row, 'stack_ids'))],
		['Identity', stack.id],
	]);
}

/** @param {string} text */
function copyButton(text) {
	const button = element('button', { id: 'copy' }, 'Copy');

	button.onclick = async () => {
		button.textContent = await navigator.clipboard?.writeText(text)
			.then(() => 'Copied', () => '') || 'The browser refused';
	};
	return button;
}

/**
 * @param {Choice} choice
 * @param {Row | undefined} row
 */
export function showStackDetail(choice, row) {
	if (!row)
		return fill('detail', []);
	const { stack, members, verdict } = row;
	const freer = stack.freed_stack;
	const held = holdingsAt(choice.recording);
	const [bytes, objects] = [held.bytes, held.objects].map(all =>
		members.reduce((sum, { index }) => sum + all[index], 0));
	const values = { ...row.values, bytes, objects };

	fill('detail', [
		element('header', {}, element('h2.code', {}, stack.title),
			members.length > 0 && copyButton(
				pasteText(choice.recording, stack, values))),
		element('p', {}, format.verdictBadge(verdict), ' ',
			members.length ? VERDICTS.get(verdict) ?? '' :
				'Only the baseline has this stack.'),
		facts(choice, row, values),
		sizeTable(members),
		frameList(stack, choice.search),
		freer.objects > 0 && element('h3', { id: 'freed' },
			`${format.count(freer.objects)} others were freed by`),
		freer.objects > 0 && frameList(freer, choice.search),
	]);
}
