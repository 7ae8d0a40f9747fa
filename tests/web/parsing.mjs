// SPDX-License-Identifier: GPL-2.0-or-later
/* What opens and what is refused. The page's own code, without a browser. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { readReportText } from '../../userspace/web/src/input/package.js';
import { Refusal } from '../../userspace/web/src/input/conform.js';
import { parseReport } from '../../userspace/web/src/input/report.js';
import { MIB, sampleReport, seededRandom } from './reports.mjs';
import { tar } from './scratch.mjs';

const JSON_TEXT = JSON.stringify(sampleReport());
const MEMBERS = { 'a/report.json': JSON_TEXT, 'a/memalloc.db': 'x' };
const PLAIN = tar(MEMBERS);
const ZIPPED = gzipSync(PLAIN);
const LONG = { [`${'folder'.repeat(20)}/report.json`]: JSON_TEXT };
const FUZZ_ROUNDS = Number(process.env.FUZZ_ROUNDS ?? 400);

async function open(bytes) {
	return parseReport(await readReportText(new Blob([bytes])));
}

function refuses(bytes, message) {
	return assert.rejects(open(bytes), error => {
		assert.ok(error instanceof Refusal, error.stack);
		assert.match(error.message, message);
		return true;
	});
}

/** A lone, valid tar header that claims a size. */
function headerClaiming(name, size) {
	const header = tar({ [name]: '' }).subarray(0, 512);

	header.write(size.toString(8).padStart(11, '0'), 124);
	header.fill(' ', 148, 156);
	header.write(header.reduce((sum, byte) => sum + byte).toString(8), 148);
	return header;
}

function edited(edit) {
	const report = sampleReport();

	edit(report);
	return JSON.stringify(report);
}

function flipped(bytes, at) {
	const copy = Buffer.from(bytes);

	copy[at] ^= 1;
	return copy;
}

const SAME_RECORDING = {
	'a gzipped package': ZIPPED,
	'an uncompressed package': PLAIN,
	'a package in another order, with strangers': tar({
		'./memalloc.db': 'x', './._report.json': 'x',
		'./report.json': JSON_TEXT,
	}),
	'long names in ustar': tar(LONG, '--format=ustar'),
	'long names in pax': tar(LONG, '--format=pax'),
	'long names in GNU tar': tar(LONG, '--format=gnu'),
	'a bare report.json': JSON_TEXT,
	'a gzipped report.json': gzipSync(JSON_TEXT),
	'a report with keys from the future': edited(report => {
		report.later = report.stacks[0].later = [1];
	}),
};

for (const [name, bytes] of Object.entries(SAME_RECORDING)) {
	test(`opens ${name}`, async () => {
		assert.deepEqual(await open(bytes), parseReport(JSON_TEXT));
	});
}

const REFUSALS = {
	'an empty file': ['', /empty/],
	'plain text': ['hello\n', /not a memalloc package/],
	'a web page': ['<!DOCTYPE html>', /web page/],
	'foreign JSON': ['{"a":1}', /not a memalloc package/],
	'a foreign archive': [tar({ README: 'x' }), /has no report.json/],
	'a bare database': ['SQLite format 3\0', /--format html/],
	'a package with only a database':
		[tar({ 'memalloc.db': 'x' }), /--format html/],
	'two recordings in one archive':
		[tar({ ...MEMBERS, ...LONG }), /more than one/],
	'a wrong gzip checksum':
		[flipped(ZIPPED, ZIPPED.length - 6), /truncated or damaged/],
	'a newer version':
		[edited(report => report.version++), /version 2.*up to 1/],
	'an oversized report, by its header':
		[headerClaiming('report.json', 256 * MIB + 1), /256 MiB/],
	'an oversized package, by its header':
		[headerClaiming('memalloc.db', 4096 * MIB + 1), /4 GiB/],
	'a recording with no interval':
		[edited(report => report.intervals.splice(0)), /before its/],
	'intervals out of order':
		[edited(report => report.intervals.reverse()), /"time_ms"/],
	'a change to no stack': [edited(report =>
		report.intervals[0].changes.push(5, 1, 1)), /"changes"/],
	'half a change': [edited(report =>
		report.intervals[0].changes.pop()), /"changes"/],
	'a frame that does not exist':
		[edited(report => report.frames.pop()), /"frames"/],
};

for (const [name, [bytes, message]] of Object.entries(REFUSALS))
	test(`refuses ${name}`, () => refuses(bytes, message));

test('refuses a package that is cut off anywhere', async () => {
	const lastMemberEnd = PLAIN.lastIndexOf('x');

	for (let length = 2; length < ZIPPED.length; length += 7)
		await refuses(ZIPPED.subarray(0, length), /truncated/);
	for (let length = 512; length < lastMemberEnd + 512; length += 64)
		await refuses(PLAIN.subarray(0, length), /truncated/);
	await refuses(JSON_TEXT.slice(0, -1), /truncated/);
});

/** Damage must end in a recording or a Refusal, and in nothing else. */
async function fuzz(damage) {
	const random = seededRandom(7);
	let refused = 0;

	for (let round = 0; round < FUZZ_ROUNDS; round++) {
		await open(damage(random)).catch(error => {
			assert.ok(error instanceof Refusal, error.stack);
			refused++;
		});
	}
	assert.ok(refused > 0 && refused < FUZZ_ROUNDS);
}

test('survives damaged archives', () => {
	const archive = tar(LONG, '--format=pax');

	return fuzz(random => flipped(archive, random(archive.length / 2)));
});

test('survives wrong values anywhere in a report', () => {
	const wrong = [null, -1, 0.5, 1e300, '', 'length', [], [[]], {}, true];
	const slotsOf = value => typeof value !== 'object' ? [] :
		Object.entries(value).flatMap(
			([key, inner]) => [[value, key], ...slotsOf(inner)]);

	return fuzz(random => edited(report => {
		const slots = slotsOf(report);
		const [holder, key] = slots[random(slots.length)];
		holder[key] = wrong[random(wrong.length)];
	}));
});
