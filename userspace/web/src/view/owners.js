// SPDX-License-Identifier: GPL-2.0-or-later
/* One table for each kind of owner: module, cache, cgroup, command, holder. */
import { element, fill, tableCard } from './dom.js';
import * as format from './format.js';

/** @import { Choice } from '../model/types.js' */

/**
 * What each holds at the end, largest first. Its growth may be NaN.
 * @param {Choice} choice
 * @param {string} kind
 */
function ownerRows({ recording, baseline, measure, search }, kind) {
	const earlier = baseline?.owners[kind];
	const rows = new Map(recording.owners[kind].map(owner => [owner.name, {
		...owner,
		growth: owner.bytes - (baseline ? earlier ? 0 : NaN : owner.first_bytes),
	}]));

	for (const gone of Array.isArray(earlier) ? earlier : []) {
		const row = rows.get(gone.name) ?? { ...gone, bytes: 0, objects: 0 };
		rows.set(gone.name, { ...row, growth: row.bytes - gone.bytes });
	}
	const changed = [...rows.values()].filter(
		row => !baseline || row.growth !== 0);
	const found = changed.filter(
		row => row.name.toLowerCase().includes(search));

	/* A search for something else leaves the table as it is. */
	return (found.length ? found : changed).sort((a, b) =>
		b[measure] - a[measure] || b.bytes - a.bytes);
}

/**
 * Dims a cgroup's parent folders, since paths differ mostly at the end.
 * @param {string} name
 */
function nameCell(name) {
	const end = name.startsWith('/') ?
		name.lastIndexOf('/', name.length - 2) + 1 : 0;

	return element('td.code.name', { title: name },
		element('span.muted', {}, name.slice(0, end)), name.slice(end));
}

/** @param {Choice} choice */
export function showOwners(choice) {
	const { intervals, owners } = choice.recording;
	const span = choice.baseline ? 'What changed' :
		intervals.some(({ restart }) => restart) ?
			'Since the last gap' : 'Whole recording';

	fill('owners', Object.keys(owners).map(kind => tableCard(`By ${kind}`,
		`${span}, all allocators`, ['Growth', 'At the end', 'Count'],
		ownerRows(choice, kind), 6, row => [
			nameCell(row.name), format.field('GROWTH', row.growth),
			format.sizeFigure(row.bytes), format.count(row.objects),
		])));
}
