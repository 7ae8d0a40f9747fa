// SPDX-License-Identifier: GPL-2.0-or-later
/* The sortable table of stacks, a page at a time. */
import { bytesOverTime } from '../model/history.js';
import {
	bySuspicion, identity, lostBytesOf, matchesSearch, total, verdictOf,
} from '../model/rows.js';
import { byId, element, fill } from './dom.js';
import * as format from './format.js';
import { sparkline } from './sparkline.js';
import { showStackDetail } from './stack-detail.js';

/** @import { Choice, Row, Stack } from '../model/types.js' */

const PAGE_ROWS = 12;
/** From the least worrying to the most. */
const VERDICTS = ['churn', 'reclaimable', 'levelled off', 'growing'];

/**
 * Each column's ascending order, by its data-sort name in page.html.
 * @type {Record<string, (a: Row, b: Row) => number>}
 */
const ORDERS = {
	title: (a, b) => a.stack.title.localeCompare(b.stack.title),
	verdict: (a, b) =>
		VERDICTS.indexOf(verdictOf(a)) - VERDICTS.indexOf(verdictOf(b)),
	growth: (a, b) => a.growth - b.growth,
	bytes: (a, b) => a.bytes - b.bytes,
	objects: (a, b) => a.objects - b.objects,
	peak: (a, b) => (a.stack.peakBytes ?? 0) - (b.stack.peakBytes ?? 0),
	calls: (a, b) => (a.stack.allocs ?? 0) - (b.stack.allocs ?? 0),
	temporaries: (a, b) =>
		(a.stack.temporaries ?? 0) - (b.stack.temporaries ?? 0),
};

/**
 * Many stacks share an owner; its callers tell them apart.
 * @param {Stack} stack
 */
function subtitle({ allocator, frames, owner }) {
	return [allocator, ...frames.slice(owner + 1, owner + 4).map(
		frame => `← ${frame.symbol}`)].join(' ');
}

/** @param {Stack} stack */
function heapCells({ peakBytes, allocs, temporaries }) {
	return [
		peakBytes !== null && format.sizeFigure(peakBytes),
		allocs !== null && format.count(allocs),
		temporaries !== null && format.count(temporaries),
	].map(figure => element('td', { className: 'number' }, figure));
}

/**
 * @param {Row} row
 * @param {SVGElement} trend
 * @param {boolean} isHeap
 */
function tableRow(row, trend, isHeap) {
	const number = { className: 'number' };

	return element('tr', {},
		element('td', {},
			element('button', {
				className: 'stack-name code',
				title: row.stack.title,
			}, format.frameName(row.stack.title)),
			element('small', {}, subtitle(row.stack))),
		element('td', {}, format.verdictBadge(
			lostBytesOf(row) ? 'lost' : verdictOf(row))),
		element('td', { className: 'trend' }, trend),
		element('td', number, format.growthFigure(row.growth)),
		element('td', number, format.sizeFigure(row.bytes)),
		element('td', number, format.count(row.objects)),
		...isHeap ? heapCells(row.stack) : []);
}

export class StackTable {
	constructor() {
		this.body = byId('stack-rows', HTMLTableSectionElement);
		this.headings = [...byId('stacks').querySelectorAll('th')]
			.filter(heading => heading.dataset.sort);
		/** @type {Choice | undefined} */
		this.choice = undefined;
		/** @type {Row[]} those that match the search, in order */
		this.rows = [];
		this.column = 'bytes';
		this.descending = true;
		this.isHeap = false;
		/** Index in `rows`; the page shown is the one that holds it. */
		this.selected = 0;

		for (const heading of this.headings)
			heading.onclick = () =>
				this.sortBy(heading.dataset.sort ?? '');
		byId('previous-page').onclick = () =>
			this.select(this.pageStart() - PAGE_ROWS);
		byId('next-page').onclick = () =>
			this.select(this.pageStart() + PAGE_ROWS);
		this.body.onkeydown = event => this.onKey(event);
	}

	/**
	 * @param {Choice} choice
	 * @param {Row[]} rows
	 */
	show(choice, rows) {
		const isNew = choice.recording !== this.choice?.recording ||
			choice.baseline !== this.choice.baseline;
		const kept = !isNew && choice.search === this.choice?.search &&
			this.rows.at(this.selected)?.stack;
		const focused = document.activeElement;
		const hadFocus = this.body.contains(focused);

		if (isNew || choice.measure !== this.choice?.measure) {
			this.column = choice.measure;
			this.descending = true;
		}
		this.choice = choice;
		this.isHeap = choice.recording.stacks.some(
			stack => stack.peakBytes !== null);
		byId('stacks-and-detail').classList
			.toggle('of-heap', this.isHeap);
		this.rows = rows.filter(row => !choice.baseline || row.growth)
			.filter(row => matchesSearch(row, choice.search));
		this.sort();
		this.select(kept ? this.indexOf(kept) : 0);
		if (hadFocus)
			this.focus(this.selected, true);
		else if (focused?.id === 'copy')
			document.getElementById('copy')?.focus();
	}

	/** @param {Stack} stack */
	indexOf(stack) {
		const at = this.rows.findIndex(row => row.stack === stack);

		return at >= 0 ? at : this.rows.findIndex(
			row => identity(row.stack) === identity(stack));
	}

	/** @param {string} column */
	sortBy(column) {
		this.descending = column === this.column ? !this.descending :
			column !== 'title';
		this.column = column;
		this.sort();
		this.select(0);
	}

	sort() {
		const order = ORDERS[this.column];
		const sign = this.descending ? -1 : 1;
		const direction = this.descending ? 'descending' : 'ascending';
		/* Proof and verdicts lead, until another order is chosen. */
		const isUsual = this.descending && !this.choice?.baseline &&
			this.column === this.choice?.measure;
		const isJudged = isUsual && this.column === 'growth';

		this.rows.sort((a, b) =>
			(isJudged && bySuspicion(a, b)) ||
			(isUsual && lostBytesOf(b) - lostBytesOf(a)) ||
			sign * order(a, b) || b.bytes - a.bytes);
		for (const heading of this.headings) {
			const isSorted = heading.dataset.sort === this.column;
			heading.ariaSort = isSorted ? direction : null;
		}
	}

	pageStart() {
		return this.selected - this.selected % PAGE_ROWS;
	}

	/** @param {number} index */
	select(index) {
		if (!this.choice)
			return;
		const last = this.rows.length - 1;
		this.selected = Math.max(0, Math.min(index, last));
		this.drawPage(this.choice);
		this.drawPager(this.choice);
		showStackDetail(this.choice, this.rows.at(this.selected));
	}

	/** @param {number} index */
	focus(index, preventScroll = false) {
		this.select(index);
		this.body.rows[this.selected % PAGE_ROWS]
			?.querySelector('button')?.focus({ preventScroll });
	}

	/** @param {Stack} stack */
	reveal(stack) {
		this.focus(this.indexOf(stack));
	}

	/** @param {KeyboardEvent} event */
	onKey(event) {
		const step = {
			ArrowDown: 1, PageDown: PAGE_ROWS, End: Infinity,
			ArrowUp: -1, PageUp: -PAGE_ROWS, Home: -Infinity,
		}[event.key];

		if (step) {
			event.preventDefault();
			this.focus(this.selected + step);
		}
	}

	/** @param {Choice} choice */
	drawPage({ recording }) {
		const start = this.pageStart();
		const page = this.rows.slice(start, start + PAGE_ROWS);
		const histories = bytesOverTime(recording,
			page.map(row => row.members));

		fill('stack-rows', page.map((row, at) => {
			const line = tableRow(row,
				sparkline(histories[at], recording.intervals),
				this.isHeap);
			const isSelected = start + at === this.selected;

			line.onclick = () => this.focus(start + at);
			line.ariaCurrent = isSelected ? 'true' : null;
			/* One tab stop for the table; arrows do the rest. */
			for (const button of line.querySelectorAll('button'))
				button.tabIndex = isSelected ? 0 : -1;
			return line;
		}));
	}

	/** @param {Choice} choice */
	drawPager({ search, baseline }) {
		const { rows } = this;
		const start = this.pageStart();
		const end = Math.min(start + PAGE_ROWS, rows.length);

		fill('stack-count', rows.length ? [
			`${format.count(start + 1)}–${format.count(end)} of ` +
			format.counted(rows.length,
				search ? 'matching stack' :
					baseline ? 'changed stack' : 'stack'),
			', holding ', format.sizeFigure(total(rows, 'bytes')),
		] : [search ? 'No stack matches.' :
			baseline ? 'No stack has changed.' : 'No stacks.']);
		byId('previous-page', HTMLButtonElement).disabled = start === 0;
		byId('next-page', HTMLButtonElement).disabled =
			end === rows.length;
	}
}
