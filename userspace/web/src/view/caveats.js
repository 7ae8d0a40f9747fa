// SPDX-License-Identifier: GPL-2.0-or-later
/* Says, above every figure, what a recording missed or only estimated. */
import { LOSSES } from '../../dist/description.js';
import { byId, element, fill } from './dom.js';
import * as format from './format.js';

/** @import { Choice, Recording } from '../model/types.js' */

const MAX_LISTED_GAPS = 5;

/** @param {Recording} recording */
function describeLosses({ losses, intervals, cure, lower_bound: isLower }) {
	/* A reset clears the counters, but not the losses before it. */
	const most = Math.max(...intervals.map(({ lost }) => lost));
	const sentences = losses.filter(loss => loss.count).map(loss => {
		const [, effect = 'the figures may be wrong', usualCure] =
			LOSSES.find(([name]) => name === loss.name) ?? [];

		cure ||= usualCure ?? '';
		return `${format.count(loss.count)} (${loss.name}` +
			`${loss.bytes ? `, ${format.bytes(loss.bytes)}` : ''}): ` +
			`${effect}.`;
	});

	return [...sentences, cure && `Try ${cure}.`,
		!sentences.length && most > 0 &&
			`${format.count(most)}, before the counting began again.`,
		isLower && 'Totals are lower bounds.'];
}

/** @param {Recording} recording */
function describeGaps(recording) {
	const { gaps, intervals } = recording;
	const listed = gaps.slice(0, MAX_LISTED_GAPS).map(gap =>
		`${format.moment(recording, gap.from_ms)} to ` +
		format.moment(recording, gap.to_ms) +
		(gap.reason && ` (${gap.reason})`));

	if (gaps.length > listed.length)
		listed.push(`and ${gaps.length - listed.length} more`);
	return [gaps.length > 0 && `Nothing was recorded ${listed.join(', ')}.`,
		intervals.some(({ restart }) => restart) && 'Counting began ' +
		'again from zero; growth and rates leave that out.'];
}

/** @param {Recording} recording */
function filtersOf({ filters }) {
	return Object.entries(filters).map(pair => pair.join('=')).join(', ');
}

/**
 * Each has a level, a title and sentences. `false` stands for no sentence.
 * @param {Recording} about
 * @returns {[string, string, ...(string | false)[]][]}
 */
function caveatsOf(about) {
	return [
		['severe', 'Dropped events', ...describeLosses(about)],
		['warning', 'Blind spots', about.blind_spots.map(spot =>
			spot.name + (spot.reason && ` (${spot.reason})`)).join(', ')],
		['warning', 'Cut short',
			!about.complete && 'The recording did not end normally.'],
		['warning', 'Gaps', ...describeGaps(about)],
		['note', 'Sampled', about.sample_bytes > 0 && 'Figures are ' +
			'estimates, from one sample per ' +
			`${format.bytes(about.sample_bytes)}.`],
		['note', 'Filters', filtersOf(about)],
		['note', 'Settling', isFinite(about.stopped_ms) &&
			'Only frees were recorded after ' +
			`${format.moment(about, about.stopped_ms)} (shaded).`],
		['note', 'Thinned', about.thinned > 1 && 'The page shows one ' +
			`interval in ${about.thinned}; the database has all.`],
		['note', 'Scan', ...about.scan],
		['note', 'Note', ...about.notes],
	];
}

/** @param {Choice} choice */
export function showCaveats({ recording, baseline }) {
	const caveats = caveatsOf(recording);

	if (baseline) {
		const unlike = [recording.scope !== baseline.scope && 'scopes',
			recording.kernel !== baseline.kernel && 'kernels',
			filtersOf(recording) !== filtersOf(baseline) && 'filters',
		].filter(Boolean).join(' and ');

		caveats.push(['warning', 'Unlike recordings', unlike && `Their ` +
			`${unlike} differ, so a stack may seem new or gone.`]);
		for (const [level, title, ...texts] of caveatsOf(baseline))
			caveats.push([level, `Baseline: ${title.toLowerCase()}`,
				...texts]);
	}
	fill('caveats', caveats.map(([className, title, ...texts]) =>
		texts.some(Boolean) && element('li', { className },
			element('strong', {}, title), ' ',
			texts.filter(Boolean).join(' '))));
	/* The list scrolls away; this link to it stays in sight. */
	byId('caveat-flag').hidden = !byId('caveats').querySelector('li:not(.note)');
}
