// SPDX-License-Identifier: GPL-2.0-or-later
/* Fills in the reader's paste form. Its figures are those of the end. */
import { PASTE } from '../../dist/description.js';
import { taint } from './format.js';

/** @import { Recording, Row, Stack, Values } from '../model/types.js' */

/** @param {Pick<Stack, 'frames' | 'truncated'>} calls */
function lines({ frames, truncated }) {
	return frames.map(frame => frame.text)
		.concat(truncated || !frames.length ? '...' : []);
}

/**
 * @param {Recording} recording
 * @param {Stack} stack
 * @param {Row['values']} figures
 */
export function pasteText(recording, stack, figures) {
	const freer = stack.freed_stack;
	/** @type {Values} */
	const values = {
		...recording, verdict: '', ...figures,
		taint: taint(recording.taint),
		dropped: recording.losses.reduce((sum, one) => sum + one.count, 0),
		blind_spots: recording.blind_spots.map(spot => spot.name),
		frames: lines(stack),
		freed_objects: freer.objects,
		freed_frames: freer.objects && lines(freer),
	};

	return PASTE.flatMap(([key, text]) => {
		const all = [values[key] || []].flat();

		return all.slice(0, text.includes(`{${key}}`) ? Infinity : 1).map(
			one => text.replace(/\{(\w+)\}/g, (_, name) =>
				name === key ? one : values[name] ?? 0));
	}).join('').slice(1).concat('\n');
}
