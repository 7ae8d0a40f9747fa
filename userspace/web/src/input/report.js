// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Turns report.json (docs/browser-report.md) into a Recording. Everything is
 * checked here, so that the rest of the page can trust what it is given.
 */
import {
	Fields, asInteger, asList, asText, lookUp, malformed,
} from './fields.js';
import { Refusal } from './refusal.js';

/** @import { Frame, Interval, Recording, Stack } from '../model/types.js' */

const FORMAT = 'memalloc-report';
const VERSION = 1;
const MAX_DEPTH = 1024;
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
 * @param {unknown} value
 * @param {string[]} names
 * @returns {Frame}
 */
function readFrame(value, names) {
	const [symbolAt, moduleAt, offset, sourceAt] = asList(value, 'frames');
	const symbol = lookUp(names, symbolAt, 'frames') || '(no name)';
	const module = lookUp(names, moduleAt, 'frames');
	const source = sourceAt === undefined ? '' :
		lookUp(names, sourceAt, 'frames');
	const label = module && module !== 'kernel' ?
		`${symbol} [${module}]` : symbol;

	return {
		symbol, module, source, label,
		offset: asInteger(offset ?? 0, 'frames'),
		searchText: `${label}\n${source}`.toLowerCase(),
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

/**
 * @param {Fields} fields
 * @param {Frame[]} allFrames
 * @returns {Stack}
 */
function readStack(fields, allFrames) {
	const frames = fields.list('frames').map(
		index => lookUp(allFrames, index, 'frames'));
	/* A stack that is all allocator is owned by its outermost frame. */
	const owner = Math.min(fields.integer('owner', 0), frames.length - 1);

	if (frames.length > MAX_DEPTH)
		malformed('frames');
	return {
		id: fields.text('id'),
		allocator: fields.text('allocator'),
		memoryClass: fields.text('class', 'other'),
		frames,
		owner,
		title: frames[owner]?.label ?? '(unknown stack)',
		module: fields.text('module', ''),
		caches: fields.list('caches', []).map(
			name => asText(name, 'caches')),
		truncated: fields.flag('truncated'),
		interrupt: fields.flag('interrupt'),
		sizes: fields.list('sizes', []).map(readSize),
		allocs: fields.integerOrNull('allocs'),
		allocBytes: fields.integerOrNull('alloc_bytes'),
		errorBytes: fields.integer('error_bytes', 0),
		oldestMs: fields.integerOrNull('oldest_ms'),
		verdict: fields.text('verdict', ''),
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
		notes: about.list('notes', []).map(
			note => asText(note, 'notes')),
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
	if (json?.format !== FORMAT)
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
 * @param {string} text
 * @returns {Recording}
 * @throws {Refusal}
 */
export function parseReport(text) {
	const report = parseEnvelope(text);
	const names = report.list('names').map(name => asText(name, 'names'));
	const frames = report.list('frames').map(
		frame => readFrame(frame, names));
	const stacks = report.objects('stacks').map(
		fields => readStack(fields, frames));

	return {
		...readAbout(report.object('recording')),
		...readOmissions(report),
		stacks,
		intervals: readIntervals(report, stacks),
		ownerKinds: readOwners(report.object('owners', {})),
	};
}
