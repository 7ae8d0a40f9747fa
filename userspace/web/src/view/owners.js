// SPDX-License-Identifier: GPL-2.0-or-later
/* One table for each kind of owner: module, cache, cgroup, command. */
import { ownerRows } from '../model/owners.js';
import { element, fill } from './dom.js';
import * as format from './format.js';

/** @import { OwnerRow } from '../model/owners.js' */
/** @import { Choice } from '../model/types.js' */

const FIRST_ROWS = 6;
const MORE_ROWS = 100;
const NUMBER = { className: 'number' };

/**
 * Cgroups differ at their ends, so the way there is dimmed.
 * @param {string} name
 */
function nameParts(name) {
	const end = name.lastIndexOf('/', name.length - 2) + 1;

	return [element('span', { className: 'muted' }, name.slice(0, end)),
		name.slice(end)];
}

/**
 * @param {OwnerRow} row
 * @param {boolean} withGrowth
 */
function tableRow({ name, bytes, objects, growth }, withGrowth) {
	return element('tr', {},
		element('td', { className: 'code name', title: name },
			...nameParts(name)),
		withGrowth && element('td', NUMBER,
			growth !== null && format.growthFigure(growth)),
		element('td', NUMBER, format.sizeFigure(bytes)),
		element('td', NUMBER, format.count(objects)));
}

/**
 * @param {string} kind
 * @param {OwnerRow[]} rows
 * @param {string} span of their growth
 */
function ownerCard(kind, rows, span) {
	const withGrowth = rows.some(row => row.growth !== null);
	const body = element('tbody', {});
	const more = element('button', { className: 'link' });
	const extend = (/** @type {number} */ count) => {
		const shown = body.rows.length;
		body.append(...rows.slice(shown, shown + count).map(
			row => tableRow(row, withGrowth)));
		const left = rows.length - body.rows.length;
		more.textContent = `${format.count(left)} more`;
		more.hidden = !left;
	};

	more.onclick = () => extend(MORE_ROWS);
	extend(FIRST_ROWS);
	return element('section', { className: 'card' },
		element('header', {}, element('h2', {}, `By ${kind}`),
			element('span', { className: 'muted' },
				`${span}, all allocators`)),
		element('table', {}, element('thead', {}, element('tr', {},
			element('th', {}, 'Name'),
			withGrowth && element('th', NUMBER, 'Growth'),
			element('th', NUMBER, 'At the end'),
			element('th', NUMBER, 'Count'))), body),
		more);
}

/** @param {Choice} choice */
export function showOwners(choice) {
	const { intervals, ownerKinds } = choice.recording;
	const span = choice.baseline ? 'What changed' :
		intervals.some(({ isRestart }) => isRestart) ?
			'Since the last gap' : 'Whole recording';

	fill('owners', ownerKinds.map(table => {
		const rows = ownerRows(choice, table);
		return rows.length > 0 && ownerCard(table.kind, rows, span);
	}));
}
