// SPDX-License-Identifier: GPL-2.0-or-later
/* Takes files from the two file pickers, and from a drop anywhere on the page. */
import { byId } from './dom.js';

/** @typedef {(files: File[], compare: boolean) => void} OpenFiles */

/**
 * @param {string} id of the file input
 * @param {string[]} buttons ids of those that open it
 * @param {(files: File[]) => void} open
 */
function listenToPicker(id, buttons, open) {
	const input = byId(id, HTMLInputElement);

	for (const button of buttons)
		byId(button).onclick = () => input.click();
	input.onchange = () => {
		open([...input.files ?? []]);
		/* Clear it, so that picking the same file again fires an event. */
		input.value = '';
	};
}

/** @param {OpenFiles} open */
function listenToDrops(open) {
	const overlay = byId('drop');

	document.addEventListener('dragover', event => {
		if (event.dataTransfer?.types.includes('Files')) {
			event.preventDefault();
			overlay.hidden = false;
		}
	});
	document.addEventListener('dragleave', event => {
		if (!event.relatedTarget)
			overlay.hidden = true;
	});
	document.addEventListener('drop', event => {
		const files = [...event.dataTransfer?.files ?? []];

		overlay.hidden = true;
		if (files.length) {
			event.preventDefault();
			open(files, event.target === byId('drop-compare'));
		}
	});
}

/** @param {OpenFiles} open */
export function listenForFiles(open) {
	listenToPicker('open-file', ['open', 'choose'],
		files => open(files, false));
	listenToPicker('compare-file', ['compare'], files => open(files, true));
	listenToDrops(open);
}
