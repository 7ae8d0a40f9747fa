// SPDX-License-Identifier: GPL-2.0-or-later
/* Proved leaks, ended programs and merged rows, in packages from guests. */
import assert from 'node:assert/strict';
import path from 'node:path';
import {
	TOP, doneReading, figures, pageTest, search, stackNames, texts, visit,
} from './browser.mjs';
import { column, copied, fileOf, huntTest, jsonOf } from './hunts.mjs';

const BURST = 'hunt_small [hunts]';
const TWICE = 'a_function_with_a_rather_long_name';

function sum(stacks, figure) {
	return stacks.reduce((all, stack) => all + figure(stack), 0);
}

function stacksOf(name, owner) {
	return jsonOf(name).stacks.filter(stack => stack.owner === owner);
}

function lostCount() {
	return jsonOf('lost').stacks.filter(stack => stack.lost_count).length;
}

async function assertSortedBy(page, key) {
	const shown = await column(page, key);

	assert.equal(await page.getAttribute('[aria-sort=descending]', 'id'),
		`sort-${key}`);
	assert.deepEqual(shown, [...shown].sort((a, b) => b - a));
	assert.equal((await stackNames(page))[0], BURST);
}

async function compareWith(page, name) {
	await page.setInputFiles('#compare-file', fileOf(name));
	await page.waitForSelector('#comparison');
	await doneReading(page);
}

huntTest('verdicts sort as lost, growing, and the rest', 'lost', async page => {
	await page.click('#sort-bytes button');
	await page.click('#sort-verdict button');
	assert.match((await texts(page, '#stack-rows .verdict')).join(),
		new RegExp(`^(lost,){${lostCount()}}(growing,)+(?!.*(lost|grow))`));
});

huntTest('leaks lead only the opening view', 'lost', async page => {
	const box = await page.locator('.u-over').boundingBox();
	const at = share => [box.x + box.width * share, box.y + 50];

	assert.match((await stackNames(page))[0], /^make_lost/);
	await page.click('#by-growth');
	await assertSortedBy(page, 'growth');
	await page.mouse.click(...at(0.95));
	await assertSortedBy(page, 'bytes');
	await page.mouse.move(...at(0.05));
	await page.mouse.down();
	await page.mouse.move(...at(0.95), { steps: 3 });
	await page.mouse.up();
	await assertSortedBy(page, 'growth');
});

huntTest('a proved leak is lost, and is found as that', 'lost', async page => {
	assert.match(await page.innerText('#detail > p'), /^lost Nothing in the kernel/);
	assert.match(await page.innerText('#finding'),
		/^Leak: .*\nConfidence: proved.*\nNext: /);
	await search(page, 'lost');
	assert.equal((await texts(page, '#stack-rows [data-verdict=lost]')).length,
		lostCount());
	await search(page, 'levelled');
	assert.deepEqual([...new Set(await texts(page, '#stack-rows .verdict'))],
		['levelled off']);
});

huntTest('a moment shows what was held then, from any page', 'lost',
	async page => {
		await page.click('#next-page');
		await page.click('.u-over', { position: { x: 150, y: 50 } });
		assert.match(await page.innerText('#stack-count'), /^1–/);
		assert.ok((await column(page, 'bytes'))[0] > 0);
	});

huntTest('a merged row sums what is lost, and has both ids', 'lost',
	async page => {
		const both = stacksOf('lost', 'make_lost_cycle');
		const rate = sum(both, stack => stack.trend.rate);
		const lost = sum(both, stack => stack.lost_count);

		assert.equal(both.length, 2);
		await compareWith(page, 'leaks');
		await search(page, `stack_id ${both[1].id}`);
		assert.deepEqual(await stackNames(page),
			['make_lost_cycle [strays]']);
		assert.deepEqual(await column(page, 'lost_size'),
			[sum(both, stack => stack.lost_size)]);
		assert.match(await copied(page), new RegExp(
			`Rate: ${rate} B[^]*nothing points to ${lost} of`));
	});

huntTest('of a program that has ended, the peak leads', 'ended', async page => {
	assert.match(await page.innerText('#lead'),
		new RegExp(`at the peak\\s+${TWICE}`));
	assert.deepEqual(await figures(page, '#lead'), [10000]);
	assert.deepEqual(await figures(page, '#peak'), [13000]);
	assert.match(await copied(page), /At the heap's peak: 10000 B\n/);
	assert.doesNotMatch(await copied(page), / 0 B/);
});

huntTest('two heaps are compared by sums', 'ended', async page => {
	await compareWith(page, 'kept');
	await search(page, TWICE);
	for (const [key, figure] of Object.entries(
		{ growth: 91000, peak_bytes: 91000, allocs: 2 }))
		assert.deepEqual(await column(page, key), [figure]);
	assert.match(await copied(page), /peak: 91000 B[^]*Calls: 2\n/);
});

pageTest('a census beside a recording is named, and dismissed', async page => {
	await visit(page);
	await page.setInputFiles('#open-file', [
		path.join(TOP, 'tests/data/releases/0.1.1/census.tar.gz'),
		fileOf('leaks'),
	]);
	await page.waitForSelector('#refusal button');
	assert.match(await page.innerText('#refusal'),
		/^census.tar.gz cannot be opened: it is a census/);
	await page.click('#refusal button');
	assert.ok(await page.isHidden('#refusal'));
});
