// SPDX-License-Identifier: GPL-2.0-or-later
/* The answer at a glance, and the facts about where it came from. */
import { watchedMs } from '../model/history.js';
import {
	bySuspicion, hasGrowth, lostBytesOf, total, verdictOf,
} from '../model/rows.js';
import { byId, element, factList, fill } from './dom.js';
import * as format from './format.js';

/** @import { Choice, Recording, Row } from '../model/types.js' */
/** @import { Child } from './dom.js' */

/**
 * @param {string} id
 * @param {string} label
 * @param {Child[]} value
 * @param {Child[]} detail
 */
function tile(id, label, value, detail) {
	return element('div', { id, className: 'card tile' },
		element('h2', {}, label),
		element('p', { className: 'value' }, ...value),
		element('p', { className: 'muted' }, ...detail));
}

/**
 * @param {Choice} choice
 * @param {Row[]} rows
 */
function outstandingTile({ recording, to, allocator, hideUserPages }, rows) {
	const { errorBytes } = recording.intervals[to];
	const holding = rows.filter(row => row.bytes).length;
	/* The recorded error is that of the whole, not of a part. */
	const showError = errorBytes > 0 && !allocator && !hideUserPages;
	const label = `Outstanding${allocator && ` ${allocator}`} at ` +
		format.momentOf(recording, to);

	return tile('outstanding', label, [
		recording.lowerBound && element('small', {}, 'at least '),
		format.sizeFigure(total(rows, 'bytes')),
		showError &&
			element('small', {}, ` ± ${format.bytes(errorBytes)}`),
	], [
		format.counted(total(rows, 'objects'), 'allocation'), ' from ',
		format.counted(holding, 'stack'),
	]);
}

/**
 * @param {Choice} choice
 * @param {Row[]} rows
 */
function growthTile({ recording, baseline, from, to }, rows) {
	const growth = total(rows, 'growth');
	const value = [format.growthFigure(growth)];
	const spanMs = watchedMs(recording, from, to);

	if (baseline)
		return tile('growth', 'Growth over the baseline', value,
			[format.recordingAt(baseline)]);
	return tile('growth',
		`Growth since ${format.momentOf(recording, from)}`, value,
		[spanMs ? `${format.rate(growth, spanMs)} over ` +
			format.duration(spanMs) : 'No time was watched']);
}

/**
 * The stack to look at first: the likeliest of those that are growing, or
 * else just the largest.
 * @param {Choice} choice
 * @param {Row[]} rows largest first
 */
export function leadingRow({ measure, baseline }, rows) {
	const candidates = rows.filter(row => row[measure] > 0);
	const suspect = candidates.filter(row => verdictOf(row) === 'growing')
		.sort(bySuspicion).at(0);

	return (baseline ? undefined : suspect) ?? candidates.at(0);
}

/**
 * @param {Row} row
 * @param {(row: Row) => void} reveal
 */
function stackLink(row, reveal) {
	return element('button', {
		className: 'link code',
		title: row.stack.title,
		onclick: () => reveal(row),
	}, format.frameName(row.stack.title));
}

/**
 * @param {Choice} choice
 * @param {Row[]} rows
 * @param {(row: Row) => void} reveal
 */
function leadTile(choice, rows, reveal) {
	const row = leadingRow(choice, rows);
	const growing = rows.filter(one => verdictOf(one) === 'growing').length;
	const byGrowth = choice.measure === 'growth';
	const label = byGrowth ? 'Grew most' : 'Holds most';
	const [lost] = rows.filter(lostBytesOf).sort(
		(a, b) => lostBytesOf(b) - lostBytesOf(a));

	if (lost && !choice.baseline)
		return tile('lead', 'Proved leak', [stackLink(lost, reveal)], [
			'Nothing points to ',
			format.sizeFigure(lostBytesOf(lost)),
			` of its ${lost.stack.allocator} memory`,
		]);
	if (!row)
		return tile('lead', label, ['Nothing'], []);
	const isSuspect = !choice.baseline && verdictOf(row) === 'growing';
	return tile('lead', isSuspect ? 'Likeliest leak' : label, [
		stackLink(row, reveal),
	], [
		byGrowth ? format.growthFigure(row.growth) :
			format.sizeFigure(row.bytes),
		` of ${row.stack.allocator} memory`,
		rows.some(verdictOf) && ` · ${growing ?
			format.counted(growing, 'stack') : 'no stack'} ` +
			'still growing at the end',
	]);
}

/**
 * @param {Choice} choice
 * @param {Row[]} rows
 * @param {(row: Row) => void} reveal
 */
export function showSummary(choice, rows, reveal) {
	fill('compared-name',
		[format.recordingAt(choice.recording, choice.to)]);
	fill('summary', [
		leadTile(choice, rows, reveal),
		hasGrowth(choice) && growthTile(choice, rows),
		outstandingTile(choice, rows),
	]);
}

/**
 * @param {string[]} lines
 * @param {string} noun
 */
function folded(lines, noun) {
	return lines.length > 0 && element('details', {},
		element('summary', {}, format.counted(lines.length, noun)),
		element('p', { className: 'lines' }, lines.join('\n')));
}

/**
 * @param {string} heading
 * @param {Recording} recording
 */
function aboutCard(heading, recording) {
	const { intervals, sampleBytes, losses, blindSpots } = recording;
	const last = intervals[intervals.length - 1];
	const lost = losses.reduce((sum, { count }) => sum + count, 0);

	return element('section', { className: 'card' },
		element('h2', {}, heading), factList([
			['File', recording.fileName],
			['Host', recording.host],
			['Kernel', recording.kernel],
			['Taint', recording.taint?.toString() ?? ''],
			['Scope', recording.scope],
			['Target', recording.target],
			['Command', recording.commandLine || recording.command],
			['Workload', recording.ending],
			['Exit status', recording.status?.toString() ?? ''],
			['Verdict', folded(recording.verdictLines, 'line')],
			['Started',
				`${format.dateTime(recording.startMs)} UTC`],
			['Length', `${format.duration(last.timeMs)}, in ` +
				format.counted(intervals.length, 'interval')],
			['Counting', sampleBytes ? 'sampled; ± is one ' +
				'standard deviation' : 'every allocation'],
			['Filters', recording.filters.join(', ') || 'none'],
			['Lost events',
				format.count(Math.max(lost, last.lost))],
			['Blind spots', format.count(blindSpots.length)],
			['Backing pages', last.backingBytes > 0 &&
				`${format.bytes(last.backingBytes)}, under ` +
				'the objects above and not added to them'],
			['Modules', folded(recording.modules, 'module')],
			['Build ids', folded(recording.buildIds, 'file')],
			['Recorded by', recording.reader &&
				`memalloc ${recording.reader}`],
		]));
}

/** @param {Choice} choice */
export function showAbout({ recording, baseline }) {
	const { host, kernel, target, scope, startMs } = recording;

	document.title = `memalloc: ${host}, ${format.dateTime(startMs)} UTC`;
	fill('finding', [!baseline && recording.finding || null]);
	byId('finding').dataset.status = String(recording.status);
	fill('identity', [
		element('strong', {}, host),
		` · ${target || scope} · Linux ${kernel} · ` +
		`${format.dateTime(startMs)} UTC`,
	]);
	fill('about', [
		aboutCard('Recording', recording),
		baseline && aboutCard('Baseline', baseline),
	]);
	byId('comparison').hidden = !baseline;
	fill('baseline-name', [baseline && format.recordingAt(baseline)]);
}
