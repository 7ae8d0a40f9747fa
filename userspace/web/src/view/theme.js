// SPDX-License-Identifier: GPL-2.0-or-later
/* Light or dark: the system's setting, until the button overrides it. */
import { byId } from './dom.js';

/** @param {() => void} redraw for what CSS cannot recolour */
export function followTheme(redraw) {
	const systemIsDark = matchMedia('(prefers-color-scheme: dark)');
	const { classList } = document.documentElement;
	const button = byId('theme');
	const apply = (/** @type {boolean} */ dark) => {
		classList.toggle('dark', dark);
		button.textContent = dark ? 'Light' : 'Dark';
		redraw();
	};

	systemIsDark.onchange = () => apply(systemIsDark.matches);
	button.onclick = () => apply(!classList.contains('dark'));
	apply(systemIsDark.matches);
}
