// SPDX-License-Identifier: GPL-2.0-or-later
/* Checks untrusted JSON against a model. A wrong value is refused by its name. */

/** Line breaks and direction marks could disguise one name as another. */
const INVISIBLE = /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;
/** Two of these still add up to a valid Date. */
const MAX_TIME_MS = 2 ** 47;

/** An error in the file. It completes the sentence "NAME cannot be opened: ...". */
export class Refusal extends Error {}

/**
 * @param {string} what
 * @returns {never}
 */
export function malformed(what) {
	throw new Refusal(`its data is damaged: bad or missing "${what}".`);
}

/** @param {string} text */
function visible(text) {
	return text.replace(INVISIBLE, character => {
		const code = character.charCodeAt(0).toString(16);
		return code.length > 2 ? `\\u${code}` :
			`\\x${code.padStart(2, '0')}`;
	});
}

/**
 * A copy that has the model's keys and types, and its values for those that
 * are absent. A list is modelled by one element, and the key "*" is any key.
 * @template T
 * @param {any} value
 * @param {T} model
 * @param {string} what
 * @returns {T}
 */
export function conform(value, model, what) {
	const like = /** @type {any} */ (model);
	const isList = Array.isArray(like);
	const limit = what.endsWith('_ms') ? MAX_TIME_MS : 2 ** 64;

	if (typeof like !== 'object' && (value ?? null) === null)
		return model;
	value ??= isList ? [] : {};
	if (typeof value !== typeof like || Array.isArray(value) !== isList ||
	    (typeof value === 'number' && Math.abs(value) > limit))
		malformed(what);
	if (isList)
		return value.map((/** @type {unknown} */ item) =>
			conform(item, like[0], what));
	if (typeof value !== 'object')
		return /** @type {T} */ (
			typeof value === 'string' ? visible(value) : value);
	return /** @type {T} */ (Object.fromEntries('*' in like ?
		Object.keys(value).map(key =>
			[visible(key), conform(value[key], like['*'], what)]) :
		Object.keys(like).map(key =>
			[key, conform(value[key], like[key], key)])));
}
