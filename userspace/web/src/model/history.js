// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Replays a recording's changes. A table of every stack at every interval
 * would take hundreds of megabytes; a replay takes milliseconds.
 */

/** @import { Recording } from './types.js' */

/**
 * What each stack held at interval `last`.
 * @param {Recording} recording
 * @param {number} last
 */
export function holdingsAt({ stacks, intervals }, last) {
	const bytes = new Float64Array(stacks.length);
	const objects = new Float64Array(stacks.length);

	for (let interval = 0; interval <= last; interval++) {
		const { changes } = intervals[interval];
		for (let at = 0; at < changes.length; at += 3) {
			bytes[changes[at]] += changes[at + 1];
			objects[changes[at]] += changes[at + 2];
		}
	}
	return { bytes, objects };
}

/**
 * The bytes that each group held at every interval.
 * @param {Recording} recording
 * @param {number[][]} groups of stack indexes; no stack is in two
 */
export function bytesOverTime({ stacks, intervals }, groups) {
	const groupOf = new Int32Array(stacks.length).fill(-1);
	const held = new Float64Array(groups.length);
	const series = groups.map(() => new Float64Array(intervals.length));

	groups.forEach((members, group) => {
		for (const stack of members)
			groupOf[stack] = group;
	});
	intervals.forEach(({ changes }, interval) => {
		for (let at = 0; at < changes.length; at += 3) {
			const group = groupOf[changes[at]];
			if (group >= 0)
				held[group] += changes[at + 1];
		}
		series.forEach((line, group) => {
			line[interval] = held[group];
		});
	});
	return series;
}

/**
 * The interval closest to a time.
 * @param {Recording} recording
 * @param {number} timeMs since the recording's start
 */
export function nearestInterval({ intervals }, timeMs) {
	const distance = (/** @type {number} */ at) =>
		Math.abs(intervals[at].timeMs - timeMs);

	return intervals.reduce((best, _, at) =>
		distance(at) <= distance(best) ? at : best, 0);
}

/**
 * For how long allocations were recorded between two intervals.
 * @param {Recording} recording
 * @param {number} from
 * @param {number} to
 */
export function watchedMs({ intervals, stoppedMs }, from, to) {
	return Math.max(0, Math.min(intervals[to].timeMs, stoppedMs) -
		intervals[from].timeMs);
}
