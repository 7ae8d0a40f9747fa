// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads a stream in exact amounts, holding no more of it than was asked for. */
import { Refusal } from './refusal.js';

export const CUT_SHORT = 'it is truncated or damaged. Copy it again.';

export class ByteReader {
	/** @param {ReadableStream<Uint8Array>} stream */
	constructor(stream) {
		this.source = stream.getReader();
		/** @type {Uint8Array} */
		this.pending = new Uint8Array(0);
	}

	/** @returns {Promise<Uint8Array | undefined>} nothing at the end */
	async fetch() {
		try {
			return (await this.source.read()).value;
		} catch {
			throw new Refusal(CUT_SHORT);
		}
	}

	/**
	 * The next bytes, left unread; fewer only at the end of the stream.
	 * @param {number} count
	 */
	async peek(count) {
		while (this.pending.length < count) {
			const more = await this.fetch();
			if (!more)
				break;
			const held = this.pending;
			const both = new Uint8Array(held.length + more.length);
			both.set(held);
			both.set(more, held.length);
			this.pending = both;
		}
		return this.pending.subarray(0, count);
	}

	/**
	 * Consumes up to `limit` bytes.
	 * @param {number} limit
	 * @param {(piece: Uint8Array) => void} [visit]
	 * @returns {Promise<number>} how many there were
	 */
	async consume(limit, visit) {
		let done = 0;
		while (done < limit) {
			const chunk = this.pending.length ? this.pending :
				await this.fetch();
			if (!chunk)
				break;
			const piece = chunk.subarray(0, limit - done);
			this.pending = chunk.subarray(piece.length);
			done += piece.length;
			visit?.(piece);
		}
		return done;
	}

	/** @param {number} count */
	async skip(count) {
		if (await this.consume(count) < count)
			throw new Refusal(CUT_SHORT);
	}

	/**
	 * Decodes up to `limit` bytes as UTF-8.
	 * @param {number} limit
	 */
	async text(limit) {
		const decoder = new TextDecoder();
		let text = '';
		const size = await this.consume(limit, piece => {
			text += decoder.decode(piece, { stream: true });
		});
		return { text: text + decoder.decode(), size };
	}

	/** Stops the source, so that a refused file is not unpacked further. */
	async close() {
		/* A stream that has already failed rejects this too. */
		await this.source.cancel().catch(() => {});
	}
}
