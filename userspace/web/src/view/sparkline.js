// SPDX-License-Identifier: GPL-2.0-or-later
/* A word-sized chart of one stack's history. */

/** @typedef {{time_ms: number}} Interval */

const SVG = 'http://www.w3.org/2000/svg';
const WIDTH = 80;
const HEIGHT = 22;

/**
 * The most that was held in each column of pixels, so that no peak is lost.
 * Columns go by time, since intervals need not be evenly spaced.
 * @param {Float64Array} history
 * @param {Interval[]} intervals
 */
function peaksByColumn(history, intervals) {
	const firstMs = intervals[0].time_ms;
	const spanMs = intervals[intervals.length - 1].time_ms - firstMs || 1;
	/** @type {Map<number, number>} */
	const peaks = new Map();

	intervals.forEach(({ time_ms: timeMs }, at) => {
		const x = Math.round(WIDTH * (timeMs - firstMs) / spanMs);
		peaks.set(x, Math.max(peaks.get(x) ?? 0, history[at]));
	});
	return peaks;
}

/**
 * The axis starts at zero, so that small changes of a large stack look flat.
 * @param {Float64Array} history
 * @param {Interval[]} intervals
 */
export function sparkline(history, intervals) {
	const peaks = peaksByColumn(history, intervals);
	const top = Math.max(...peaks.values(), 1);
	const svg = document.createElementNS(SVG, 'svg');
	const line = document.createElementNS(SVG, 'polyline');

	line.setAttribute('points', [...peaks].map(([x, held]) =>
		`${x},${HEIGHT * (1 - held / top)}`).join(' '));
	svg.setAttribute('viewBox', `-1 -1 ${WIDTH + 2} ${HEIGHT + 2}`);
	svg.ariaHidden = 'true';
	svg.append(line);
	return svg;
}
