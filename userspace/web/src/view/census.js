// SPDX-License-Identifier: GPL-2.0-or-later
/* A census: its tables, and a card for each shape. */
import { bar, element, factList, fill, tableCard } from './dom.js';
import * as format from './format.js';

/** @import { Census } from '../model/types.js' */

/** Each is a member, its title, what its rows count, and that heading. */
const TABLES = /** @type {const} */ ([
	['abnormal', 'Abnormally large'],
	['kinds', 'All of RAM'],
	['caches', 'Slab caches', 'objects', 'Objects'],
	['vmalloc_callers', 'Callers of vmalloc', 'areas', 'Areas'],
	['page_pools', 'Page pools', 'pages_in_flight', 'In flight'],
	['dying_cgroups', 'What pins the dying cgroups', 'cgroups', 'Cgroups'],
]);

/** @param {string[]} texts */
function lines(texts) {
	return texts.length > 0 && element('div.code.lines', {}, texts.join('\n'));
}

/** @param {Census['shapes'][number]} shape */
function shapeCard({ cache, share, held_by: holders, ...shape }) {
	return element('section.card.shape', {},
		element('header', {}, element('h2', {},
			`${format.percent(share)} of ${cache || 'the pages'}`),
		bar(share)),
		factList([
			['Kind', shape.kind],
			['Size', `${format.bytes(shape.bytes)} ± ` +
				format.bytes(shape.error_bytes)],
			['Points to', lines(shape.points_to.map(
				to => `+${to.offset} ${to.target}`)) || 'nothing'],
			['Held by', lines(holders.map(one => one.way +
				(holders[1] ? `, for ${format.percent(one.share)}` : '')))],
			['Likely stack', lines(shape.likely_stack.frames.map(
				({ symbol, offset, module }) =>
					`${symbol}+0x${offset.toString(16)} [${module}]`))],
		]));
}

/** @param {Census} census */
export function showCensus(census) {
	const { host, kernel, notes, next, shapes } = census;

	document.title = `memalloc census: ${host}`;
	fill('identity', [element('strong', {}, host),
		` · Linux ${kernel} · census`]);
	fill('census', [
		...notes.map(note => element('p', {}, note)),
		next !== '' && element('p', {}, 'Next: ',
			element('code', {}, `memalloc ${next}`)),
		element('div.pairs', {}, ...TABLES.map(([key, title, counted, heading]) =>
			tableCard(title, '', heading ? ['Size', heading] : ['Size'],
				census[key], 20, row => [
					element('td', {}, row.name, element('div.muted', {},
						row.note || row.next && `memalloc ${row.next}`)),
					row.bytes > 0 && format.sizeFigure(row.bytes),
					...counted ? [format.count(row[counted])] : [],
				])), ...shapes.map(shapeCard)),
	]);
}
