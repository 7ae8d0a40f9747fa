// SPDX-License-Identifier: GPL-2.0-or-later
/* Checks the JSON of a census, and turns it into what the page shows. */
import { asText, malformed } from './fields.js';

/** @import { Fields } from './fields.js' */
/** @import { Census, Shape } from '../model/types.js' */

/** Each is a member, its title, what its rows count, and that heading. */
const TABLES = [
	['abnormal', 'Abnormally large', '', ''],
	['kinds', 'All of RAM', '', ''],
	['caches', 'Slab caches', 'objects', 'Objects'],
	['vmalloc_callers', 'Callers of vmalloc', 'areas', 'Areas'],
	['page_pools', 'Page pools', 'pages_in_flight', 'In flight'],
	['dying_cgroups', 'What pins the dying cgroups', 'cgroups', 'Cgroups'],
];

/** @param {Fields} fields */
function readShare({ values: { share } }) {
	return typeof share === 'number' && share >= 0 && share <= 1 ?
		share : malformed('share');
}

/** @param {Fields} frame */
function readFrame(frame) {
	return `${frame.text('symbol', '')}+0x` +
		`${frame.integer('offset', 0).toString(16)} ` +
		`[${frame.text('module', '')}]`;
}

/**
 * @param {Fields} fields
 * @returns {Shape}
 */
function readShape(fields) {
	return {
		cache: fields.text('cache', ''),
		kind: fields.text('kind', ''),
		share: readShare(fields),
		bytes: fields.integer('bytes'),
		errorBytes: fields.integer('error_bytes', 0),
		pointsTo: fields.objects('points_to', []).map(to =>
			`+${to.integer('offset')} ${to.text('target')}`),
		heldBy: fields.objects('held_by', []).map(holder => ({
			way: holder.text('way'),
			share: readShare(holder),
		})),
		frames: fields.object('likely_stack', {}).objects('frames', [])
			.map(readFrame),
	};
}

/**
 * @param {Fields} report
 * @returns {Census}
 */
export function readCensus(report) {
	return {
		host: report.text('host', ''),
		kernel: report.text('kernel', ''),
		notes: report.list('notes', [])
			.map(note => asText(note, 'notes')),
		next: report.text('next', ''),
		tables: TABLES.map(([key, title, counted, heading]) => ({
			title,
			heading,
			rows: report.objects(key, []).map(row => ({
				name: row.text('name'),
				note: row.text('note', row.text('next', '') &&
					`memalloc ${row.text('next')}`),
				bytes: row.integer('bytes'),
				count: counted ? row.integer(counted) : 0,
			})),
		})).filter(table => table.rows.length),
		shapes: report.objects('shapes', []).map(readShape),
	};
}
