// SPDX-License-Identifier: GPL-2.0-or-later
/* Says, above every figure, what a recording missed or only estimated. */
import { byId, element, fill } from './dom.js';
import * as format from './format.js';

/** @import { Choice, Recording } from '../model/types.js' */
/** @typedef {{level: string, title: string, text: string}} Caveat */

const MAX_LISTED_GAPS = 5;

const MORE_ROOM = 'Record again with a larger --max-memory';

/** What each counter counts, what that does to the figures, and the cure. */
const LOSSES = new Map([
	['objects', ['allocations found no room', 'They are in no figure',
		`${MORE_ROOM}, a filter, or --sample-bytes`]],
	['stacks', ['allocations had no room for their stack',
		'They are under "(unknown stack)"', MORE_ROOM]],
	['owners', ['allocations had no room for their cgroup or command',
		'They keep their stack, and are under "(other)"', MORE_ROOM]],
	['missed_calls', ['allocating calls were not followed to their end',
		'What they allocated is in no figure',
		'No setting prevents it, and it makes no false leak']],
	['missed_frees', ['frees were not seen',
		'That memory looked held until its address was used again',
		'Report it: it may be a missing hook']],
	['processes', ['processes could not be followed',
		'Their heaps are in no figure', MORE_ROOM]],
	['files', ['files have no unwind table or probes',
		'Stacks end there, or its allocator is unseen', MORE_ROOM]],
	['late_files', ['programs ran before they were prepared',
		'Their first allocations are in no figure',
		'Launch that program with memalloc itself']],
]);

/** @param {Recording['losses'][number]} loss */
function describeLoss({ name, count, bytes }) {
	const [what, ...rest] = LOSSES.get(name) ?? ['events were lost'];
	const size = bytes ? `, ${format.bytes(bytes)}` : '';

	return [`${format.count(count)} ${what} (${name}${size})`, ...rest]
		.map(sentence => `${sentence}.`).join(' ');
}

/** @param {Recording} recording */
function describeLosses({ losses, intervals, lowerBound }) {
	/* A reset clears the counters, but not the losses before it. */
	const mostLost = intervals.reduce(
		(most, { lost }) => Math.max(most, lost), 0);

	return [
		...losses.map(describeLoss),
		!losses.length && mostLost > 0 && `${format.count(mostLost)} ` +
			'were lost before the counting began again.',
		lowerBound && 'Totals are lower bounds.',
	].filter(Boolean).join(' ');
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
	return [
		gaps.length > 0 && `Nothing was recorded ${listed.join(', ')}.`,
		recording.intervals.some(({ isRestart }) => isRestart) &&
			'Counting began again from zero; growth and rates ' +
			'leave that out.',
	].filter(Boolean).join(' ');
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
		['note', 'Scan', recording.scan.join(' ')],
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
