// SPDX-License-Identifier: GPL-2.0-or-later
/* Getting a recording into the page. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import {
	drop, figures, inlined, pageTest, pick, search, stackNames, texts, view,
	visit,
} from './browser.mjs';
import { SAMPLE_BYTES, TINY, makeReport, sampleReport } from './reports.mjs';
import { packageOf, writeFile } from './scratch.mjs';

pageTest('the empty page takes a renamed package by picker', async page => {
	const bytes = fs.readFileSync(packageOf(sampleReport()));

	await visit(page);
	assert.ok(await page.isHidden('main'));
	await pick(page, '#choose', writeFile('attachment.bin', bytes));
	assert.ok(await page.isHidden('#welcome'));
	assert.deepEqual(await figures(page, '#outstanding'), [SAMPLE_BYTES]);
});

pageTest('a dropped package replaces the one on show', async page => {
	await view(page, sampleReport());
	await search(page, 'foo');
	await drop(page, [packageOf(makeReport([TINY], 1))]);
	assert.deepEqual(await stackNames(page), ['tiny_note']);
	assert.ok(await page.isDisabled('#by-growth'), 'one interval');
});

pageTest('a refusal names the file and loses nothing', async page => {
	const whole = fs.readFileSync(packageOf(sampleReport()));
	const damaged = Buffer.from(whole);

	damaged[damaged.length - 6] ^= 1;
	await view(page, sampleReport());
	for (const bytes of [whole.subarray(0, -1), damaged]) {
		await pick(page, '#open', writeFile('cut.tar.gz', bytes));
		assert.match(await page.innerText('#refusal'),
			/^cut.tar.gz cannot be opened: it is truncated/);
	}
	assert.deepEqual(await figures(page, '#outstanding'), [SAMPLE_BYTES]);
	await pick(page, '#open', writeFile('whole', whole));
	assert.ok(await page.isHidden('#refusal'));
});

pageTest('a damaged HTML report says so', async page => {
	const html = inlined(sampleReport());

	await view(page, { ...sampleReport(), version: 2 });
	assert.match(await page.innerText('#refusal'), /format version 2/);
	await visit(page, writeFile('cut.html',
		html.slice(0, html.indexOf('"intervals"'))));
	assert.match(await page.innerText('body'), /truncated/);
});

pageTest('a recording of nothing opens', async page => {
	await view(page, makeReport([], 3));
	assert.deepEqual(await figures(page, '#outstanding'), [0]);
	assert.equal(await page.innerText('#stack-count'), 'No stacks.');
});

pageTest('names stay text', async page => {
	const name = '</script><img src=x>&amp;"\';$&\n\u202e';
	const shown = '</script><img src=x>&amp;"\';$&\\x0a\\u202e';
	const report = makeReport([{
		calls: [name, name, '__proto__'],
		held: () => 256,
		fields: {
			id: name, allocator: name, module: name, verdict: name,
			caches: [name],
		},
	}], 2);

	Object.assign(report.recording,
		{ host: name, notes: [name], filters: { [name]: name } });
	report.blind_spots = [{ name, reason: name }];
	report.owners = { [name]: [{ name, bytes: 1, objects: 1 }] };
	await view(page, report);
	await page.check('#lines-by-stack');
	await search(page, '$&\\');
	assert.deepEqual(await stackNames(page), [shown]);
	assert.deepEqual(await texts(page, '#owners td.code'), [shown]);
	assert.deepEqual(await texts(page, '.u-label'), ['UTC', shown]);
	await page.locator('#flame div').getByText(shown).first().waitFor();
	assert.equal(await page.locator('img').count(), 0);
});

const CENSUS = {
	format: 'memalloc-census', version: 1, host: 'db1', kernel: '6.1',
	notes: ['Dying cgroups: 3.'], next: 'census --pages',
	kinds: [
		{ name: 'slab', bytes: 4096 },
		{ name: '<b>free</b>', bytes: 512 },
	],
	shapes: [{
		cache: 'kmalloc-512', share: 0.478, bytes: 2048,
		error_bytes: 20,
		points_to: [{ offset: 0, target: 'foo_ops [foo]' }],
		held_by: [{ way: 'foo_pending [foo]', share: 1 }],
	}],
};

pageTest('a census opens, and gives way to a recording', async page => {
	await view(page, sampleReport());
	await pick(page, '#open', packageOf(CENSUS));
	assert.ok(await page.isHidden('main'));
	assert.deepEqual(await figures(page, '#census'), [4096, 512]);
	assert.match(await page.innerText('#census'), /<b>free<\/b>/);
	assert.match(await page.innerText('.shape'),
		/^47.8% of kmalloc-512.*\+0 foo_ops .*Held by\s+foo_pending/s);

	await pick(page, '#open', packageOf(sampleReport()));
	assert.ok(await page.isHidden('#census'));
	await pick(page, '#compare', packageOf(CENSUS));
	assert.match(await page.innerText('#refusal'), /no stacks to compare/);
	assert.deepEqual(await figures(page, '#outstanding'), [SAMPLE_BYTES]);
});
