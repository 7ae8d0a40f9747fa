// SPDX-License-Identifier: GPL-2.0-or-later
/* Files for one test run, in a folder that goes away with it. */
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

const root = fs.mkdtempSync(path.join(os.tmpdir(), 'memalloc-web-'));

process.on('exit', () => fs.rmSync(root, { recursive: true }));

export function newFolder() {
	return fs.mkdtempSync(path.join(root, 'case-'));
}

export function writeFile(name, contents, folder = newFolder()) {
	const file = path.join(folder, name);

	fs.mkdirSync(path.dirname(file), { recursive: true });
	fs.writeFileSync(file, contents);
	return file;
}

/** The bytes of an archive that the system's tar makes of these members. */
export function tar(members, ...options) {
	const folder = newFolder();

	for (const [name, contents] of Object.entries(members))
		writeFile(name, contents, folder);
	return execFileSync('tar',
		['-C', folder, ...options, '-cf', '-', ...Object.keys(members)],
		{ maxBuffer: Infinity });
}

/** The path of a package that holds this report. */
export function packageOf(report) {
	return writeFile('recording.tar.gz', tar({
		'recording/report.json': JSON.stringify(report),
		'recording/memalloc.db': 'not read by the page',
	}, '--gzip'));
}
