// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs the reader, for tests that compare the page with it. */
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { TEMPLATE, TOP } from './browser.mjs';

export const USERSPACE = path.join(TOP, 'userspace');
export const READER =
	path.resolve(process.env.MEMALLOC ?? `${USERSPACE}/memalloc`);
export const NO_READER = !fs.existsSync(READER) && `${READER} is not built`;

export function run(program, ...words) {
	return execFileSync(program, words, {
		encoding: 'utf8', stdio: 'pipe', maxBuffer: Infinity,
		env: { ...process.env, MEMALLOC_WEB_TEMPLATE: TEMPLATE },
	});
}

export function report(file, format, ...words) {
	return run(READER, 'report', file, '--format', format, ...words);
}
