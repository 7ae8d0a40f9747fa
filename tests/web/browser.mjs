// SPDX-License-Identifier: GPL-2.0-or-later
/* Drives the browsers. A test fails if its page complains or goes online. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { test } from 'node:test';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { writeFile } from './scratch.mjs';

export const TOP = fileURLToPath(new URL('../..', import.meta.url));
export const TEMPLATE = path.join(TOP, 'userspace/web/dist/report.html');

const playwright = createRequire(path.join(TOP, 'userspace/web/'))(
	'playwright-core');

function onPath(...names) {
	return process.env.PATH.split(':').flatMap(folder =>
		names.map(name => path.join(folder, name))).find(fs.existsSync);
}

const CHROMIUM = {
	name: 'Chromium',
	driver: playwright.chromium,
	executablePath: process.env.CHROMIUM ??
		onPath('chromium', 'chromium-browser'),
	args: ['--disable-gpu', '--disable-quic'],
};
/* Playwright's usual driver needs a patched Firefox; this one does not. */
const FIREFOX = {
	name: 'Firefox',
	driver: playwright._bidiFirefox,
	executablePath: process.env.FIREFOX ?? onPath('firefox-esr', 'firefox'),
};
const LIGHT = { colorScheme: 'light' };
const WINDOW = { width: 1360, height: 1000 };

const complaints = [];

export async function newPage(engine = CHROMIUM) {
	const { driver, executablePath, args } = engine;

	engine.browser ??= await driver.launch({ executablePath, args });
	engine.context ??= await engine.browser.newContext({
		viewport: WINDOW,
		/* Far from UTC, to catch any time that is shown as local. */
		timezoneId: 'Asia/Kathmandu',
	});
	return engine.context.newPage();
}

export async function closeBrowser() {
	await CHROMIUM.browser?.close();
	await FIREFOX.browser?.close();
}

async function watchedPage(engine) {
	const page = await newPage(engine);

	page.setDefaultTimeout(60000);
	page.on('console', message => complaints.push(message.text()));
	page.on('pageerror', error => complaints.push(error.stack));
	page.on('request', request => {
		if (!request.isNavigationRequest() ||
		    !request.url().startsWith('file:'))
			complaints.push(`request: ${request.url()}`);
	});
	return page;
}

/** The tests share one tab, since each new one costs a process. */
function browserTest(engine, name, body, skip) {
	const missing = !engine.executablePath && `no ${engine.name} on PATH`;

	test(name, { skip: missing || skip }, async () => {
		engine.page ??= await watchedPage(engine);
		await engine.page.setViewportSize(WINDOW);
		if (engine === CHROMIUM)
			await engine.page.emulateMedia(LIGHT);
		try {
			await body(engine.page);
		} finally {
			assert.deepEqual(complaints.splice(0), []);
		}
	});
}

/** Runs `body`, which starts by loading a file; `skip` is a reason not to. */
export function pageTest(name, body, skip = false) {
	browserTest(CHROMIUM, name, body, skip);
}

export function everyBrowserTest(name, body, skip = false) {
	for (const engine of [CHROMIUM, FIREFOX])
		browserTest(engine, `${engine.name}: ${name}`, body, skip);
}

export function visit(page, file = TEMPLATE) {
	return page.goto(pathToFileURL(file).href);
}

/** The template with a report inlined, as the reader would write it. */
export function inlined(report) {
	const json = JSON.stringify(report).replaceAll('<', '\\u003c');

	return fs.readFileSync(TEMPLATE, 'utf8')
		.replace('@MEMALLOC_DATA@', () => json);
}

export function view(page, report) {
	return visit(page, writeFile('report.html', inlined(report)));
}

export function doneReading(page) {
	return page.waitForSelector('#progress:empty', { state: 'attached' });
}

/** Presses a button that asks for files, and gives it these. */
export async function pick(page, button, ...files) {
	const [chooser] = await Promise.all([
		page.waitForEvent('filechooser'), page.click(button),
	]);

	await chooser.setFiles(files);
	await doneReading(page);
}

/** Drags files in from outside and drops them at a point. */
export async function drop(page, files, x = 300, y = 300) {
	const session = await page.context().newCDPSession(page);
	const data = { items: [], files, dragOperationsMask: 1 };

	for (const type of ['dragEnter', 'dragOver', 'dragOver', 'drop'])
		await session.send('Input.dispatchDragEvent',
			{ type, x, y, data });
	await page.waitForSelector('#drop', { state: 'hidden' });
	await doneReading(page);
}

export async function search(page, text) {
	await page.fill('#search', text);
	await page.press('#search', 'Enter');
}

export function texts(page, selector) {
	return page.locator(selector).allTextContents();
}

/** The exact byte counts behind the rounded figures under `selector`. */
export function figures(page, selector) {
	return page.$$eval(`${selector} data`,
		all => all.map(figure => Number(figure.value)));
}

export function stackNames(page) {
	return texts(page, '#stack-rows .stack-name');
}

/** Each frame's name and its share of the flame graph's width, in percent. */
export async function flameWidths(page) {
	return Object.fromEntries(await page.$$eval('#flame g', cells =>
		cells.map(cell => [cell.getAttribute('name'), Math.round(
			100 * cell.getAttribute('width') /
			cell.ownerSVGElement.getAttribute('width'))])));
}
