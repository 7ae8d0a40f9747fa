// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Times the page on a day at one interval a minute. Each figure is the median
 * of three, from the action to the next painted frame.
 */
import fs from 'node:fs';
import { closeBrowser, newPage, pick, search, visit } from './browser.mjs';
import { MIB, largeReport } from './reports.mjs';
import { packageOf } from './scratch.mjs';

const INTERVALS = 1440;
/** Stacks, and the intervals between two changes of one stack. */
const SIZES = [[10000, 10], [100000, 40]];

async function medianMs(page, action) {
	const times = [];

	for (let round = 0; round < 3; round++) {
		const start = performance.now();
		await action(round);
		await page.evaluate(() => new Promise(painted =>
			requestAnimationFrame(() => setTimeout(painted))));
		times.push(performance.now() - start);
	}
	return Math.round(times.sort((a, b) => a - b)[1]);
}

async function heapMib(page) {
	const session = await page.context().newCDPSession(page);

	await session.send('HeapProfiler.collectGarbage');
	const { usedSize } = await session.send('Runtime.getHeapUsage');
	return Math.round(usedSize / MIB);
}

async function measure(stacks, period) {
	const file = packageOf(largeReport(stacks, INTERVALS, period));
	const page = await newPage();
	const time = action => medianMs(page, action);

	page.setDefaultTimeout(300000);
	await visit(page);
	await pick(page, '#choose', file);
	const results = {
		stacks,
		changes: stacks * INTERVALS / period,
		package_mib: Math.round(fs.statSync(file).size / MIB),
		open_ms: await time(() => pick(page, '#open', file)),
		moment_ms: await time(() => page.press('#to', 'PageDown')),
		sort_ms: await time(() =>
			page.dispatchEvent('#sort-objects', 'click')),
		search_ms: await time(round =>
			search(page, `owner_${round + 1}`)),
		heap_mib: await heapMib(page),
	};
	await page.close();
	return results;
}

for (const [stacks, period] of SIZES)
	console.log(JSON.stringify(await measure(stacks, period)));
await closeBrowser();
