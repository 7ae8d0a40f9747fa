// SPDX-License-Identifier: GPL-2.0-or-later
/* What the service records beside the stacks. */
import assert from 'node:assert/strict';
import { pageTest, texts, view } from './browser.mjs';
import { KIB, MIB, START_MS, makeReport } from './reports.mjs';

/** Where the chart has the colour of an incident, in hundredths of its width. */
function marks(page) {
	return page.$eval('#timeline canvas', canvas => {
		const plot = canvas.parentNode.querySelector('.u-over');
		const { data } = canvas.getContext('2d').getImageData(
			0, canvas.height / 2, canvas.width, 1);
		const found = new Set();

		for (let x = 0; x < canvas.width; x++) {
			if (data.slice(4 * x, 4 * x + 4).join() === '179,38,30,255')
				found.add(Math.round(
					100 * (x - plot.offsetLeft) / plot.offsetWidth));
		}
		return [...found];
	});
}

pageTest('kills are told and marked, beside their holders', async page => {
	const report = makeReport([{ calls: ['a'], held: () => KIB }], 10);
	const [first, last] = [0, 9].map(
		at => START_MS + report.intervals[at].time_ms);
	const kill = (timeMs, text) =>
		({ kind: 'host_oom_kill', time_ms: timeMs, command: 'hog', text });

	report.recording.time_ms = last;
	report.incidents = [kill(START_MS - 60000, 'Earlier.'),
		kill(first + 4000, 'Within.'), kill(last + 1000, '<b>After.')];
	report.host_memory = {
		time_ms: last, total_bytes: 512 * MIB, available_bytes: MIB,
		holders: [
			{ holder: 'db', what: 'tmpfs', bytes: 300 * MIB },
			{ holder: 'hog', what: 'heap', bytes: 200 * MIB, growth_bytes: MIB },
		],
	};
	await view(page, report);
	assert.deepEqual(
		(await texts(page, '#incidents li')).map(text => text.split('UTC ')[1]),
		['Earlier.', 'Within.', '<b>After.']);
	assert.deepEqual(await marks(page), [40, 100]);
	assert.deepEqual(await texts(page, '#host-memory td.name'),
		['hog: heap', 'db: tmpfs', 'hog: heap']);
});
