// SPDX-License-Identifier: GPL-2.0-or-later
/* Finding a leak in one recording, by mouse and by keyboard. */
import assert from 'node:assert/strict';
import {
	figures, flameWidths, pageTest, search, stackNames, texts, view,
} from './browser.mjs';
import {
	KIB, MIB, SAMPLE_BYTES, largeReport, sampleReport,
} from './reports.mjs';

const LEAK = 'foo_submit [foo]';
const UNKNOWN = '(unknown stack)';

function sampleTest(name, body) {
	pageTest(name, async page => {
		await view(page, sampleReport());
		await body(page);
	});
}

async function press(page, ...keys) {
	for (const key of keys)
		await page.keyboard.press(key);
}

sampleTest('the first screen names the leak', async page => {
	assert.equal(await page.innerText('#lead button'), LEAK);
	assert.deepEqual(await figures(page, '#summary'),
		[10 * MIB, 9 * MIB, SAMPLE_BYTES]);
	assert.match(await page.innerText('#identity'),
		/db7 .* 6.1.0 .* 2026-01-31 15:00:00 UTC/);
	assert.deepEqual(await texts(page, '#stack-rows tr:first-child td'), [
		`${LEAK}slab ← vfs_write ← syscall`, 'growing', '',
		'+10.0 MiB', '10.0 MiB', '40,960',
	]);
	assert.deepEqual(await texts(page, '.frames .owner'),
		['foo_submit+0x34 [foo]']);
	assert.deepEqual(await texts(page, '.sizes td'),
		['256 B – 512 B', '', '40,960']);
	assert.match(await page.innerText('#detail'),
		/\+1.0 MiB\/s[^]*Held\s+10.0 MiB[^]*allocated\s+12.5 MiB/);
	assert.deepEqual(await figures(page, '#owners'),
		[10 * MIB, 10 * MIB, -MIB, 19 * MIB]);
	assert.ok(await page.isHidden('#caveats'));
	assert.ok(await page.isHidden('#caveat-flag'));
});

sampleTest('columns sort both ways', async page => {
	const sortBy = async column => {
		await page.click(`#sort-${column} button`);
		return stackNames(page);
	};
	const byBytes = ['pool_fill', LEAK, 'read_ahead', 'tiny_note', UNKNOWN];

	assert.deepEqual(await sortBy('bytes'), byBytes);
	assert.deepEqual(await sortBy('bytes'), byBytes.reverse());
	assert.deepEqual(await texts(page, '[aria-sort=ascending]').then(
		all => all.map(text => text.trim())), ['Held']);
	assert.deepEqual(await sortBy('objects'),
		[LEAK, 'read_ahead', 'tiny_note', 'pool_fill', UNKNOWN]);
	assert.deepEqual(await sortBy('verdict'),
		[LEAK, 'pool_fill', 'read_ahead', 'tiny_note', UNKNOWN]);
	assert.deepEqual(await sortBy('title'),
		[UNKNOWN, LEAK, 'pool_fill', 'read_ahead', 'tiny_note']);
});

sampleTest('search narrows the table and marks frames', async page => {
	await page.check('#by-bytes');
	await press(page, '/');
	await page.keyboard.type('VFS_R');
	await page.getByText('2 matching stacks').waitFor();
	assert.deepEqual(await stackNames(page), ['read_ahead', 'tiny_note']);
	assert.deepEqual(await figures(page, '#stack-count'), [MIB + 16 * KIB]);
	assert.deepEqual(await texts(page, '#flame [fill*=match] + title'),
		['vfs_read: 1.0 MiB (3.5%), 2 stacks']);
	assert.match(await page.innerText('#flame-caption'), /\(3.5%\)/);

	await search(page, 'foo_request');
	assert.deepEqual(await stackNames(page), [LEAK]);
	await search(page, '(.*');
	assert.equal(await page.innerText('#stack-count'), 
		'No matching stacks.');
	await page.click('#lead button');
	assert.equal(await page.innerText('#detail h2'), LEAK);
});

sampleTest('filters apply to the totals', async page => {
	await page.check('#hide-user-pages');
	assert.deepEqual(await figures(page, '#outstanding'),
		[SAMPLE_BYTES - MIB]);
	await page.selectOption('#allocator', 'vmalloc');
	assert.deepEqual(await figures(page, '#outstanding'), [18 * MIB]);
	assert.deepEqual(await texts(page, '.u-label'), ['UTC', 'vmalloc']);
});

sampleTest('the timeline picks a moment or a range', async page => {
	const box = await page.locator('.u-over').boundingBox();
	const at = second => [box.x + box.width * second / 10, box.y + 50];

	await page.mouse.click(...at(3));
	assert.deepEqual(await figures(page, '#outstanding'),
		[25 * MIB + 16 * KIB + 512]);
	assert.deepEqual(await texts(page, '.u-value'),
		['15:00:03', '4.0 MiB', '3.0 MiB', '18.0 MiB']);
	assert.equal((await flameWidths(page)).pool_fill, 72);

	await page.mouse.move(...at(6));
	await page.mouse.down();
	await page.mouse.move(...at(1), { steps: 3 });
	await page.mouse.up();
	assert.deepEqual(await figures(page, '#stack-rows td:nth-child(4)'),
		[5 * MIB, MIB, 0, 0, -3 * MIB]);
	assert.equal((await flameWidths(page))[LEAK], 83);
	assert.match(await page.innerText('#flame-caption'),
		/6.0 MiB of growth from 15:00:01 to 15:00:06.*shrank, by 3.0/);

	await page.click('#whole-range');
	assert.deepEqual(await figures(page, '#growth'), [9 * MIB]);
});

sampleTest('zooming brings in frames that were too narrow', async page => {
	await page.check('#by-bytes');
	const whole = await flameWidths(page);

	assert.deepEqual([whole.worker, whole.syscall, whole.tiny_note],
		[62, 38, undefined]);
	await page.click('#flame [name=vfs_read]');
	assert.deepEqual(await flameWidths(page), {
		all: 100, syscall: 100, vfs_read: 100,
		read_ahead: 98, alloc_pages: 98, tiny_note: 2, kmalloc: 2,
	});
	await page.click('#reset-zoom');
	assert.deepEqual(await flameWidths(page), whole);

	await page.check('#owner-first');
	assert.deepEqual(Object.keys(await flameWidths(page)).slice(0, 4),
		['all', 'pool_fill', LEAK, 'read_ahead']);
});

sampleTest('the keyboard does all that the mouse does', async page => {
	await page.focus('#from');
	await press(page, 'ArrowRight', 'Tab', 'ArrowLeft');
	assert.deepEqual(await figures(page, '#growth'), [6 * MIB]);

	await page.focus('#sort-objects button');
	await press(page, 'Enter', 'Tab', 'ArrowDown');
	assert.equal(await page.innerText('#detail h2'), 'read_ahead');

	await page.focus('#flame');
	await press(page, 'ArrowDown', 'ArrowRight', 'Enter');
	assert.deepEqual(Object.keys(await flameWidths(page)),
		['all', 'worker', 'pool_fill', 'vmalloc']);
	assert.equal(await page.innerText('#flame-status'),
		'worker: 1.0 MiB (11.1%), 1 stack');
	await press(page, 'Escape');
	assert.equal((await flameWidths(page)).worker, 11);
});

sampleTest('the theme follows the system, then the button, for good', async page => {
	const scheme = () => page.$eval('html',
		html => getComputedStyle(html).colorScheme);

	assert.equal(await scheme(), 'light');
	await page.emulateMedia({ colorScheme: 'dark' });
	await page.waitForSelector('html[style*=dark]');
	assert.equal(await scheme(), 'dark');
	await page.click('#theme');
	assert.equal(await scheme(), 'light');
	await page.reload();
	assert.equal(await scheme(), 'light');
	await page.evaluate(() => localStorage.clear());
});

pageTest('what a recording missed stands above its figures', async page => {
	const report = sampleReport();

	Object.assign(report.recording, {
		lower_bound: true, complete: false, sample_bytes: 512 * KIB,
		filters: { pid: '412' },
	});
	report.losses = [{ name: 'objects', count: 3, bytes: 4096 },
		{ name: 'stacks', count: 0 }];
	report.blind_spots = [{ name: 'percpu', reason: 'no tracepoint' }];
	report.gaps = [{ from_ms: 2000, to_ms: 3000, reason: 'gave way' }];
	report.intervals.at(-1).error_bytes = 2 * MIB;
	await view(page, report);

	assert.deepEqual(await texts(page, '#caveats li'), [
		'Dropped events 3 (objects, 4.0 KiB): those allocations found no ' +
		'room, and are in no figure. Try a larger --max-memory, a ' +
		'filter, or --sample-bytes. Totals are lower bounds.',
		'Blind spots percpu (no tracepoint)',
		'Cut short The recording did not end normally.',
		'Gaps Nothing was recorded 15:00:02 to 15:00:03 (gave way). ' +
		'Counting began again from zero; growth and rates leave that ' +
		'out.',
		'Sampled Figures are estimates, from one sample per 512.0 KiB.',
		'Filters pid=412',
	]);
	assert.equal(await page.innerText('#outstanding .value'),
		'at least 29.0 MiB ± 2.0 MiB');
	await page.locator('#about').scrollIntoViewIfNeeded();
	assert.ok((await page.locator('#caveat-flag').boundingBox()).y >= 0);
});

pageTest('rates leave out the wait for late frees', async page => {
	const report = sampleReport();

	report.recording.stopped_ms = 10000;
	report.intervals.push({ time_ms: 40000, changes: [] });
	await view(page, report);
	assert.match(await page.innerText('#detail'), /\+1.0 MiB\/s/);
	assert.match(await page.innerText('#growth'), /921.6 KiB\/s over 10 s/);
	assert.match(await page.innerText('#caveats'), /frees.*after 15:00:10/);
	/* The trend goes by time: the rise takes a quarter of its width. */
	assert.match(await page.locator('polyline').first()
		.getAttribute('points'), /^0,22 .* 20,0 80,0$/);
});

pageTest('10,000 stacks are paged, and all are searched', async page => {
	await view(page, largeReport(10000, 10, 10));
	assert.ok(await page.locator('#flame g').count() < 5000);
	await page.click('#next-page');
	assert.match(await page.innerText('#stack-count'), /^13–24 of 10,000/);
	await search(page, 'owner_7654');
	assert.deepEqual(await stackNames(page), ['owner_7654']);
});

pageTest('what a scan proved lost comes first', async page => {
	const report = sampleReport();

	report.scan = ['Scanned for 9 objects.'];
	Object.assign(report.stacks[0],
		{ lost_size: 0, lost_count: 0, held_by: 'foo_pending [foo]' });
	Object.assign(report.stacks[2],
		{ lost_size: 8192, lost_count: 2, held_by: 'nothing' });
	await view(page, report);
	assert.deepEqual((await stackNames(page)).slice(0, 2),
		['read_ahead', LEAK]);
	assert.match(await page.innerText('#lead'),
		/Proved leak\s+read_ahead\s+Nothing points to 8.0 KiB/i);
	assert.match(await page.innerText('#detail'),
		/Lost\s+8.0 KiB\s+Lost objects\s+2\s+Held by\s+nothing/);
	assert.match(await page.innerText('#caveats'), /Scanned for 9 objects/);
	await search(page, 'foo_pending');
	assert.deepEqual(await stackNames(page), [LEAK]);
});

pageTest('a holder is named, as text, and has its table', async page => {
	const report = sampleReport();
	const name = '<b>shell</b> (pid 7) in /user.slice';
	const verdict = ['Leak: some.', `Holder: ${name}.`, 'Next: ask it.'];

	Object.assign(report.recording, { finding: verdict[0], verdict });
	Object.assign(report.stacks[0],
		{ holder: `${name}: 9 descriptors`, commands: ['applet'] });
	report.owners = { holder: [{ name, bytes: 800, objects: 9 }] };
	await view(page, report);
	assert.deepEqual((await page.innerText('#finding')).split('\n'), verdict);
	assert.match(await page.innerText('#owners'), /By holder/i);
	assert.equal(await page.innerText('#owners td.code'), name);
	assert.equal(await page.textContent('#owners td.code .muted'), '');
	assert.doesNotMatch(await page.innerText('#owners'), /NaN/);
	await search(page, `holder  ${name}`);
	assert.deepEqual(await stackNames(page), [LEAK]);
	assert.match(await page.innerText('#detail'),
		/Holder\s+<b>shell.*descriptors\s[^]*Allocating task\s+applet/);
});

pageTest('a missing put is shown with its stack, as text', async page => {
	const report = sampleReport();

	Object.assign(report.stacks[0], {
		references: '1 never put, in the count at +40',
		taken_by: '<i>get</i>+0x1 [foo]',
		taken_stack: ['dget+0x2 [kernel]', '<i>get</i>+0x1 [foo]'],
	});
	await view(page, report);
	await search(page, 'foo_submit');
	assert.match(await page.innerText('#detail'),
		/Taken by\s+<i>get.*\s+Taken in\s+dget\+0x2 \[kernel\]\n<i>get/);
});
