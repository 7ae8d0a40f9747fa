// SPDX-License-Identifier: GPL-2.0-or-later
/* Wires the page: files become recordings, and a Choice of them is shown. */
import { Refusal } from './input/conform.js';
import { readReportText } from './input/package.js';
import { parseReport } from './input/report.js';
import { computeRows, isSuspect } from './model/rows.js';
import { showCaveats } from './view/caveats.js';
import { showCensus } from './view/census.js';
import {
	listenToControls, resetControls, showControls,
} from './view/controls.js';
import { byId, element, fill } from './view/dom.js';
import { listenForFiles } from './view/files.js';
import { Flame } from './view/flame.js';
import { showHost } from './view/host.js';
import { showOwners } from './view/owners.js';
import { revealStack, showStacks } from './view/stack-table.js';
import { showAbout, showSummary } from './view/summary.js';
import { followTheme } from './view/theme.js';
import { Timeline } from './view/timeline.js';

/** @import { Census, Choice, Recording, Row } from './model/types.js' */

const timeline = new Timeline(choose);
const flame = new Flame();

/** @type {Choice | undefined} */
let current;
/** Counts requests to open, so that a slow one cannot undo a later one. */
let latestRequest = 0;

/**
 * @param {Choice} choice
 * @param {string} column to sort the table by anew, or empty
 */
function show(choice, column) {
	const rows = computeRows(choice);

	current = choice;
	showControls(choice);
	showSummary(choice, rows, reveal);
	timeline.show(choice, rows);
	showStacks(choice, rows, column);
	flame.show(choice, rows);
	showOwners(choice);
}

/** @param {Partial<Choice>} change */
function choose(change) {
	const isRanked = 'measure' in change || 'to' in change;

	if (current)
		show({ ...current, ...change },
			isRanked ? change.measure ?? current.measure : '');
}

/** @param {Row} row */
function reveal({ stack }) {
	if (current?.search) {
		byId('search', HTMLInputElement).value = '';
		choose({ search: '' });
	}
	revealStack(stack);
}

/**
 * @param {Recording} recording
 * @param {Recording | null} baseline
 */
function present(recording, baseline) {
	const last = recording.intervals.length - 1;
	const hasSuspect = !baseline && recording.stacks.some(isSuspect);
	/** @type {Choice} */
	const choice = {
		recording, baseline, from: 0, to: last,
		measure: baseline || (hasSuspect && last) ? 'growth' : 'bytes',
		allocator: '', hideUserPages: false, search: '',
	};

	document.body.classList.add('loaded');
	document.body.classList.remove('of-census');
	fill('census', []);
	flame.zoom = [];
	resetControls(choice);
	showAbout(choice);
	showHost(choice);
	showCaveats(choice);
	show(choice, !baseline && recording.order ||
		(hasSuspect ? 'verdict' : choice.measure));
}

/**
 * Of two recordings, the earlier is the baseline.
 * @param {(Recording | Census)[]} opened one census, or one or two recordings
 */
function presentInOrder(opened) {
	const [first, second] = opened.filter(one => 'stacks' in one)
		.sort((a, b) => a.start_ms - b.start_ms);

	if (!('shapes' in opened[0]))
		return present(second ?? first, second ? first : null);
	current = undefined;
	document.body.classList.add('loaded', 'of-census');
	showCensus(opened[0]);
}

/**
 * @param {string} name
 * @param {unknown} error
 */
function refuse(name, error) {
	const reason = error instanceof Error ? error.message : String(error);

	fill('progress', []);
	fill('refusal', [`${name} cannot be opened: ${reason} `, element('button',
		{ onclick: () => fill('refusal', []) }, 'Dismiss')]);
	window.scrollTo(0, 0);
	if (!(error instanceof Refusal))
		reportError(error);
}

/**
 * What is on show stays there unless every file opens.
 * @param {File[]} files
 * @param {boolean} compare with the recording on show
 */
async function openFiles(files, compare) {
	const request = ++latestRequest;
	/** @type {(Recording | Census)[]} */
	const recordings = compare && current ? [current.recording] : [];
	let name = `${files.length} files`;

	fill('refusal', []);
	try {
		if (recordings.length + files.length > 2)
			throw new Refusal('give one, or two to compare.');
		for (const file of files) {
			name = file.name;
			fill('progress', [`Reading ${name}…`]);
			const text = await readReportText(file);
			if (request !== latestRequest)
				return;
			const opened = parseReport(text, name);

			if ('shapes' in opened && (compare || files.length > 1))
				throw new Refusal('it is a census, which has no ' +
					'stacks to compare. Open it alone.');
			recordings.push(opened);
		}
		fill('progress', []);
		if (files.length)
			presentInOrder(recordings);
	} catch (error) {
		if (request === latestRequest)
			refuse(name, error);
	}
}

function ownName() {
	const name = location.pathname.split('/').at(-1) ?? '';

	try {
		return decodeURIComponent(name);
	} catch {
		/* Its bytes are not UTF-8. */
		return name;
	}
}

/** In the bare template, the data is still a placeholder that starts "@". */
function openInlineData() {
	const holder = byId('recording');
	const text = holder.textContent ?? '';

	holder.remove();
	try {
		if (!text.startsWith('@'))
			presentInOrder([parseReport(text, ownName())]);
	} catch (error) {
		refuse('This report', error);
	}
}

byId('swap').onclick = () => {
	if (current?.baseline)
		present(current.baseline, current.recording);
};
byId('stop-comparing').onclick = () => {
	if (current)
		present(current.recording, null);
};
followTheme(() => timeline.redraw());
listenToControls(choose);
listenForFiles(openFiles);
openInlineData();
byId('unstarted').remove();
