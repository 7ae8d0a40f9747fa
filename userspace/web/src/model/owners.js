// SPDX-License-Identifier: GPL-2.0-or-later
/* Works out what each owner holds at the end, and how much that grew. */

/** @import { Choice } from './types.js' */

/**
 * @typedef {object} OwnerRow
 * @property {string} name
 * @property {number} bytes
 * @property {number} objects
 * @property {number | null} growth null where there is nothing to count from
 */

/**
 * @param {Choice} choice
 * @param {Choice['recording']['ownerKinds'][number]} table
 * @returns {OwnerRow[]} largest first
 */
export function ownerRows({ baseline, measure, search }, { kind, owners }) {
	const earlier = baseline?.ownerKinds.find(other => other.kind === kind);
	/** @type {Map<string, OwnerRow>} */
	const rows = new Map();

	for (const { name, bytes, objects, firstBytes } of owners) {
		const start = baseline ? (earlier ? 0 : null) : firstBytes;
		const growth = start === null ? null : bytes - start;
		rows.set(name, { name, bytes, objects, growth });
	}
	for (const { name, bytes } of earlier?.owners ?? []) {
		const row = rows.get(name) ?? { name, bytes: 0, objects: 0 };
		rows.set(name, { ...row, growth: row.bytes - bytes });
	}
	const changed = [...rows.values()].filter(
		row => !baseline || row.growth !== 0);
	const found = changed.filter(
		row => row.name.toLowerCase().includes(search));

	/* A search for something else leaves the table as it is. */
	return (found.length ? found : changed).sort((a, b) =>
		(b[measure] ?? 0) - (a[measure] ?? 0) || b.bytes - a.bytes);
}
