// SPDX-License-Identifier: GPL-2.0-or-later
/* The page and the reader agree, on files that the reader itself wrote. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import {
	TOP, figures, pageTest, pick, search, stackNames, texts, visit,
} from './browser.mjs';
import {
	NO_READER, READER, USERSPACE, report, run,
} from './programs.mjs';
import { newFolder, writeFile } from './scratch.mjs';

const DATA = path.join(TOP, 'tests/data');

/** Builds tests/host/synthesize.c beside the reader's objects. */
function synthesizer() {
	const folder = path.dirname(READER);
	const inTree = folder === USERSPACE;

	run('make', '-s', '-C', USERSPACE, '-f', 'Makefile',
		'-f', '../tests/host/synthesize.mk', 'synthesize',
		...inTree ? [] : [`O=${folder}`]);
	return path.join(folder, inTree ? 'build' : '', 'synthesize-recording');
}

/** A package of 40 stacks, and the bytes that each interval truly held. */
function record(intervals) {
	const name = path.join(newFolder(), 'made');
	const lines = run(synthesizer(), name, '40', String(intervals), '30');

	return {
		file: `${name}.tar.gz`,
		held: lines.trim().split('\n').map(
			line => Number(line.split(' ')[1])),
	};
}

pageTest("the reader's package holds each interval's bytes", async page => {
	const { file, held } = record(8);
	const shown = [];

	await visit(page);
	await pick(page, '#choose', file);
	while (shown.length < held.length) {
		shown.unshift(...await figures(page, '#outstanding'));
		await page.press('#to', 'ArrowLeft');
	}
	assert.deepEqual(shown, held);
}, NO_READER);

pageTest("the reader's HTML keeps verdicts, losses and names", async page => {
	const { file, held } = record(12);

	await visit(page, writeFile('report.html', report(file, 'html')));
	assert.deepEqual(await figures(page, '#outstanding'), [held.at(-1)]);
	assert.deepEqual(await texts(page, '#caveats strong'),
		['Dropped events', 'Blind spots', 'Filters']);

	await search(page, 'function_1_1 [');
	assert.deepEqual(await texts(page, '#stack-rows .verdict'),
		['growing']);
	assert.deepEqual(await texts(page, '.sizes td'),
		['4 KiB – 8 KiB', '', '12']);

	const name = 'a"b;c</script>\\x0az\\e\\xffé';
	await search(page, '</script>');
	assert.deepEqual(await stackNames(page), [`${name} [${name}]`]);
}, NO_READER);

pageTest("the reader's stacks match across packages", async page => {
	const [short, long] = [record(4), record(9)];

	await visit(page);
	await pick(page, '#choose', short.file);
	await pick(page, '#compare', long.file);
	assert.deepEqual(await figures(page, '#growth'),
		[long.held.at(-1) - short.held.at(-1)]);
	assert.match(await page.innerText('#stack-count'), /of 30 changed/);
	await search(page, 'function_1_1 [');
	assert.deepEqual(await figures(page, '#stack-rows'),
		[5 * 4096, 9 * 4096]);
}, NO_READER);

pageTest('a bare database converts as the refusal says', async page => {
	const { file, held } = record(3);
	const folder = newFolder();
	const database = path.join(folder, 'memalloc.db');

	run('tar', '-C', folder, '-xf', file);
	await visit(page);
	await pick(page, '#choose', database);
	assert.match(await page.innerText('#refusal'), /--format html/);
	await visit(page, writeFile('report.html', report(database, 'html')));
	assert.deepEqual(await figures(page, '#outstanding'), [held.at(-1)]);
}, NO_READER);

for (const name of fs.readdirSync(DATA)) {
	if (!/^recording-v\d+\.tar\.gz$/.test(name))
		continue;
	pageTest(`${name}, from a real kernel, still opens`, async page => {
		const file = path.join(DATA, name);
		const { total } = JSON.parse(report(file, 'json'));

		await visit(page);
		await pick(page, '#choose', file);
		assert.deepEqual(await figures(page, '#outstanding'),
			[total.bytes]);
	}, NO_READER);
}
