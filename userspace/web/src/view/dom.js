// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Builds elements. Strings only ever become text nodes, which is what keeps
 * the names in a recording from being read as markup.
 */

/** @typedef {Node | string | false | null} Child false and null are skipped */
/** @typedef {[term: string, value: Child, meaning?: string]} Fact */

export const NUMBER = { className: 'number' };

/** @param {Child[]} children */
function present(children) {
	return children.filter(child => child !== false && child !== null);
}

/**
 * @param {string} selector a tag, and after dots its classes
 * @param {Partial<HTMLElement> & {value?: string}} properties
 * @param {...Child} children
 */
export function element(selector, properties, ...children) {
	const [tag, ...classes] = selector.split('.');
	const made = Object.assign(document.createElement(tag), properties);

	made.classList.add(...classes);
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
	byId(id).replaceChildren(...present(children));
}

/**
 * Terms and their values, without those that have no value.
 * @param {Fact[]} facts
 */
export function factList(facts) {
	return element('dl.facts', {}, ...facts.flatMap(([term, value, title = '']) =>
		value ? [element('dt', { title }, term), element('dd', {}, value)] : []));
}

/**
 * A table of names and figures, which shows `count` rows until asked for more.
 * @template T
 * @param {string} title
 * @param {string} remark
 * @param {string[]} headings of the figures
 * @param {T[]} rows
 * @param {number} count
 * @param {(row: T) => Child[]} cells the name's cell, and then the figures
 */
export function tableCard(title, remark, headings, rows, count, cells) {
	const [body, more] = [element('tbody', {}), element('button.link', {})];
	const extend = (/** @type {number} */ end) => {
		for (const [name, ...figures] of
			rows.slice(body.children.length, end).map(cells))
			body.append(element('tr', {}, name,
				...figures.map(one => element('td', NUMBER, one))));
		more.textContent = `${rows.length - end} more`;
		more.hidden = end >= rows.length;
		more.onclick = () => extend(end + 100);
	};

	extend(count);
	return rows.length > 0 && element('section.card', {},
		element('header', {}, element('h2', {}, title),
			element('span.muted', {}, remark)),
		element('table', {}, element('tr', {}, element('th', {}, 'Name'),
			...headings.map(text => element('th', NUMBER, text))), body),
		more);
}

/** @param {number} share from 0 to 1 */
export function bar(share) {
	const filled = element('span', {});
	filled.style.width = `${100 * Math.max(share, 0)}%`;
	return element('span.bar', {}, filled);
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
