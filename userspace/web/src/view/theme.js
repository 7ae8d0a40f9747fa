// SPDX-License-Identifier: GPL-2.0-or-later
/* Light or dark: the system's setting, until the button overrides it. */
import { byId } from './dom.js';

/** @param {string} [chosen] */
function remembered(chosen) {
	try {
		return localStorage.theme = chosen ?? localStorage.theme ?? '';
	} catch {
		/* A browser may deny a page its storage. */
		return chosen;
	}
}

/** @param {() => void} redraw for what CSS cannot recolour */
export function followTheme(redraw) {
	const systemIsDark = matchMedia('(prefers-color-scheme: dark)');
	const { style } = document.documentElement;
	const apply = (/** @type {string | undefined} */ chosen) => {
		style.colorScheme = remembered(chosen) ||
			(systemIsDark.matches ? 'dark' : 'light');
		byId('theme').textContent =
			style.colorScheme === 'dark' ? 'Light' : 'Dark';
		redraw();
	};

	systemIsDark.onchange = () => apply(undefined);
	byId('theme').onclick = () =>
		apply(style.colorScheme === 'dark' ? 'light' : 'dark');
	apply(undefined);
}
