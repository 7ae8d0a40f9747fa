// SPDX-License-Identifier: GPL-2.0-or-later
/* Two recordings: what grew from the end of one to the end of the other. */
import assert from 'node:assert/strict';
import {
	drop, figures, pageTest, pick, stackNames, texts, view, visit,
} from './browser.mjs';
import {
	KIB, LEAK, MIB, POOL, START_MS, TINY, makeReport,
} from './reports.mjs';
import { packageOf } from './scratch.mjs';

const GROWTH_COLUMN = '#stack-rows td:nth-child(4)';

function withModules(report, holdings) {
	const module = Object.entries(holdings).map(
		([name, bytes]) => ({ name, bytes, objects: 1 }));
	return { ...report, owners: { module } };
}

function earlier() {
	return withModules(makeReport([TINY, LEAK], 3), { foo: 200, gone: 7 });
}

/** In another order, and with the leak split over two rows. */
function later() {
	const report = makeReport([LEAK, POOL, LEAK], 6);

	report.recording.start_ms = START_MS + 3600000;
	return withModules(report, { foo: 1000 });
}

pageTest('stacks are matched by identity', async page => {
	await view(page, earlier());
	await pick(page, '#compare', packageOf(later()));
	assert.deepEqual(await stackNames(page),
		['pool_fill', 'foo_submit [foo]', 'tiny_note']);
	assert.deepEqual(await figures(page, GROWTH_COLUMN),
		[18 * MIB, 8 * MIB, -16 * KIB]);
	assert.deepEqual(await figures(page, '#owners'), [800, 1000, -7, 0]);

	await page.click('#swap');
	assert.deepEqual(await figures(page, GROWTH_COLUMN),
		[16 * KIB, -8 * MIB, -18 * MIB]);
	await page.click('#stop-comparing');
	assert.deepEqual(await figures(page, GROWTH_COLUMN), [2 * MIB, 0]);
});

pageTest('the earlier of two dropped files is the baseline', async page => {
	await visit(page);
	await drop(page, [packageOf(later()), packageOf(earlier())]);
	assert.deepEqual(await figures(page, '#growth'), [26 * MIB - 16 * KIB]);
});

pageTest('a baseline that is unlike or lossy is flagged', async page => {
	const baseline = earlier();

	baseline.recording.kernel = '5.10.0';
	baseline.losses = [{ name: 'stacks', count: 2 }];
	await view(page, later());
	await drop(page, [packageOf(baseline)], 1000);
	assert.deepEqual(await texts(page, '#caveats strong'),
		['Unlike recordings', 'Baseline: dropped events']);
});
