// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Turns report.json (docs/browser-report.md) into a Recording. Everything is
 * checked here, so that the rest of the page can trust what it is given.
 */
import { readCensus } from './census.js';
import {
	Fields, asInteger, asList, asText, lookUp, malformed,
} from './fields.js';
import { Refusal } from './refusal.js';

/** @import { Census, Frame, Interval } from '../model/types.js' */
/** @import { Recording, Stack } from '../model/types.js' */

const FORMAT = 'memalloc-report';
const CENSUS_FORMAT = 'memalloc-census';
const VERSION = 1;
const MAX_DEPTH = 1024;
const FRAME_INLINED = 1;
const FRAME_UNLOADED = 2;
/** Two of these still add up to a valid Date. */
const MAX_TIME_MS = 2 ** 47;

/**
 * @param {Fields} fields
 * @param {string} key
 */
function readTime(fields, key) {
	const time = fields.integer(key);
	return Math.abs(time) <= MAX_TIME_MS ? time : malformed(key);
}

/**
 * A frame as the reader's text has it.
 * @param {string} name
 * @param {number} offset
 * @param {string} module
 * @param {number} flags
 */
function printed(name, offset, module, flags) {
	const place = `[${module || 'unknown'}` +
		`${flags & FRAME_UNLOADED ? ', unloaded' : ''}]`;

	return flags & FRAME_INLINED ? `${name} ${place} (inlined)` :
		`${name || '?'}+0x${offset.toString(16)} ${place}`;
}

/**
 * @param {unknown} value
 * @param {string[]} names
 * @returns {Frame}
 */
function readFrame(value, names) {
	const [symbolAt, moduleAt, offset, sourceAt, flags] =
		asList(value, 'frames');
	const name = lookUp(names, symbolAt, 'frames');
	const symbol = name || '(no name)';
	const module = lookUp(names, moduleAt, 'frames');
	const source = sourceAt === undefined ? '' :
		lookUp(names, sourceAt, 'frames');
	const label = module && module !== 'kernel' ?
		`${symbol} [${module}]` : symbol;
	const text = printed(name, asInteger(offset ?? 0, 'frames'), module,
		asInteger(flags ?? 0, 'frames')) + (source && ` ${source}`);

	return {
		symbol, module, label, text,
		searchText: `${label}\n${text}`.toLowerCase(),
	};
}

/** @param {unknown} value */
function readSize(value) {
	const [power, objects] = asList(value, 'sizes');
	const size = {
		power: asInteger(power, 'sizes'),
		objects: asInteger(objects, 'sizes'),
	};
	return size.power >= 0 && size.power < 64 ? size : malformed('sizes');
}

/** @param {Fields} fields */
function readProof(fields) {
	return fields.integerOrNull('lost_size') === null ? null : {
		lostBytes: fields.integer('lost_size'),
		lostObjects: fields.integer('lost_count'),
		doubtfulObjects: fields.integer('doubtful_count', 0),
		doubt: fields.text('doubt', ''),
		heldBy: fields.text('held_by', ''),
	};
}

/** @param {Fields} fields */
function readTrend(fields) {
	return {
		rate: fields.integer('rate'),
		isPerRun: fields.real('objects_per_run') > 0,
		confidence: fields.text('confidence', ''),
		finding: fields.integer('finding', 0),
		leads: fields.flag('leads'),
		reason: fields.text('reason', ''),
	};
}

/**
 * @param {Fields} fields
 * @param {Frame[]} allFrames
 */
function readCalls(fields, allFrames) {
	const indexes = fields.list('frames');

	if (indexes.length > MAX_DEPTH)
		malformed('frames');
	return {
		frames: indexes.map(at => lookUp(allFrames, at, 'frames')),
		truncated: fields.flag('truncated'),
	};
}

/**
 * @param {Fields} fields
 * @param {Frame[]} allFrames
 */
function readFreer(fields, allFrames) {
	return {
		...readCalls(fields, allFrames),
		objects: fields.integer('objects'),
	};
}

/**
 * @param {Fields} fields
 * @param {Frame[]} allFrames
 * @returns {Stack}
 */
function readStack(fields, allFrames) {
	const { frames, truncated } = readCalls(fields, allFrames);
	/* A stack that is all allocator is owned by its outermost frame. */
	const owner = Math.min(fields.integer('owner', 0), frames.length - 1);

	return {
		id: fields.text('id'),
		allocator: fields.text('allocator'),
		memoryClass: fields.text('class', 'other'),
		frames,
		owner,
		title: frames[owner]?.label ?? '(unknown stack)',
		module: fields.text('module', ''),
		stackIds: fields.list('stack_ids', []).map(
			id => String(asInteger(id, 'stack_ids'))),
		caches: fields.texts('caches'),
		commands: fields.texts('commands'),
		cgroups: fields.texts('cgroups'),
		truncated,
		interrupt: fields.flag('interrupt'),
		sizes: fields.list('sizes', []).map(readSize),
		allocs: fields.integerOrNull('allocs'),
		allocBytes: fields.integerOrNull('alloc_bytes'),
		errorBytes: fields.integer('error_bytes', 0),
		oldestMs: fields.integerOrNull('oldest_ms'),
		verdict: fields.text('verdict', ''),
		peakBytes: fields.integerOrNull('peak_bytes'),
		temporaries: fields.integerOrNull('temporaries'),
		trend: fields.has('trend') ?
			readTrend(fields.object('trend')) : null,
		proof: readProof(fields),
		freer: fields.has('freed_stack') ?
			readFreer(fields.object('freed_stack'), allFrames) :
			null,
	};
}

/**
 * @param {Fields} fields
 * @param {Stack[]} stacks
 * @returns {Interval}
 */
function readInterval(fields, stacks) {
	const changes = fields.list('changes');

	for (let at = 0; at < changes.length; at += 3) {
		lookUp(stacks, changes[at], 'changes');
		asInteger(changes[at + 1], 'changes');
		asInteger(changes[at + 2], 'changes');
	}
	return {
		timeMs: readTime(fields, 'time_ms'),
		elapsedMs: fields.integerOrNull('elapsed_ms'),
		isRestart: fields.flag('restart'),
		changes: /** @type {number[]} */ (changes),
		backingBytes: fields.integer('backing_bytes', 0),
		lost: fields.integer('lost', 0),
		errorBytes: fields.integer('error_bytes', 0),
	};
}

/**
 * @param {Fields} report
 * @param {Stack[]} stacks
 */
function readIntervals(report, stacks) {
	const intervals = report.objects('intervals').map(
		fields => readInterval(fields, stacks));

	if (!intervals.length)
		throw new Refusal('it ended before its first interval.');
	if (intervals.some((interval, at) =>
		at && interval.timeMs < intervals[at - 1].timeMs))
		malformed('time_ms');
	return intervals;
}

/** @param {Fields} about */
function readAbout(about) {
	const filters = about.object('filters', {});

	return {
		host: about.text('host'),
		kernel: about.text('kernel'),
		scope: about.text('scope'),
		command: about.text('command', ''),
		target: about.text('target', ''),
		reader: about.text('reader', ''),
		startMs: readTime(about, 'start_ms'),
		stoppedMs: about.integerOrNull('stopped_ms') === null ?
			Infinity : readTime(about, 'stopped_ms'),
		sampleBytes: about.integer('sample_bytes', 0),
		thinned: about.integer('thinned', 1),
		complete: about.flag('complete', true),
		lowerBound: about.flag('lower_bound'),
		filters: filters.keys().map(key =>
			`${asText(key, 'filters')}=${filters.text(key)}`),
		notes: about.texts('notes'),
		finding: about.text('finding', ''),
		verdictLines: about.texts('verdict'),
		commandLine: about.text('command_line', ''),
		ending: about.text('ending', ''),
		status: about.integerOrNull('status'),
		taint: about.integerOrNull('taint'),
		modules: about.texts('modules'),
		buildIds: about.objects('build_ids', []).map(
			build => `${build.text('module')} ${build.text('id')}`),
	};
}

/** @param {Fields} report */
function readOmissions(report) {
	return {
		losses: report.objects('losses', []).map(loss => ({
			name: loss.text('name'),
			count: loss.integer('count'),
			bytes: loss.integer('bytes', 0),
		})).filter(loss => loss.count || loss.bytes),
		blindSpots: report.objects('blind_spots', []).map(spot => ({
			name: spot.text('name'),
			reason: spot.text('reason', ''),
		})),
		scan: report.texts('scan'),
		gaps: report.objects('gaps', []).map(gap => ({
			fromMs: readTime(gap, 'from_ms'),
			toMs: readTime(gap, 'to_ms'),
			reason: gap.text('reason', ''),
		})),
	};
}

/** @param {Fields} kinds */
function readOwners(kinds) {
	return kinds.keys().map(kind => ({
		kind: asText(kind, 'owners'),
		owners: kinds.objects(kind).map(owner => ({
			name: owner.text('name'),
			bytes: owner.integer('bytes'),
			objects: owner.integer('objects'),
			firstBytes: owner.integerOrNull('first_bytes'),
		})),
	}));
}

/** @param {string} text */
function parseEnvelope(text) {
	let json;
	try {
		json = JSON.parse(text);
	} catch {
		throw new Refusal('its data is truncated, or is not JSON.');
	}
	if (json?.format !== FORMAT && json?.format !== CENSUS_FORMAT)
		throw new Refusal('it is not a memalloc package, nor the ' +
			'report.json from one.');

	const report = new Fields(json, 'report');
	const version = report.integer('version');
	if (version > VERSION)
		throw new Refusal(`it has format version ${version}, and ` +
			`this page reads up to ${VERSION}. ` +
			'Use a newer memalloc.');
	return version >= 1 ? report : malformed('version');
}

/**
 * Older packages tell of a restart only by its gap.
 * @param {Recording} recording
 */
function markRestarts(recording) {
	for (const gap of recording.gaps) {
		const after = recording.intervals.find(
			({ timeMs }) => timeMs >= gap.toMs);

		if (after?.elapsedMs === null)
			after.isRestart = true;
	}
	return recording;
}

/**
 * @param {string} text
 * @param {string} fileName
 * @returns {Recording | Census}
 * @throws {Refusal}
 */
export function parseReport(text, fileName = '') {
	const report = parseEnvelope(text);
	if (report.text('format') === CENSUS_FORMAT)
		return readCensus(report);

	const names = report.list('names').map(name => asText(name, 'names'));
	const frames = report.list('frames').map(
		frame => readFrame(frame, names));
	const stacks = report.objects('stacks').map(
		fields => readStack(fields, frames));

	return markRestarts({
		fileName: asText(fileName, 'file name'),
		...readAbout(report.object('recording')),
		...readOmissions(report),
		stacks,
		intervals: readIntervals(report, stacks),
		ownerKinds: readOwners(report.object('owners', {})),
	});
}
