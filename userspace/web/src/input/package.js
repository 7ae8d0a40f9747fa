// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the report's JSON in a file, going by content and never by name. */
import { ByteReader, CUT_SHORT } from './bytes.js';
import { Refusal } from './refusal.js';
import { BLOCK_BYTES, isTarHeader, walkTar } from './tar.js';

const REPORT_MEMBER = 'report.json';
const DATABASE_MEMBER = 'memalloc.db';
const MAX_REPORT_BYTES = 256 * 2 ** 20;
const MAX_UNPACKED_BYTES = 4 * 2 ** 30;
const MAX_PADDING_BYTES = 16 * 2 ** 20;

const CONVERT = 'Convert it with: ' +
	'memalloc report FILE --format html -o report.html';
const TOO_LARGE = `its ${REPORT_MEMBER} is larger than the limit of ` +
	`${MAX_REPORT_BYTES / 2 ** 20} MiB.`;

/** @param {Blob} file */
async function unzipped(file) {
	const magic = new Uint8Array(await file.slice(0, 2).arrayBuffer());
	if (magic[0] !== 0x1f || magic[1] !== 0x8b)
		return file.stream();
	return file.stream().pipeThrough(new DecompressionStream('gzip'));
}

/** @param {ByteReader} reader */
async function readFromTar(reader) {
	/** @type {string | undefined} */
	let report;
	let hasDatabase = false;

	await walkTar(reader, MAX_UNPACKED_BYTES, async (name, size) => {
		hasDatabase ||= name === DATABASE_MEMBER;
		if (name !== REPORT_MEMBER)
			return false;
		if (report !== undefined)
			throw new Refusal('it holds more than one recording.');
		if (size > MAX_REPORT_BYTES)
			throw new Refusal(TOO_LARGE);
		report = (await reader.text(size)).text;
		return true;
	});
	/* gzip's checksum comes last, and is all that guards the contents. */
	if (await reader.consume(MAX_PADDING_BYTES) === MAX_PADDING_BYTES)
		throw new Refusal(CUT_SHORT);

	if (report !== undefined)
		return report;
	throw new Refusal(hasDatabase ?
		`it has a database but no ${REPORT_MEMBER}. ${CONVERT}` :
		`it is not a memalloc package: it has no ${REPORT_MEMBER}.`);
}

/** @param {ByteReader} reader */
async function readByContent(reader) {
	const block = await reader.peek(BLOCK_BYTES);
	const start = new TextDecoder().decode(block);

	if (!block.length)
		throw new Refusal('it is empty.');
	if (isTarHeader(block))
		return readFromTar(reader);
	if (start.startsWith('SQLite format 3\0'))
		throw new Refusal(`it is a bare database. ${CONVERT}`);
	if (/^\s*<!doctype html/i.test(start))
		throw new Refusal('it is a web page. Open it in a tab of its ' +
			'own, or give the package that it was made from.');
	if (!/^\s*\{/.test(start))
		throw new Refusal('it is not a memalloc package.');

	const { text, size } = await reader.text(MAX_REPORT_BYTES + 1);
	if (size > MAX_REPORT_BYTES)
		throw new Refusal(TOO_LARGE);
	return text;
}

/**
 * @param {Blob} file a package or a bare report.json, gzipped or not
 * @returns {Promise<string>}
 * @throws {Refusal}
 */
export async function readReportText(file) {
	const reader = new ByteReader(await unzipped(file));
	try {
		return await readByContent(reader);
	} finally {
		await reader.close();
	}
}
