// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Replays a recording's changes. A table of every stack at every interval
 * would take hundreds of megabytes; a replay takes milliseconds.
 */

/** @import { Recording } from './types.js' */

/**
 * What each stack held at interval `last`.
 * @param {Recording} recording
 */
export function holdingsAt({ stacks, intervals }, last = intervals.length - 1) {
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
 * What each stack gained between two intervals. A restart forgets what was
 * held, and that is no loss.
 * @param {Recording} recording
 * @param {number} from
 * @param {number} to
 */
export function growthBetween({ stacks, intervals }, from, to) {
	const growth = new Float64Array(stacks.length);

	for (let interval = from + 1; interval <= to; interval++) {
		const { changes, restart } = intervals[interval];
		for (let at = 0; !restart && at < changes.length; at += 3)
			growth[changes[at]] += changes[at + 1];
	}
	return growth;
}

/**
 * The bytes that each group held at every interval.
 * @param {Recording} recording
 * @param {{index: number}[][]} groups of its stacks; no stack is in two
 */
export function bytesOverTime({ stacks, intervals }, groups) {
	const groupOf = new Int32Array(stacks.length).fill(-1);
	const held = new Float64Array(groups.length);
	const series = groups.map(() => new Float64Array(intervals.length));

	groups.forEach((members, group) => {
		for (const { index } of members)
			groupOf[index] = group;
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
		Math.abs(intervals[at].time_ms - timeMs);

	return intervals.reduce((best, _, at) =>
		distance(at) <= distance(best) ? at : best, 0);
}

/**
 * For how long allocations were recorded between two intervals.
 * @param {Recording} recording
 * @param {number} from
 * @param {number} to
 */
export function watchedMs({ intervals, stopped_ms: stoppedMs }, from, to) {
	let sum = 0;

	for (let at = from + 1; at <= to; at++) {
		const [before, now] = [intervals[at - 1], intervals[at]];

		if (now.restart)
			continue;
		if (now.time_ms > stoppedMs)
			sum += Math.max(0, stoppedMs - before.time_ms);
		else
			sum += isNaN(now.elapsed_ms) ? now.time_ms - before.time_ms :
				now.elapsed_ms - before.elapsed_ms;
	}
	return sum;
}
