// SPDX-License-Identifier: GPL-2.0-or-later
/* A census: its tables, and a card for each shape. */
import { bar, element, factList, fill } from './dom.js';
import * as format from './format.js';

/** @import { Census, CensusTable, Shape } from '../model/types.js' */

const MOST_ROWS = 20;
const NUMBER = { className: 'number' };

/** @param {string[]} texts */
function lines(texts) {
	return texts.length > 0 && element('div', { className: 'code' },
		...texts.map(text => element('div', {}, text)));
}

/** @param {CensusTable} table */
function tableCard({ title, heading, rows }) {
	const shown = rows.slice(0, MOST_ROWS).map(row => element('tr', {},
		element('td', {}, row.name,
			element('div', { className: 'muted' }, row.note)),
		element('td', NUMBER,
			row.bytes > 0 && format.sizeFigure(row.bytes)),
		heading !== '' &&
			element('td', NUMBER, format.count(row.count))));

	return element('section', { className: 'card' },
		element('header', {}, element('h2', {}, title),
			rows.length > MOST_ROWS && element('span',
				{ className: 'muted' },
				`The largest ${MOST_ROWS} of ${rows.length}`)),
		element('table', {}, element('thead', {}, element('tr', {},
			element('th', {}, 'Name'),
			element('th', NUMBER, 'Size'),
			heading !== '' && element('th', NUMBER, heading))),
		element('tbody', {}, ...shown)));
}

/** @param {Shape} shape */
function shapeCard(shape) {
	const { cache, share, heldBy } = shape;
	const holders = heldBy.map(holder => holder.way +
		(heldBy.length > 1 ?
			`, for ${format.percent(holder.share, 1)}` : ''));

	return element('section', { className: 'card shape' },
		element('header', {}, element('h2', {},
			`${format.percent(share, 1)} of ` +
			(cache || 'the pages')),
		bar(share)),
		factList([
			['Kind', shape.kind],
			['Size', `${format.bytes(shape.bytes)} ± ` +
				format.bytes(shape.errorBytes)],
			['Points to', lines(shape.pointsTo) || 'nothing'],
			['Held by', lines(holders)],
			['Likely stack', lines(shape.frames)],
		]));
}

/** @param {Census} census */
export function showCensus({ host, kernel, notes, next, tables, shapes }) {
	document.title = `memalloc census: ${host}`;
	fill('identity', [element('strong', {}, host),
		` · Linux ${kernel} · census`]);
	fill('census', [
		...notes.map(note => element('p', {}, note)),
		next !== '' && element('p', {}, 'Next: ',
			element('code', {}, `memalloc ${next}`)),
		element('div', { className: 'pairs' },
			...tables.map(tableCard), ...shapes.map(shapeCard)),
	]);
}
