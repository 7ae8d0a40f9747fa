// SPDX-License-Identifier: GPL-2.0-or-later
/* A word-sized chart of one stack's history. */

const SVG = 'http://www.w3.org/2000/svg';
const WIDTH = 80;
const HEIGHT = 22;

/**
 * Drawn from zero, so that a ripple on a large holding looks flat. Each point
 * is the highest of the intervals it stands for, so that no peak is lost.
 * @param {Float64Array} history
 */
export function sparkline(history) {
	const peaks = new Array(Math.min(history.length, WIDTH)).fill(0);
	const svg = document.createElementNS(SVG, 'svg');
	const line = document.createElementNS(SVG, 'polyline');

	history.forEach((held, interval) => {
		const at = Math.floor(interval * peaks.length / history.length);
		peaks[at] = Math.max(peaks[at], held);
	});
	const top = Math.max(...peaks, 1);
	const step = WIDTH / Math.max(peaks.length - 1, 1);

	line.setAttribute('points', peaks.map((held, at) =>
		`${at * step},${HEIGHT * (1 - held / top)}`).join(' '));
	svg.setAttribute('viewBox', `-1 -1 ${WIDTH + 2} ${HEIGHT + 2}`);
	svg.ariaHidden = 'true';
	svg.append(line);
	return svg;
}
