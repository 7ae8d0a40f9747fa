// SPDX-License-Identifier: GPL-2.0-or-later
/* What the service records beside the stacks: incidents, and who held the memory. */
import { element, fill, tableCard } from './dom.js';
import * as format from './format.js';

/** @import { Choice, Recording } from '../model/types.js' */

const INCIDENTS_LISTED = 5;
const HOLDERS_LISTED = 5;

/** @param {Recording['host_memory']['holders'][number]} row */
function nameCell({ holder, what }) {
	return element('td.name', { title: `${holder}: ${what}` }, holder,
		element('span.muted', {}, `: ${what}`));
}

/** @param {Recording['host_memory']} host */
function holderCards(host) {
	const when = `At ${format.dateTime(host.time_ms)} UTC`;
	const growing = host.holders.filter(row => row.growth_bytes)
		.sort((a, b) => b.growth_bytes - a.growth_bytes);

	return [
		tableCard('Growing holders', `${when}, from /proc`,
			['Growth', 'In', 'Size'], growing, HOLDERS_LISTED, row => [
				nameCell(row), format.growthFigure(row.growth_bytes),
				format.duration(row.growth_ms), format.sizeFigure(row.bytes),
			]),
		tableCard('Largest holders', `${format.bytes(host.available_bytes)} ` +
			`of ${format.bytes(host.total_bytes)} was available`,
			['Size'], host.holders, HOLDERS_LISTED,
			row => [nameCell(row), format.sizeFigure(row.bytes)]),
	];
}

/** @param {Choice} choice */
export function showHost({ recording: { incidents, host_memory: host } }) {
	const earlier = incidents.length - INCIDENTS_LISTED;

	fill('incidents', [
		earlier > 0 && element('li', {},
			format.counted(earlier, 'earlier incident'), ', and then:'),
		...incidents.slice(-INCIDENTS_LISTED).map(({ time_ms: timeMs, text }) =>
			element('li', { className: 'severe' },
				element('strong', {}, `${format.dateTime(timeMs)} UTC`),
				' ', text)),
	]);
	fill('host-memory', isNaN(host.time_ms) ? [] : holderCards(host));
}
