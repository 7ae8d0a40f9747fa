// SPDX-License-Identifier: GPL-2.0-or-later
/* Packages from guests, as tests/vm/record-pages.sh makes them. */
import assert from 'node:assert/strict';
import path from 'node:path';
import {
	TOP, doneReading, everyBrowserTest, figures, search, stackNames, texts,
	visit,
} from './browser.mjs';
import { NO_READER, report } from './programs.mjs';
import { writeFile } from './scratch.mjs';

const LEAK = '__alloc_skb';
const POOL = 'hunt_small [hunts]';

export function fileOf(name) {
	return path.join(TOP, `tests/data/pages/${name}.tar.gz`);
}

export function jsonOf(name, ...words) {
	return JSON.parse(report(fileOf(name), 'json', ...words));
}

export function huntTest(title, name, body) {
	everyBrowserTest(title, async page => {
		await visit(page);
		await page.setInputFiles('#open-file', fileOf(name));
		await page.waitForSelector('#stack-rows tr');
		await body(page);
	}, NO_READER);
}

/** A page from a file may not read the clipboard back. */
export async function copied(page) {
	await page.evaluate(() => {
		navigator.clipboard.writeText = async text => {
			window.copied = text;
		};
	});
	await page.click('#copy');
	return page.evaluate(() => window.copied);
}

/** The exact figures of a column of the stacks. */
export function column(page, key) {
	return page.$eval(`#sort-${key}`, ({ cellIndex }) =>
		[...document.querySelectorAll('#stack-rows tr')].map(row => {
			const cell = row.cells[cellIndex];

			return Number(cell.querySelector('data')?.value ??
				cell.textContent.replaceAll(',', ''));
		}));
}

/** The texts under `selector` that do not fit their boxes, or the window. */
function cutTexts(page, selector) {
	return page.$$eval(selector, all => all.filter(box =>
		box.scrollWidth > box.clientWidth + 1 && box.clientWidth ||
		box.getBoundingClientRect().right > window.innerWidth)
		.map(box => box.textContent));
}

huntTest('the leak leads, though it is not the largest', 'leaks',
	async page => {
		assert.equal(await page.innerText('#finding strong'),
			report(fileOf('leaks'), 'text').match(/^Leak: .*/m)[0]);
		assert.deepEqual(await stackNames(page), [LEAK, LEAK, POOL]);
		assert.match(await page.innerText('#detail'),
			/Held by\s+buffers [^]*freed by[^]*hunt_consume/);
	});

for (const name of ['leaks', 'lossy', 'gapped', 'heap', 'ended', 'lost']) {
	huntTest(`Copy gives the paste form of ${name}`, name, async page => {
		assert.equal(await copied(page), report(fileOf(name), 'paste'));
	});
}

/** The reader's figures for each interval. */
function readingsOf(name) {
	const readings = new Map();
	const { start_ms: start, time_ms: end } = jsonOf(name).recording;

	for (let ms = 0; ms <= end - start + 500; ms += 500) {
		const { recording, total } = jsonOf(name, '--at', `${ms}ms`);

		readings.set(recording.interval, { ...recording, ...total });
	}
	return [...readings.values()];
}

huntTest('growth and rates leave a gap out', 'gapped', async page => {
	const readings = readingsOf('gapped');
	const gained = key => readings.slice(1).reduce((sum, now, at) =>
		sum + (now.gaps === readings[at].gaps ?
			now[key] - readings[at][key] : 0), 0);
	const rate = gained('bytes') / 1.024 / gained('elapsed_ms');

	assert.equal(readings.length, readings.at(-1).interval);
	assert.equal(readings.at(-1).gaps, 1);
	assert.deepEqual(await figures(page, '#growth'), [gained('bytes')]);
	assert.ok((await page.innerText('#growth'))
		.includes(`+${rate.toFixed(1)} KiB/s`));
});

huntTest('losses are explained', 'lossy', async page => {
	const [{ count }] = jsonOf('lossy').losses.filter(loss => loss.count);

	assert.match(await page.innerText('#caveats'), new RegExp(
		`${count.toLocaleString('en')} .objects.* found no room` +
		'.*in no figure.*--max-memory'));
});

huntTest('containers are told apart, and found', 'cgroups', async page => {
	const names = jsonOf('cgroups').cgroups.map(owner => owner.name);
	const cells = '#owners td.code';
	const shown = await texts(page, cells);

	assert.equal(names.length, 3);
	assert.deepEqual(await cutTexts(page, cells), []);
	for (const name of names) {
		assert.ok(shown.includes(name), name);
		await search(page, name);
		assert.deepEqual(await stackNames(page), [POOL]);
	}
});

huntTest('what the text report prints can be searched for', 'leaks',
	async page => {
		const text = report(fileOf('leaks'), 'text', '-t', '1');

		for (const line of [
			/(hunt_receive\+\S+ \[hunts\])/, /^stack_id +(.*)/m,
			/^command +(.*)/m,
		]) {
			await search(page, text.match(line)[1]);
			assert.equal((await stackNames(page))[0], LEAK);
			assert.ok((await stackNames(page)).length < 3);
		}
	});

huntTest('the selection and the focus outlast a change of time', 'leaks',
	async page => {
		const row = page.locator('.stack-name', { hasText: POOL });

		await row.click();
		await page.click('.u-over', { position: { x: 700, y: 50 } });
		assert.notEqual(await page.inputValue('#to'),
			await page.getAttribute('#to', 'max'));
		assert.equal(await page.innerText('#detail h2'), POOL);
		assert.ok(await row.evaluate(
			button => button === document.activeElement));
	});

for (const name of ['leaks', 'heap', 'ended', 'lost']) {
	huntTest(`${name} is readable at 800 px`, name, async page => {
		await page.setViewportSize({ width: 800, height: 900 });
		/* The chart is drawn again a frame after the window has changed. */
		await page.waitForFunction(() =>
			document.querySelector('#timeline .uplot').offsetWidth < 800);
		assert.deepEqual(await cutTexts(page,
			'.stack-name, td.number, th, .value, .frames li'), []);
		assert.deepEqual(await page.$$eval('.stack-name', all => all
			.filter(one => one.offsetHeight > 30)
			.map(one => one.textContent)), [], 'none is broken');
	});
}

huntTest('a comparison names both files and their ends', 'lossy',
	async page => {
		const end = name => report(fileOf(name), 'text')
			.match(/, ([-\d]+ [:\d]+), after/)[1];

		await page.setInputFiles('#compare-file', fileOf('leaks'));
		await page.waitForSelector('#comparison');
		await doneReading(page);
		for (const name of ['leaks', 'lossy'])
			assert.match(await page.innerText('#comparison'),
				new RegExp(`${name}.tar[^]{1,24}${end(name)}`));
	});

huntTest('a heap has its peak, calls and temporaries', 'heap', async page => {
	const most = key => Math.max(
		...jsonOf('heap').stacks.map(stack => stack[key]));

	for (const key of ['allocs', 'temporaries', 'peak_bytes']) {
		await page.click(`#sort-${key} button`);
		assert.equal((await column(page, key))[0], most(key));
	}
});

everyBrowserTest('a part claims no share of the whole', async page => {
	await visit(page, writeFile('part.html',
		report(fileOf('leaks'), 'html', '--at', '3s')));
	assert.doesNotMatch(await page.innerText('body'), /explain|Leak:/);
	await visit(page, writeFile('part.html',
		report(fileOf('leaks'), 'html', '--module', 'hunts')));
	assert.match(await page.innerText('body'), /What is shown is 100.0%/);
}, NO_READER);
