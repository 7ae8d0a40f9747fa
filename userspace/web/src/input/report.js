// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Turns report.json into a Recording or a Census. Everything is checked here,
 * so that the rest of the page can trust what it is given.
 */
import { FIELDS } from '../../dist/description.js';
import { CENSUS, REPORT } from '../model/types.js';
import { Refusal, conform, malformed } from './conform.js';

/** @import { Values } from '../model/types.js' */

const VERSION = 1;
const MAX_DEPTH = 4096;
const FRAME_INLINED = 1;
const FRAME_UNLOADED = 2;
/** @type {Record<string, unknown>} */
const MODELS = {
	WORDS: '', LINES: [''], VERDICT: '', CONFIDENCE: '', FLAG: false,
};

/**
 * @param {number[]} frame
 * @param {string[]} names
 */
function readFrame([symbolAt, moduleAt, offset, sourceAt, flags], names) {
	const [name, module] = [symbolAt, moduleAt].map(
		at => names[at] ?? malformed('frames'));
	const symbol = name || '(no name)';
	const label = module && module !== 'kernel' ?
		`${symbol} [${module}]` : symbol;
	const place = `[${module || 'unknown'}` +
		`${flags & FRAME_UNLOADED ? ', unloaded' : ''}]`;
	const text = (flags & FRAME_INLINED ? `${name} ${place} (inlined)` :
		`${name || '?'}+0x${(offset || 0).toString(16)} ${place}`) +
		(names[sourceAt] ? ` ${names[sourceAt]}` : '');

	return {
		symbol, module, label, text,
		searchText: `${label}\n${text}`.toLowerCase(),
	};
}

/** @param {any} stack as the file has it */
function readValues(stack) {
	/** @type {Values} */
	const values = {};

	for (const { key, unit } of FIELDS) {
		/* A stack's own verdict may be a rough one, from its history. */
		const value = key === 'verdict' ? stack?.trend?.[key] :
			stack?.[key] ?? stack?.trend?.[key];

		if ((value ?? null) !== null)
			values[key] = conform(value, MODELS[unit] ?? 0, key);
	}
	/* Earlier releases gave a proved leak the verdict of its growth. */
	return values.lost_count ?
		{ ...values, verdict: 'lost', confidence: '', reason: '' } :
		values;
}

/** @param {typeof REPORT} report */
function checkIntervals({ intervals, stacks, gaps }) {
	if (!intervals.length)
		throw new Refusal('it ended before its first interval.');
	intervals.forEach(({ time_ms: timeMs, changes }, at) => {
		if (!(timeMs >= (intervals[at - 1]?.time_ms ?? -Infinity)))
			malformed('time_ms');
		if (changes.length % 3 || changes.some((value, place) =>
			place % 3 ? isNaN(value) : !stacks[value]))
			malformed('changes');
	});
	/* Earlier releases tell of a restart only by its gap. */
	for (const gap of gaps) {
		const after = intervals.find(one => one.time_ms >= gap.to_ms);

		if (after && isNaN(after.elapsed_ms))
			after.restart = true;
	}
}

/**
 * @param {any} json
 * @param {string} fileName
 */
export function readRecording(json, fileName) {
	const { recording, names, frames, ...report } =
		conform(json, REPORT, 'report');
	const known = frames.map(frame => readFrame(frame, names));
	const framesOf = (/** @type {{frames: number[]}} */ calls) =>
		calls.frames.length > MAX_DEPTH ? malformed('frames') :
			calls.frames.map(at => known[at] ?? malformed('frames'));
	const stacks = report.stacks.map((stack, index) => {
		const calls = framesOf(stack);
		const values = readValues(json.stacks[index]);
		/* If every frame is in an allocator, the outermost is the owner. */
		const owner = Math.min(stack.owner, calls.length - 1);

		return {
			...stack, index, owner, values, frames: calls,
			title: calls[owner]?.label ?? '(unknown stack)',
			verdict: String(values.verdict ?? stack.verdict),
			freed_stack: {
				...stack.freed_stack,
				frames: framesOf(stack.freed_stack),
			},
		};
	});

	checkIntervals({ recording, names, frames, ...report });
	return {
		...recording, ...report, stacks,
		fileName: conform(fileName, '', 'name'),
	};
}

/**
 * @param {string} text
 * @throws {Refusal}
 */
export function parseReport(text, fileName = '') {
	let json;
	try {
		json = JSON.parse(text);
	} catch {
		throw new Refusal('its data is truncated, or is not JSON.');
	}
	if (!['memalloc-report', 'memalloc-census'].includes(json?.format))
		throw new Refusal('it is not a memalloc package, nor the ' +
			'report.json from one.');
	if ((conform(json.version, 0, 'version') || malformed('version')) >
	    VERSION)
		throw new Refusal(`it has format version ${json.version}, and ` +
			`this page reads up to ${VERSION}. ` +
			'Use a newer memalloc.');
	return json.format === 'memalloc-census' ?
		conform(json, CENSUS, 'census') : readRecording(json, fileName);
}
