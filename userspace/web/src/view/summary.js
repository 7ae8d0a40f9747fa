// SPDX-License-Identifier: GPL-2.0-or-later
/* The answer at a glance, and the facts about where it came from. */
import { watchedMs } from '../model/history.js';
import { bySuspicion, figureOf, isSuspect, total } from '../model/rows.js';
import { byId, element, factList, fill } from './dom.js';
import * as format from './format.js';

/** @import { Choice, Recording, Row } from '../model/types.js' */
/** @import { Child } from './dom.js' */

/** @type {Record<string, string>} */
const LEADS = {
	bytes: 'Holds most', growth: 'Grew most', lost_size: 'Proved leak',
	peak_bytes: 'Held most at the peak',
};

/** @type {(id: string, label: string, value: Child[], ...more: Child[]) => Node} */
const tile = (id, label, value, ...more) => element('div.card.tile', { id },
	element('h2', {}, label), element('p.value', {}, ...value),
	element('p.muted', {}, ...more));

/**
 * The stack to look at first: the likeliest leak, or else the largest.
 * @param {Choice} choice
 * @param {Row[]} rows
 * @param {(row: Row) => void} reveal
 */
function leadTile({ recording, baseline, measure }, rows, reveal) {
	const [suspect] = baseline ? [] : rows.filter(isSuspect).sort(bySuspicion);
	const key = suspect?.verdict === 'lost' ? 'lost_size' :
		!baseline && recording.order in LEADS ? recording.order : measure;
	const row = (key === 'peak_bytes' ? undefined : suspect) ?? rows.reduce(
		(most, one) => figureOf(one, key) > figureOf(most, key) ? one : most,
		rows[0]);

	if (!row || (row !== suspect && !(figureOf(row, key) > 0)))
		return tile('lead', LEADS[key], ['Nothing']);
	return tile('lead',
		row === suspect && key === measure ? 'Likeliest leak' : LEADS[key],
		[element('button.link.code', {
			title: row.stack.title, onclick: () => reveal(row),
		}, format.frameName(row.stack.title))],
		key === 'lost_size' && 'Nothing points to ',
		format.field(key === 'growth' ? 'GROWTH' : 'BYTES',
			figureOf(row, key)), ` of ${row.stack.allocator} memory`);
}

/**
 * @param {Choice} choice
 * @param {Row[]} rows
 * @param {(row: Row) => void} reveal
 */
export function showSummary(choice, rows, reveal) {
	const { recording, baseline, from, to, allocator } = choice;
	const [growth, peak] = [total(rows, 'growth'), total(rows, 'peak_bytes')];
	const spanMs = watchedMs(recording, from, to);
	/* The recorded error is that of the whole, not of a part. */
	const error = allocator || choice.hideUserPages ? 0 :
		recording.intervals[to].error_bytes;

	fill('compared-name', [format.recordingAt(recording, to)]);
	fill('summary', [
		leadTile(choice, rows, reveal),
		peak > 0 && tile('peak', 'The heap at its peak',
			[format.sizeFigure(peak)],
			format.counted(total(rows, 'allocs'), 'call'), ' in all'),
		baseline ? tile('growth', 'Growth over the baseline',
			[format.growthFigure(growth)], format.recordingAt(baseline)) :
			recording.intervals.length > 1 && tile('growth',
				`Growth since ${format.momentOf(recording, from)}`,
				[format.growthFigure(growth)], spanMs ?
					`${format.rate(growth, spanMs)} over ` +
					format.duration(spanMs) : 'No time was watched'),
		tile('outstanding', `Outstanding${allocator && ` ${allocator}`} ` +
			`at ${format.momentOf(recording, to)}`, [
			recording.lower_bound && element('small', {}, 'at least '),
			format.sizeFigure(total(rows, 'bytes')),
			error > 0 && element('small', {}, ` ± ${format.bytes(error)}`),
		], format.counted(total(rows, 'objects'), 'allocation'), ' from ',
		format.counted(rows.filter(row => row.bytes).length, 'stack')),
	]);
}

/** @type {(lines: string[], noun: string) => Child} */
const folded = (lines, noun) => lines.length > 0 && element('details', {},
	element('summary', {}, format.counted(lines.length, noun)),
	element('p.lines', {}, lines.join('\n')));

/**
 * @param {string} heading
 * @param {Recording} about
 */
function aboutCard(heading, about) {
	const last = about.intervals[about.intervals.length - 1];

	return element('section.card', {}, element('h2', {}, heading), factList([
		['File', about.fileName], ['Host', about.host],
		['Kernel', about.kernel], ['Taint', format.taint(about.taint)],
		['Scope', about.scope], ['Target', about.target],
		['Command', about.command_line || about.command],
		['Workload', about.ending],
		['Exit status', !isNaN(about.status) && String(about.status)],
		['Verdict', folded(about.verdict, 'line')],
		['Started', `${format.dateTime(about.start_ms)} UTC`],
		['Length', `${format.duration(last.time_ms)}, in ` +
			format.counted(about.intervals.length, 'interval')],
		['Backing pages', last.backing_bytes > 0 &&
			`${format.bytes(last.backing_bytes)}, under the objects ` +
			'above and not added to them'],
		['Modules', folded(about.modules, 'module')],
		['Build ids', folded(about.build_ids.map(
			({ module, id }) => `${module} ${id}`), 'file')],
		['Recorded by', about.reader && `memalloc ${about.reader}`],
	]));
}

/** @param {Choice} choice */
export function showAbout({ recording, baseline }) {
	const { host, kernel, target, scope, verdict, finding } = recording;
	const started = `${format.dateTime(recording.start_ms)} UTC`;
	const at = verdict.indexOf(finding);

	document.title = `memalloc: ${host}, ${started}`;
	fill('finding', baseline || !finding ? [] : [
		element('strong', {}, finding),
		...verdict.slice(at + 1).filter(line => /^(Holder|Confidence|Next):/.test(line))
			.map(line => element('div', {}, line)),
	]);
	byId('finding').dataset.status = String(recording.status);
	fill('identity', [element('strong', {}, host),
		` · ${target || scope} · Linux ${kernel} · ${started}`]);
	fill('about', [aboutCard('Recording', recording),
		baseline && aboutCard('Baseline', baseline)]);
	byId('comparison').hidden = !baseline;
	fill('baseline-name', [baseline && format.recordingAt(baseline)]);
}
