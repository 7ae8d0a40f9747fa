// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Walks a tar stream: ustar, pax or GNU. The database in a package can be
 * gigabytes that the page never needs, so members are passed over, not held.
 */
import { CUT_SHORT } from './bytes.js';
import { Refusal } from './refusal.js';

/** @import { ByteReader } from './bytes.js' */

export const BLOCK_BYTES = 512;
const MAX_METADATA_BYTES = 1 << 20;
const MAX_MEMBERS = 1000;

/** Each field's offset in a header, and its length. */
const NAME = [0, 100];
const SIZE = [124, 12];
const CHECKSUM = [148, 8];
const TYPE = [156, 1];

const REGULAR_TYPES = ['0', ''];
const PAX_HEADER = 'x';
const GNU_LONG_NAME = 'L';

/**
 * @param {Uint8Array} header
 * @param {number[]} field
 */
function fieldText(header, [offset, length]) {
	const bytes = header.subarray(offset, offset + length);
	return new TextDecoder().decode(bytes).split('\0')[0];
}

/** @param {Uint8Array} header */
function memberSize(header) {
	/* GNU tar switches to binary at 8 GiB. */
	if (header[SIZE[0]] & 0x80)
		return Infinity;
	const digits = fieldText(header, SIZE).trim();
	if (!/^[0-7]+$/.test(digits))
		throw new Refusal(CUT_SHORT);
	return parseInt(digits, 8);
}

/** @param {Uint8Array} block */
export function isTarHeader(block) {
	const [offset, length] = CHECKSUM;
	const space = 0x20;
	const sum = block.reduce((total, byte, at) => total +
		(at >= offset && at < offset + length ? space : byte), 0);
	return block.length === BLOCK_BYTES &&
		sum === parseInt(fieldText(block, CHECKSUM), 8);
}

/**
 * @param {ByteReader} reader
 * @returns {Promise<{name: string, size: number, type: string} | null>}
 *	null at the archive's end mark
 */
async function readHeader(reader) {
	const header = await reader.peek(BLOCK_BYTES);
	await reader.skip(BLOCK_BYTES);
	if (header.every(byte => byte === 0))
		return null;
	if (!isTarHeader(header))
		throw new Refusal(CUT_SHORT);
	return {
		name: fieldText(header, NAME),
		size: memberSize(header),
		type: fieldText(header, TYPE),
	};
}

/**
 * The name that a metadata member gives to the member after it, if any.
 * @param {ByteReader} reader
 * @param {{size: number, type: string}} header
 */
async function readLongName(reader, { size, type }) {
	if (size > MAX_METADATA_BYTES)
		throw new Refusal(CUT_SHORT);
	const { text } = await reader.text(size);
	return type === GNU_LONG_NAME ? text.split('\0')[0] :
		/^\d+ path=(.*)$/m.exec(text)?.[1];
}

/**
 * Offers each regular file to `visit`, which either consumes all of it and
 * returns true, or leaves it alone.
 * @param {ByteReader} reader
 * @param {number} maxBytes for all members together
 * @param {(baseName: string, size: number) => Promise<boolean>} visit
 */
export async function walkTar(reader, maxBytes, visit) {
	let longName;
	let total = 0;

	for (let members = 0; members < MAX_MEMBERS; members++) {
		const header = await readHeader(reader);
		if (!header)
			return;
		const { size, type } = header;
		total += size;
		if (total > maxBytes)
			throw new Refusal('it unpacks to more than the limit ' +
				`of ${maxBytes / 2 ** 30} GiB.`);

		if (type === PAX_HEADER || type === GNU_LONG_NAME) {
			longName = await readLongName(reader, header);
		} else {
			const path = longName ?? header.name;
			const name = path.slice(path.lastIndexOf('/') + 1);
			longName = undefined;
			if (!REGULAR_TYPES.includes(type) ||
			    !await visit(name, size))
				await reader.skip(size);
		}
		await reader.skip((BLOCK_BYTES - size % BLOCK_BYTES) %
			BLOCK_BYTES);
	}
	throw new Refusal('it is not a memalloc package: it has more than ' +
		`${MAX_MEMBERS} members.`);
}
