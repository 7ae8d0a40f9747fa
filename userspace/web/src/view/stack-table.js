// SPDX-License-Identifier: GPL-2.0-or-later
/* The sortable table of stacks, a page at a time. */
import { FIELDS } from '../../dist/description.js';
import { bytesOverTime } from '../model/history.js';
import {
	bySuspicion, figureOf, identity, matchesSearch, total,
} from '../model/rows.js';
import { NUMBER, byId, element, fill } from './dom.js';
import * as format from './format.js';
import { sparkline } from './sparkline.js';
import { showStackDetail } from './stack-detail.js';

/** @import { Choice, Row, Stack } from '../model/types.js' */

const PAGE_ROWS = 12;
/** @type {Record<string, number>} */
const STEPS = {
	ArrowDown: 1, PageDown: PAGE_ROWS, End: Infinity,
	ArrowUp: -1, PageUp: -PAGE_ROWS, Home: -Infinity,
};
const GROWTH = {
	key: 'growth', heading: 'Growth', unit: 'GROWTH',
	meaning: 'Gained over the chosen range',
};

/** @type {Choice} */
let choice;
/** @type {Row[]} those that match the search, in order */
let rows = [];
let columns = [GROWTH];
let order = 'bytes';
let descending = true;
/** Index in `rows`; the page shown is the one that holds it. */
let selected = 0;

/**
 * @param {string} key
 * @param {string} text
 */
function heading(key, text, title = '') {
	return element('th', {
		title,
		id: `sort-${key}`,
		className: title && 'number',
		onclick: () => {
			descending = key === order ? !descending : key !== 'title';
			order = key;
			sort();
			select(0);
		},
	}, element('button', {}, text));
}

function sort() {
	/** @type {(a: Row, b: Row) => number} */
	const compare = order === 'verdict' ? bySuspicion : (a, b) =>
		order === 'title' ? b.stack.title.localeCompare(a.stack.title) :
			(figureOf(b, order) ?? 0) - (figureOf(a, order) ?? 0);

	rows.sort((a, b) => (descending ? 1 : -1) * compare(a, b) ||
		b[choice.measure] - a[choice.measure] || b.bytes - a.bytes);
	for (const cell of byId('headings').children)
		cell.ariaSort = cell.id !== `sort-${order}` ? null :
			descending ? 'descending' : 'ascending';
}

/**
 * Many stacks share an owner, so its callers stand under it.
 * @param {Row} row
 * @param {number} index
 * @param {Float64Array} history
 */
function tableRow(row, index, history) {
	const { title, allocator, frames, owner } = row.stack;

	return element('tr', {
		onclick: () => select(index, {}),
		ariaCurrent: index === selected ? 'true' : null,
	}, element('td', {},
		/* One tab stop for the table; arrows do the rest. */
		element('button.stack-name.code', {
			title, tabIndex: index === selected ? 0 : -1,
		}, format.frameName(title)),
		element('small', {}, [allocator, ...frames.slice(owner + 1,
			owner + 4).map(frame => frame.symbol)].join(' ← '))),
	element('td', {}, format.verdictBadge(row.verdict)),
	element('td.trend', {}, sparkline(history, choice.recording.intervals)),
	...columns.map(({ key, unit }) =>
		element('td', NUMBER, format.field(unit, figureOf(row, key)))));
}

/**
 * @param {number} index
 * @param {FocusOptions} [focus] to give it the focus too
 */
function select(index, focus) {
	selected = Math.max(0, Math.min(index, rows.length - 1));
	const start = selected - selected % PAGE_ROWS;
	const page = rows.slice(start, start + PAGE_ROWS);
	const histories = bytesOverTime(choice.recording,
		page.map(row => row.members));
	const noun = choice.search ? 'matching stack' :
		choice.baseline ? 'changed stack' : 'stack';
	const [previous, next] = ['previous-page', 'next-page'].map(
		id => byId(id, HTMLButtonElement));

	fill('stack-rows', page.map((row, at) =>
		tableRow(row, start + at, histories[at])));
	fill('stack-count', rows.length ? [`${format.count(start + 1)}–` +
		`${format.count(start + page.length)} of ` +
		`${format.counted(rows.length, noun)}, holding `,
	format.sizeFigure(total(rows, 'bytes'))] : [`No ${noun}s.`]);
	previous.disabled = start === 0;
	previous.onclick = () => select(start - PAGE_ROWS);
	next.disabled = start + page.length === rows.length;
	next.onclick = () => select(start + PAGE_ROWS);
	showStackDetail(choice, rows.at(selected));
	if (focus)
		byId('stack-rows').children[selected - start]
			?.querySelector('button')?.focus(focus);
}

/** @param {Stack | undefined} stack */
function indexOf(stack) {
	const at = rows.findIndex(row => row.stack === stack);

	return at >= 0 || !stack ? at :
		rows.findIndex(row => identity(row.stack) === identity(stack));
}

/** @param {Stack} stack */
export function revealStack(stack) {
	select(indexOf(stack), {});
}

/**
 * @param {Choice} next
 * @param {Row[]} all
 * @param {string} column to sort by anew, or empty
 */
export function showStacks(next, all, column) {
	const isNew = next.recording !== choice?.recording ||
		next.baseline !== choice.baseline;
	const kept = isNew || next.search !== choice.search ? undefined :
		rows.at(selected)?.stack;
	const focused = document.activeElement;
	const hadFocus = byId('stack-rows').contains(focused);

	choice = next;
	if (isNew) {
		columns = [GROWTH, ...FIELDS.filter(({ columnIf }) =>
			columnIf === 'bytes' || columnIf && next.recording.stacks
				.some(({ values }) => columnIf in values))];
		fill('headings', [heading('title', 'Owner'),
			heading('verdict', 'Verdict'),
			element('th.trend', {}, 'Trend'),
			...columns.map(one =>
				heading(one.key, one.heading, one.meaning))]);
		byId('stacks-and-detail').className =
			columns.length > 4 ? 'wide' : '';
	}
	descending ||= column !== '';
	order = column || order;
	rows = all.filter(row => (!next.baseline || row.growth) &&
		matchesSearch(row, next.search));
	sort();
	/* A new ranking shows its top, and the selection only if that is there. */
	const at = indexOf(kept);
	const isGone = column && (at >= PAGE_ROWS || !rows[at]?.[next.measure]);

	select(isGone ? 0 : at, hadFocus ? { preventScroll: true } : undefined);
	if (focused?.id === 'copy')
		document.getElementById('copy')?.focus();
}

byId('stack-rows').onkeydown = event => {
	if (STEPS[event.key]) {
		event.preventDefault();
		select(selected + STEPS[event.key], {});
	}
};
