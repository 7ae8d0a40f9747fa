// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the report's JSON in a file, going by content and never by name. */
import { createTarDecoder } from 'modern-tar';
import { Refusal } from './conform.js';

const MAX_REPORT_BYTES = 256 * 2 ** 20;
const MAX_UNPACKED_BYTES = 4 * 2 ** 30;
const MAX_MEMBERS = 1000;
const TAR_MAGIC_AT = 257;

const CONVERT = 'Convert it with: ' +
	'memalloc report FILE --format html -o report.html';
const TOO_LARGE = 'its report.json is larger than the limit of 256 MiB.';
const TOO_MUCH = 'it unpacks to more than the limit of 4 GiB, or of ' +
	'1,000 members.';
/** @type {[RegExp, string][]} what a file that begins so is, if no tar */
const OTHER_FORMATS = [
	[/^$/, 'it is empty.'],
	[/^SQLite format 3/, `it is a bare database. ${CONVERT}`],
	[/^\s*<!doctype html/i, 'it is a web page. Open it in a tab of its ' +
		'own, or give the package that it was made from.'],
	[/^\s*[^{\s]/, 'it is not a memalloc package.'],
];

/**
 * Its bytes, unzipped. The stream fails with `refusal` beyond the limit.
 * @param {Blob} file
 * @param {number} limit
 * @param {string} refusal
 */
async function contents(file, limit = Infinity, refusal = '') {
	const [a, b] = new Uint8Array(await file.slice(0, 2).arrayBuffer());
	const stream = a !== 0x1f || b !== 0x8b ? file.stream() :
		file.stream().pipeThrough(new DecompressionStream('gzip'));

	return stream.pipeThrough(new TransformStream({
		transform(chunk, next) {
			if ((limit -= chunk.length) < 0)
				throw new Refusal(refusal);
			next.enqueue(chunk);
		},
	}));
}

/**
 * The database can be gigabytes, so other members are passed over, not held.
 * @param {ReadableStream<Uint8Array>} stream
 */
async function readFromTar(stream) {
	const entries = stream.pipeThrough(createTarDecoder({ strict: true }))
		.getReader();
	/** @type {string | undefined} */
	let report;
	let why = 'it is not a memalloc package: it has no report.json.';

	for (let members = 0, next; (next = (await entries.read()).value);) {
		const { header: { name, size, type }, body } = next;
		const isReport =
			type === 'file' && /(^|\/)report\.json$/.test(name);

		if (size > MAX_UNPACKED_BYTES || ++members > MAX_MEMBERS)
			throw new Refusal(TOO_MUCH);
		if (isReport && (report || size > MAX_REPORT_BYTES))
			throw new Refusal(report ?
				'it holds more than one recording.' : TOO_LARGE);
		if (/(^|\/)memalloc\.db$/.test(name))
			why = `it has a database but no report.json. ${CONVERT}`;
		if (isReport)
			report = await new Response(body).text();
		else
			await body.cancel();
	}
	if (report === undefined)
		throw new Refusal(why);
	return report;
}

/** @param {Blob} file */
async function readByContent(file) {
	const reader = (await contents(file))
		.pipeThrough(new TextDecoderStream('latin1')).getReader();
	let start = '';

	for (let more; start.length < 512 && (more = (await reader.read()).value);)
		start += more;
	await reader.cancel();
	if (start.startsWith('ustar', TAR_MAGIC_AT))
		return readFromTar(
			await contents(file, MAX_UNPACKED_BYTES, TOO_MUCH));
	for (const [pattern, refusal] of OTHER_FORMATS) {
		if (pattern.test(start.replace(/^ï»¿/, '')))
			throw new Refusal(refusal);
	}
	const pieces = (await contents(file, MAX_REPORT_BYTES, TOO_LARGE))
		.pipeThrough(new TextDecoderStream()).getReader();
	let text = '';

	for (let more; (more = (await pieces.read()).value);)
		text += more;
	return text;
}

/** @param {Blob} file a package or a bare report.json, gzipped or not */
export function readReportText(file) {
	return readByContent(file).catch(error => {
		throw error instanceof Refusal ? error : new Refusal(
			'it is truncated or damaged. Copy it again.');
	});
}
