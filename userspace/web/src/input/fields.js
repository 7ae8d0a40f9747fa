// SPDX-License-Identifier: GPL-2.0-or-later
/* Typed access to untrusted JSON. A wrong value is refused by its name. */
import { Refusal } from './refusal.js';

/** Line breaks and direction marks could disguise one name as another. */
const INVISIBLE = /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;

/**
 * @param {string} what
 * @returns {never}
 */
export function malformed(what) {
	throw new Refusal(`its data is damaged: bad or missing "${what}".`);
}

/**
 * @param {unknown} value
 * @param {string} what
 */
export function asText(value, what) {
	if (typeof value !== 'string')
		malformed(what);
	return value.replace(INVISIBLE, character => {
		const code = character.charCodeAt(0).toString(16);
		return code.length > 2 ? `\\u${code}` :
			`\\x${code.padStart(2, '0')}`;
	});
}

/**
 * @param {unknown} value
 * @param {string} what
 */
export function asInteger(value, what) {
	if (typeof value !== 'number' || !Number.isInteger(value) ||
	    Math.abs(value) > 2 ** 64)
		malformed(what);
	return value;
}

/**
 * @param {unknown} value
 * @param {string} what
 * @returns {unknown[]}
 */
export function asList(value, what) {
	return Array.isArray(value) ? value : malformed(what);
}

/**
 * The entry of `table` that `index` refers to.
 * @template T
 * @param {T[]} table
 * @param {unknown} index
 * @param {string} what
 */
export function lookUp(table, index, what) {
	return table[asInteger(index, what)] ?? malformed(what);
}

/** One JSON object. A field is required unless it is given a fallback. */
export class Fields {
	/**
	 * @param {unknown} value
	 * @param {string} what
	 */
	constructor(value, what) {
		if (!value || typeof value !== 'object' || Array.isArray(value))
			malformed(what);
		this.values = /** @type {Record<string, unknown>} */ (value);
	}

	keys() {
		return Object.keys(this.values);
	}

	/** @param {string} key */
	has(key) {
		return (this.values[key] ?? null) !== null;
	}

	/** @param {string} key */
	real(key) {
		const value = this.values[key] ?? 0;
		return typeof value === 'number' ? value : malformed(key);
	}

	/**
	 * A list of strings, which may be absent.
	 * @param {string} key
	 */
	texts(key) {
		return this.list(key, []).map(item => asText(item, key));
	}

	/** @param {string} key */
	flag(key, fallback = false) {
		const value = this.values[key] ?? fallback;
		return typeof value === 'boolean' ? value : malformed(key);
	}

	/**
	 * @param {string} key
	 * @param {string} [fallback]
	 */
	text(key, fallback) {
		return asText(this.values[key] ?? fallback, key);
	}

	/**
	 * @param {string} key
	 * @param {number} [fallback]
	 */
	integer(key, fallback) {
		return asInteger(this.values[key] ?? fallback, key);
	}

	/**
	 * For figures where zero and "not recorded" differ.
	 * @param {string} key
	 */
	integerOrNull(key) {
		return this.has(key) ? this.integer(key) : null;
	}

	/**
	 * @param {string} key
	 * @param {unknown[]} [fallback]
	 */
	list(key, fallback) {
		return asList(this.values[key] ?? fallback, key);
	}

	/**
	 * @param {string} key
	 * @param {unknown[]} [fallback]
	 */
	objects(key, fallback) {
		return this.list(key, fallback).map(
			item => new Fields(item, key));
	}

	/**
	 * @param {string} key
	 * @param {object} [fallback]
	 */
	object(key, fallback) {
		return new Fields(this.values[key] ?? fallback, key);
	}
}
