// SPDX-License-Identifier: GPL-2.0-or-later
/* Puts figures into words. Times are UTC: a report travels between zones. */
import { element } from './dom.js';

/** @import { Recording } from '../model/types.js' */

const BYTE_UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB'];
const MAX_NAME_LENGTH = 120;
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

/**
 * @param {number} value
 * @param {number} decimals
 */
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
export function signedBytes(value) {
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

/**
 * @param {number} part
 * @param {number} whole
 */
export function percent(part, whole) {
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
export function moment({ startMs, intervals }, timeMs) {
	const endMs = startMs + intervals[intervals.length - 1].timeMs;
	const day = (/** @type {number} */ ms) => dateTime(ms).split(' ')[0];

	return dateTime(startMs + timeMs).slice(
		day(startMs) === day(endMs) ? -8 : -14);
}

/**
 * @param {Recording} recording
 * @param {number} interval
 */
export function momentOf(recording, interval) {
	return moment(recording, recording.intervals[interval].timeMs);
}

/** @param {Recording} recording */
export function recordingName({ fileName, host }) {
	return fileName ? `${fileName} (${host})` : host;
}

/**
 * @param {Recording} recording
 * @param {number} interval
 */
export function recordingAt(recording, interval = -1) {
	const timeMs = recording.intervals.at(interval)?.timeMs ?? 0;

	return `${recordingName(recording)} at ` +
		`${dateTime(recording.startMs + timeMs)} UTC`;
}

/**
 * A long name loses its middle: its end has the module.
 * @param {string} name
 */
export function frameName(name) {
	return name.length <= MAX_NAME_LENGTH ? name :
		`${name.slice(0, MAX_NAME_LENGTH / 2)}…` +
		name.slice(-MAX_NAME_LENGTH / 2);
}

/** @param {string} verdict */
export function verdictBadge(verdict) {
	const badge = element('span', { className: 'verdict' }, verdict);
	badge.dataset.verdict = verdict;
	return verdict ? badge : null;
}
