// SPDX-License-Identifier: GPL-2.0-or-later
/* The chart of outstanding memory over time, on which a range is chosen. */
import uPlot from 'uplot';
import { bytesOverTime, nearestInterval } from '../model/history.js';
import { matchesSearch } from '../model/rows.js';
import { byId, onWidthChange, themeColour } from './dom.js';
import * as format from './format.js';

/** @import { Choice, Recording, Row, Stack } from '../model/types.js' */
/** @typedef {{label: string, members: Stack[], colour: string}} Line */

const HEIGHT = 210;
const COLOURS = 6;
const MAX_LINES = 12;
const MAX_LABEL_LENGTH = 48;
const MAX_INTERVAL_MS = 3600 * 1000;
const MIN_DRAG_PIXELS = 4;
const BINARY_STEPS = Array.from({ length: 64 }, (_, power) => 2 ** power);

/**
 * An allocator keeps its colour whatever is filtered out.
 * @param {Recording} recording
 * @param {Row[]} rows
 * @returns {Line[]}
 */
function linesByAllocator({ stacks }, rows) {
	const allocators = [...new Set(stacks.map(stack => stack.allocator))];

	return allocators.sort().slice(0, MAX_LINES).map((label, at) => ({
		label,
		colour: `series-${at % COLOURS}`,
		members: rows.filter(row => row.stack.allocator === label)
			.flatMap(row => row.members),
	})).filter(line => line.members.length);
}

/**
 * @param {Row[]} rows largest first
 * @returns {Line[]}
 */
function linesByStack(rows) {
	return rows.slice(0, COLOURS).map(({ stack, members }, at) => ({
		label: format.frameName(stack.title, MAX_LABEL_LENGTH),
		colour: `series-${at}`,
		members,
	}));
}

/**
 * The kills and crashes of this recording. Those that follow its last reading
 * closely are among them.
 * @param {Recording} recording
 */
function incidentMarks({ incidents, intervals, time_ms: wallMs }) {
	const endMs = intervals[intervals.length - 1].time_ms;

	return incidents.map(({ kind, command, time_ms: timeMs }) => ({
		timeMs: timeMs - wallMs + endMs,
		label: kind.endsWith('oom_kill') ? `OOM kill ${command}`.trim() :
			kind.replace('_', ' '),
	})).filter(({ timeMs }) => timeMs >= 0 && timeMs <= endMs + MAX_INTERVAL_MS);
}

/**
 * uPlot's columns, with an empty point in each gap to break the lines there.
 * @param {Recording} recording
 * @param {Line[]} lines
 * @returns {uPlot.AlignedData}
 */
function chartData(recording, lines) {
	const { start_ms: startMs, intervals, gaps } = recording;
	const series = bytesOverTime(recording,
		lines.map(line => line.members));
	const points = [
		...intervals.map(({ time_ms: timeMs }, at) => ({ timeMs, at })),
		...gaps.map(gap =>
			({ timeMs: (gap.from_ms + gap.to_ms) / 2, at: -1 })),
	].sort((a, b) => a.timeMs - b.timeMs);

	return [
		points.map(({ timeMs }) => startMs + timeMs),
		...series.map(line => points.map(({ at }) => line[at] ?? null)),
	];
}

/**
 * Bytes start from zero. Time reaches to the last incident, and a lone interval
 * still gets some width.
 * @param {Recording} recording
 * @returns {uPlot.Scales}
 */
function scales(recording) {
	const lastMs = recording.start_ms +
		(incidentMarks(recording).pop()?.timeMs ?? -Infinity);

	return {
		x: {
			range: (_, min, max) => min < max ? [min, Math.max(max, lastMs)] :
				[min - 1000, Math.max(max + 1000, lastMs)],
		},
		y: { range: (_, min, max) => [Math.min(min, 0), max * 1.05 || 1024] },
	};
}

/**
 * @param {Recording} recording
 * @returns {uPlot.Axis[]}
 */
function axes(recording) {
	const rule = { stroke: themeColour('rule'), width: 1 };
	const shared = {
		stroke: themeColour('muted'), grid: rule, ticks: rule,
		font: '12px system-ui, sans-serif',
	};

	return [{
		...shared, size: 30, space: 130,
		values: (_, ticks) => ticks.map(ms => ms % 1000 ? '' :
			format.moment(recording, ms - recording.start_ms)),
	}, {
		...shared, size: 76, incrs: BINARY_STEPS,
		values: (_, ticks) => ticks.map(tick =>
			format.bytes(tick, 2).replace(/\.?0+ (?=.i)/, ' ')),
	}];
}

/**
 * The legend reads the chosen moment until the pointer is over the chart.
 * @param {Choice} choice
 * @param {Line[]} lines
 * @param {uPlot.AlignedData} data
 * @returns {uPlot.Series[]}
 */
function seriesOptions({ recording, to }, lines, data) {
	const { start_ms: startMs, intervals } = recording;
	const chosen = data[0].indexOf(startMs + intervals[to].time_ms);

	return [{
		label: 'UTC',
		value: (_plot, _value, _series, at) => format.moment(recording,
			data[0][at ?? chosen] - startMs),
	}, ...lines.map(({ label, colour }) => /** @type {uPlot.Series} */ ({
		label, width: 2, stroke: themeColour(colour),
		points: { show: intervals.length < 3 },
		value: (_plot, _value, series, at) => {
			const held = data[series][at ?? chosen];
			return typeof held === 'number' ? format.bytes(held) :
				'not recorded';
		},
	}))];
}

/**
 * Shades the chosen range, gaps and settling, and marks the chosen moment and
 * the incidents.
 * @param {uPlot} plot
 * @param {Choice} choice
 */
function drawMarks(plot, { recording, baseline, from, to }) {
	const { start_ms: startMs, stopped_ms: stoppedMs, intervals, gaps } = recording;
	const endMs = intervals[intervals.length - 1].time_ms;
	const { ctx, bbox } = plot;
	/* A label that would overlap a later one is left out. */
	let labelledFrom = Infinity;
	/** @type {(colour: string, fromMs: number, toMs: number) => void} */
	const shade = (colour, fromMs, toMs) => {
		const left = plot.valToPos(startMs + fromMs, 'x', true);
		const right = plot.valToPos(startMs + toMs, 'x', true);
		ctx.fillStyle = themeColour(colour);
		ctx.fillRect(left - 1, bbox.top, right - left + 2, bbox.height);
	};

	ctx.save();
	if (!baseline && (from > 0 || to < intervals.length - 1))
		shade('range', intervals[from].time_ms, intervals[to].time_ms);
	for (const gap of gaps)
		shade('gap', gap.from_ms, gap.to_ms);
	if (stoppedMs < endMs)
		shade('settling', stoppedMs, endMs);
	shade('accent', intervals[to].time_ms, intervals[to].time_ms);
	ctx.font = `${12 * uPlot.pxRatio}px system-ui, sans-serif`;
	ctx.textAlign = 'left';
	ctx.textBaseline = 'bottom';
	for (const { timeMs, label } of incidentMarks(recording).reverse()) {
		const { width } = ctx.measureText(label);
		const left = Math.max(bbox.left,
			plot.valToPos(startMs + timeMs, 'x', true) - width);

		shade('bad', timeMs, timeMs);
		if (left + width < labelledFrom) {
			ctx.fillText(label, left, bbox.top - 2 * uPlot.pxRatio);
			labelledFrom = left;
		}
	}
	ctx.restore();
}

export class Timeline {
	/** @param {(change: Partial<Choice>) => void} choose */
	constructor(choose) {
		this.choose = choose;
		this.container = byId('timeline');
		this.byStack = byId('lines-by-stack', HTMLInputElement);
		/** @type {uPlot | undefined} */
		this.plot = undefined;
		this.redraw = () => {};

		byId('lines').onchange = () => this.redraw();
		onWidthChange(this.container, () => this.redraw());
	}

	/**
	 * @param {Choice} choice
	 * @param {Row[]} rows
	 */
	show(choice, rows) {
		const { recording, search } = choice;
		const found = rows.filter(row => matchesSearch(row, search));
		const lines = this.byStack.checked ? linesByStack(found) :
			linesByAllocator(recording, found);
		const data = chartData(recording, lines);

		this.redraw = () => this.show(choice, rows);
		this.plot?.destroy();
		this.plot = new uPlot({
			width: this.container.clientWidth,
			height: HEIGHT,
			padding: [recording.incidents.length ? 20 : 10, 30, 0, 0],
			ms: 1,
			tzDate: ms => uPlot.tzDate(new Date(ms), 'Etc/UTC'),
			axes: axes(recording),
			series: seriesOptions(choice, lines, data),
			scales: scales(recording),
			cursor: { y: false, drag: { setScale: false } },
			hooks: { drawAxes: [plot => drawMarks(plot, choice)] },
		}, data, this.container);
		this.listen(this.plot, choice);
	}

	/**
	 * A click chooses a moment, and a drag a range.
	 * @param {uPlot} plot
	 * @param {Choice} choice
	 */
	listen(plot, { recording, baseline }) {
		const intervalAt = (/** @type {number} */ clientX) => {
			const { left } = plot.over.getBoundingClientRect();
			const ms = plot.posToVal(clientX - left, 'x');
			return nearestInterval(recording,
				ms - recording.start_ms);
		};
		/** @type {(startX: number, endX: number) => void} */
		const finish = (startX, endX) => {
			const from = intervalAt(Math.min(startX, endX));
			const to = intervalAt(Math.max(startX, endX));

			if (baseline)
				this.choose({ to });
			else if (Math.abs(endX - startX) < MIN_DRAG_PIXELS ||
				 from === to)
				this.choose({ from: 0, to, measure: 'bytes' });
			else
				this.choose({ from, to, measure: 'growth' });
		};

		plot.over.addEventListener('mousedown', down => {
			/* Keep the keyboard focus on the selected stack. */
			down.preventDefault();
			if (down.button === 0)
				window.addEventListener('mouseup',
					up => finish(down.clientX, up.clientX),
					{ once: true });
		});
	}
}
