// SPDX-License-Identifier: GPL-2.0-or-later
/* The search box, filters and sliders through which a Choice is changed. */
import { isUserPage, searchFor } from '../model/rows.js';
import { byId, element, fill } from './dom.js';
import { momentOf } from './format.js';

/** @import { Choice } from '../model/types.js' */

/** Searching at every key would make typing lag in a large recording. */
const TYPING_PAUSE_MS = 150;

const search = byId('search', HTMLInputElement);
const allocator = byId('allocator', HTMLSelectElement);
const hideUserPages = byId('hide-user-pages', HTMLInputElement);
const byBytes = byId('by-bytes', HTMLInputElement);
const byGrowth = byId('by-growth', HTMLInputElement);
const from = byId('from', HTMLInputElement);
const to = byId('to', HTMLInputElement);
const wholeRange = byId('whole-range', HTMLButtonElement);

/** @param {(change: Partial<Choice>) => void} choose */
function listenToSearch(choose) {
	let timer = 0;
	const apply = () => {
		clearTimeout(timer);
		choose({ search: searchFor(search.value) });
	};

	search.oninput = () => {
		clearTimeout(timer);
		timer = setTimeout(apply, TYPING_PAUSE_MS);
	};
	document.addEventListener('keydown', event => {
		if (event.target === search && event.key === 'Enter') {
			apply();
		} else if (event.target !== search && event.key === '/') {
			event.preventDefault();
			search.select();
		}
	});
}

/** @param {(change: Partial<Choice>) => void} choose */
export function listenToControls(choose) {
	listenToSearch(choose);
	allocator.onchange = () => choose({ allocator: allocator.value });
	hideUserPages.onchange = () =>
		choose({ hideUserPages: hideUserPages.checked });
	byBytes.onclick = () => choose({ measure: 'bytes' });
	byGrowth.onclick = () => choose({ measure: 'growth' });
	wholeRange.onclick = () => choose({ from: 0, to: Number(to.max) });

	/* Each slider pushes the other ahead of it. */
	from.oninput = () => choose({
		from: from.valueAsNumber,
		to: Math.max(from.valueAsNumber, to.valueAsNumber),
	});
	to.oninput = () => choose({
		from: Math.min(from.valueAsNumber, to.valueAsNumber),
		to: to.valueAsNumber,
	});
}

/**
 * Fits the controls to newly opened recordings.
 * @param {Choice} choice
 */
export function resetControls({ recording, baseline }) {
	const stacks = recording.stacks.concat(baseline?.stacks ?? []);
	const allocators = [...new Set(stacks.map(stack => stack.allocator))];

	fill('allocator', [
		element('option', { value: '' }, 'All allocators'),
		...allocators.sort().map(
			value => element('option', { value }, value)),
	]);
	search.value = '';
	hideUserPages.checked = false;
	byId('user-pages').hidden = !stacks.some(isUserPage);
	byGrowth.disabled = !baseline && recording.intervals.length < 2;
	byId('range').hidden = recording.intervals.length < 2;
	byId('range-start').hidden = baseline !== null;
	from.max = to.max = String(recording.intervals.length - 1);
}

/** @param {Choice} choice */
export function showControls(choice) {
	(choice.measure === 'bytes' ? byBytes : byGrowth).checked = true;
	from.valueAsNumber = choice.from;
	to.valueAsNumber = choice.to;
	for (const slider of [from, to]) {
		const time = momentOf(choice.recording, slider.valueAsNumber);
		slider.ariaValueText = time;
		fill(`${slider.id}-time`, [time]);
	}
}
