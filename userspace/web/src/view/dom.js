// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Builds elements. Strings only ever become text nodes, which is what keeps
 * the names in a recording from being read as markup.
 */

/** @typedef {Node | string | false | null} Child false and null are skipped */

/** @param {Child[]} children */
function present(children) {
	return children.filter(child => child !== false && child !== null);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...Child} children
 */
export function element(tag, properties, ...children) {
	const made = Object.assign(document.createElement(tag), properties);
	made.append(...present(children));
	return made;
}

/**
 * @template {HTMLElement} [Kind=HTMLElement]
 * @param {string} id
 * @param {new () => Kind} [kind]
 */
export function byId(id, kind) {
	const found = document.getElementById(id);
	if (!(found instanceof (kind ?? HTMLElement)))
		throw new Error(`the page has no fitting #${id}`);
	return /** @type {Kind} */ (found);
}

/**
 * Replaces the contents of the element with this id.
 * @param {string} id
 * @param {Child[]} children
 */
export function fill(id, children) {
	const fragment = document.createDocumentFragment();
	for (const child of present(children))
		fragment.append(child);
	byId(id).replaceChildren(fragment);
}

/**
 * Terms and their values, without those that have no value.
 * @param {[string, Child][]} facts
 */
export function factList(facts) {
	return element('dl', { className: 'facts' },
		...facts.flatMap(([term, value]) => value ? [
			element('dt', {}, term), element('dd', {}, value),
		] : []));
}

/** @param {number} share from 0 to 1 */
export function bar(share) {
	const filled = element('span', {});
	filled.style.width = `${100 * Math.max(share, 0)}%`;
	return element('span', { className: 'bar' }, filled);
}

/**
 * The present theme's value of a colour in theme.css.
 * @param {string} name
 */
export function themeColour(name) {
	const probe = byId('colour-probe');
	probe.style.color = `var(--${name})`;
	return getComputedStyle(probe).color;
}

/**
 * Calls back when an element's width changes, once the layout has settled.
 * @param {HTMLElement} target
 * @param {() => void} callback
 */
export function onWidthChange(target, callback) {
	let width = 0;

	new ResizeObserver(() => {
		if (width && target.clientWidth && target.clientWidth !== width)
			requestAnimationFrame(callback);
		width = target.clientWidth || width;
	}).observe(target);
}
