// SPDX-License-Identifier: GPL-2.0-or-later
/* Says, above every figure, what a recording missed or only estimated. */
import { byId, element, fill } from './dom.js';
import * as format from './format.js';

/** @import { Choice, Recording } from '../model/types.js' */
/** @typedef {{level: string, title: string, text: string}} Caveat */

const MAX_LISTED_GAPS = 5;

/** @param {Recording} recording */
function describeLosses({ losses, intervals, lowerBound }) {
	/* A reset clears the counters, but not the losses before it. */
	const mostLost = intervals.reduce(
		(most, { lost }) => Math.max(most, lost), 0);
	const counters = losses.map(({ name, count, bytes }) =>
		`${name}: ${format.count(count)}` +
		(bytes ? ` (${format.bytes(bytes)})` : '')).join(', ');
	const what = counters || (mostLost ? format.count(mostLost) : '');

	return [what && `${what}.`, lowerBound && 'Totals are lower bounds.']
		.filter(Boolean).join(' ');
}

/** @param {Recording} recording */
function describeGaps(recording) {
	const { gaps } = recording;
	const listed = gaps.slice(0, MAX_LISTED_GAPS).map(gap =>
		`${format.moment(recording, gap.fromMs)} to ` +
		format.moment(recording, gap.toMs) +
		(gap.reason && ` (${gap.reason})`));

	if (gaps.length > listed.length)
		listed.push(`and ${gaps.length - listed.length} more`);
	return gaps.length ? `Nothing was recorded ${listed.join(', ')}.` : '';
}

/**
 * @param {Recording} recording
 * @returns {Caveat[]}
 */
function caveatsOf(recording) {
	const { blindSpots, complete, sampleBytes, thinned } = recording;
	const { stoppedMs } = recording;

	return [
		['severe', 'Lost events', describeLosses(recording)],
		['warning', 'Blind spots', blindSpots.map(({ name, reason }) =>
			name + (reason && ` (${reason})`)).join(', ')],
		['warning', 'Cut short', complete ? '' :
			'The recording did not end normally.'],
		['warning', 'Gaps', describeGaps(recording)],
		['note', 'Sampled', sampleBytes ? 'Figures are estimates, ' +
			`from one sample per ${format.bytes(sampleBytes)}.` :
			''],
		['note', 'Filters', recording.filters.join(', ')],
		['note', 'Settling', stoppedMs === Infinity ? '' :
			'Only frees were recorded after ' +
			`${format.moment(recording, stoppedMs)} (shaded).`],
		['note', 'Thinned', thinned > 1 ? 'The page shows one ' +
			`interval in ${thinned}; the database has all.` : ''],
		['note', 'Note', recording.notes.join(' ')],
	].map(([level, title, text]) => ({ level, title, text }))
		.filter(({ text }) => text);
}

/**
 * @param {Recording} recording
 * @param {Recording} baseline
 * @returns {Caveat[]}
 */
function caveatsOfComparison(recording, baseline) {
	const caveats = caveatsOf(baseline).map(caveat => ({
		...caveat, title: `Baseline: ${caveat.title.toLowerCase()}`,
	}));
	const differences = [
		recording.scope !== baseline.scope && 'scopes',
		recording.kernel !== baseline.kernel && 'kernels',
		String(recording.filters) !== String(baseline.filters) &&
			'filters',
	].filter(Boolean);

	if (differences.length)
		caveats.unshift({
			level: 'warning',
			title: 'Unlike recordings',
			text: `Their ${differences.join(' and ')} differ, so ` +
				'a stack may seem new or gone when it is not.',
		});
	return caveats;
}

/** @param {Choice} choice */
export function showCaveats({ recording, baseline }) {
	const caveats = [
		...caveatsOf(recording),
		...baseline ? caveatsOfComparison(recording, baseline) : [],
	];

	fill('caveats', caveats.map(({ level, title, text }) =>
		element('li', { className: level },
			element('strong', {}, title), ' ',
			element('span', {}, text))));
	/* The list scrolls away; this link to it stays in sight. */
	byId('caveat-flag').hidden =
		caveats.every(({ level }) => level === 'note');
}
