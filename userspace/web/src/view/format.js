// SPDX-License-Identifier: GPL-2.0-or-later
/* Puts figures into words. Times are UTC: a report travels between zones. */
import { TAINTS } from '../../dist/description.js';
import { element } from './dom.js';

/** @import { Recording } from '../model/types.js' */

const BYTE_UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB'];
const GROUPED = new Intl.NumberFormat('en-US');

/** @param {number} value */
export function count(value) {
	return GROUPED.format(value);
}

/**
 * @param {number} value
 * @param {string} noun in the singular
 */
export function counted(value, noun) {
	return `${count(value)} ${noun}${value === 1 ? '' : 's'}`;
}

/** @param {number} value */
export function bytes(value, decimals = 1) {
	let scaled = Math.abs(value);
	let unit = 0;

	while (Number(scaled.toFixed(unit && decimals)) >= 1024 &&
	       unit < BYTE_UNITS.length - 1) {
		scaled /= 1024;
		unit++;
	}
	return `${value < 0 ? '−' : ''}${scaled.toFixed(unit && decimals)} ` +
		BYTE_UNITS[unit];
}

/** @param {number} value */
function signedBytes(value) {
	return (value > 0 ? '+' : '') + bytes(value);
}

/**
 * A rounded size that gives the exact one when pointed at.
 * @param {number} value
 */
export function sizeFigure(value) {
	return element('data', {
		value: String(value), title: counted(value, 'byte'),
	}, bytes(value));
}

/** @param {number} value */
export function growthFigure(value) {
	const figure = sizeFigure(value);
	figure.textContent = signedBytes(value);
	figure.className = value > 0 ? 'grew' : value < 0 ? 'shrank' : 'muted';
	return figure;
}

/** @param {number} part */
export function percent(part, whole = 1) {
	return `${(whole ? 100 * part / whole : 0).toFixed(1)}%`;
}

/** @param {number} ms */
export function duration(ms) {
	const seconds = Math.round(ms / 1000);
	const minutes = Math.floor(seconds / 60);

	if (ms < 1000)
		return `${ms} ms`;
	if (seconds < 120)
		return `${seconds} s`;
	if (minutes < 60)
		return `${minutes} min ${seconds % 60} s`;
	return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/**
 * Growth in a time, by the shortest unit in which it comes to a KiB.
 * @param {number} growth
 * @param {number} ms
 */
export function rate(growth, ms) {
	const perSecond = growth * 1000 / ms;

	if (Math.abs(perSecond) >= 1024)
		return `${signedBytes(perSecond)}/s`;
	if (Math.abs(perSecond) * 60 >= 1024)
		return `${signedBytes(perSecond * 60)}/min`;
	return `${signedBytes(perSecond * 3600)}/h`;
}

/** @param {number} unixMs */
export function dateTime(unixMs) {
	return new Date(unixMs).toISOString().replace('T', ' ').slice(0, -5);
}

/**
 * A time in a recording, with its date only if the recording has two.
 * @param {Recording} recording
 * @param {number} timeMs since its start
 */
export function moment({ start_ms: startMs, intervals }, timeMs) {
	const endMs = startMs + intervals[intervals.length - 1].time_ms;
	const day = (/** @type {number} */ ms) => dateTime(ms).split(' ')[0];

	return dateTime(startMs + timeMs).slice(
		day(startMs) === day(endMs) ? -8 : -14);
}

/**
 * @param {Recording} recording
 * @param {number} interval
 */
export function momentOf(recording, interval) {
	return moment(recording, recording.intervals[interval].time_ms);
}

/** @param {Recording} recording */
export function recordingAt(recording, interval = -1) {
	const { fileName, host, start_ms: startMs, intervals } = recording;

	return `${fileName ? `${fileName} (${host})` : host} at ` +
		`${dateTime(startMs + (intervals.at(interval)?.time_ms ?? 0))} UTC`;
}

/**
 * A long name loses its middle: its end has the module.
 * @param {string} name
 */
export function frameName(name, most = 120) {
	return name.length <= most ? name :
		`${name.slice(0, most / 2)}…${name.slice(-most / 2)}`;
}

/** @param {number} bits */
export function taint(bits) {
	const reasons = TAINTS.filter((_, bit) => bits >> bit & 1).join(', ');

	return isNaN(bits) ? '' : bits + (reasons && ` (${reasons})`);
}

/** @type {Record<string, (value: any) => Node | string>} */
const UNITS = {
	NUMBER: count, BYTES: sizeFigure, BYTES_AT_PEAK: sizeFigure,
	BYTES_A_SECOND: value => rate(value, 1000), BYTES_A_RUN: growthFigure,
	GROWTH: growthFigure, MS: duration, SHARE: percent,
	LINES: lines => element('code.lines', {}, lines.join('\n')),
};

/**
 * A value in a unit of the reader's fields; nothing if it is not known.
 * @param {string} unit
 * @param {any} value
 */
export function field(unit, value) {
	return value !== undefined && !Number.isNaN(value) &&
		(UNITS[unit] ?? String)(value);
}

/** @param {string} verdict */
export function verdictBadge(verdict) {
	const badge = element('span.verdict', {}, verdict);
	badge.dataset.verdict = verdict;
	return verdict ? badge : null;
}
