// SPDX-License-Identifier: GPL-2.0-or-later
/* Bundles src/ and its libraries into one HTML file: node build.js OUTPUT */
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { buildSync } from 'esbuild';

const DATA_PLACEHOLDER = '@MEMALLOC_DATA@';

/** @param {string} file */
function read(file) {
	return fs.readFileSync(file, 'utf8');
}

/** @param {string} entry */
function bundle(entry) {
	const { outputFiles } = buildSync({
		entryPoints: [entry],
		bundle: true,
		minify: true,
		target: 'es2022',
		legalComments: 'none',
		write: false,
	});
	const { text } = outputFiles[0];

	if (/<\/(script|style)|<!--/i.test(text))
		throw new Error(`${entry} cannot be inlined in HTML`);
	return text;
}

/** The libraries' licences ask that their text goes with every copy. */
function licences() {
	const { packages } = JSON.parse(read('package-lock.json'));
	const bundled = Object.keys(packages).filter(folder => folder &&
		!packages[folder].dev && !folder.includes('esbuild'));

	return bundled.map(folder => `== ${path.basename(folder)} ==\n\n` +
		read(`${folder}/LICENSE`)).join('\n').replaceAll('-->', '-- >');
}

/** @param {string} text */
function hashSource(text) {
	return `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
}

const script = bundle('src/main.js');
const style = bundle('src/style/index.css');
/** @type {Record<string, string>} */
const parts = {
	SCRIPT: script,
	STYLE: style,
	LICENCES: licences(),
	POLICY: [
		"default-src 'none'",
		`script-src ${hashSource(script)}`,
		`style-src ${hashSource(style)}`,
		'img-src data:',
		"base-uri 'none'",
		"form-action 'none'",
	].join('; '),
};
const page = read('src/page.html').replace(
	/@([A-Z]+)@/g, (_, name) => parts[name]);

if (page.split(DATA_PLACEHOLDER).length !== 2)
	throw new Error(`the page must hold ${DATA_PLACEHOLDER} exactly once`);
fs.mkdirSync(path.dirname(process.argv[2]), { recursive: true });
fs.writeFileSync(process.argv[2], page);
