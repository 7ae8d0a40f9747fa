// SPDX-License-Identifier: GPL-2.0-or-later
/* A stack for a bug report: the text of the reader's output/paste.c. */
import { holdingsAt } from '../model/history.js';

/** @import { Calls, Recording, Row, Stack } from '../model/types.js' */

/** @param {Calls} calls */
function frameLines({ frames, truncated }) {
	return [
		...frames.map(frame => `    ${frame.text}`),
		(truncated || !frames.length) && '    ...',
	];
}

/** @param {Stack} stack */
function verdictLines({ verdict, trend }) {
	return trend ? [
		`Verdict: ${verdict}` + (trend.confidence &&
			`, with ${trend.confidence} confidence`),
		trend.reason && `Reason: ${trend.reason}`,
		`Rate: ${trend.rate} B a ${trend.isPerRun ? 'run' : 'minute'}`,
	] : [];
}

/** @param {Stack} stack */
function proofLines({ proof }) {
	return proof ? [
		proof.lostObjects > 0 && 'Proof: nothing points to ' +
			`${proof.lostObjects} of them, of ${proof.lostBytes} B`,
		proof.heldBy && `Held by: ${proof.heldBy}`,
	] : [];
}

/**
 * @param {Recording} recording
 * @param {Stack} stack
 */
function warningLines({ sampleBytes, losses, blindSpots }, { errorBytes }) {
	const lost = losses.reduce((sum, { count }) => sum + count, 0);

	return [
		sampleBytes > 0 && 'Warning: sampled once in ' +
			`${sampleBytes} B, so that is an estimate, ` +
			`give or take ${errorBytes} B`,
		lost > 0 && `Warning: ${lost} events were lost`,
		...blindSpots.map(({ name }) => `Warning: blind spot: ${name}`),
	];
}

/**
 * Its figures are those of the recording's end, as its verdict is.
 * @param {Recording} recording
 * @param {Row} row
 */
export function pasteText(recording, { stack, members }) {
	const { kernel, taint, reader, intervals } = recording;
	const held = holdingsAt(recording, intervals.length - 1);
	const [bytes, objects] = [held.bytes, held.objects].map(
		figures => members.reduce((sum, at) => sum + figures[at], 0));

	return [
		`Kernel: ${kernel}`,
		taint !== null && `Taint: ${taint}`,
		reader && `memalloc: ${reader}`,
		...verdictLines(stack),
		`Held: ${bytes} B in ${objects} allocations`,
		...proofLines(stack),
		...warningLines(recording, stack),
		'Allocated by:', ...frameLines(stack),
		...stack.freer ? [
			`${stack.freer.objects} others were freed by:`,
			...frameLines(stack.freer),
		] : [],
	].filter(Boolean).map(line => `${line}\n`).join('');
}
