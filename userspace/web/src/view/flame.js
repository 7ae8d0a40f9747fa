// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The flame graph. d3-flame-graph lays it out and draws it; the zoom is kept
 * here, as names, so that it outlives a change of moment and can bring in
 * frames that were too narrow to build.
 */
import { flamegraph } from 'd3-flame-graph';
import { select } from 'd3-selection';
import { buildCallTree, pathTo } from '../model/call-tree.js';
import { matchesSearch, total } from '../model/rows.js';
import { byId, fill, onWidthChange } from './dom.js';
import * as format from './format.js';

/** @import { Selection } from 'd3-selection' */
/** @import { CallNode } from '../model/call-tree.js' */
/** @import { Choice, Row } from '../model/types.js' */
/** @typedef {{data: CallNode}} Cell what the library binds to each frame */

const CELL_HEIGHT = 19;
const MIN_CELL_PIXELS = 3;
const SHADES = 3;

/**
 * @param {CallNode} node
 * @param {string} search
 */
function colourOf({ name, searchText, inModule }, search) {
	if (search && searchText.includes(search))
		return 'var(--flame-match)';
	return `var(--flame-${inModule ? 'module' : 'kernel'}-` +
		`${name.length % SHADES})`;
}

/**
 * @param {CallNode} node
 * @param {string} key
 * @returns {CallNode | null | undefined} where an arrow key leads
 */
function neighbour(node, key) {
	const siblings = node.parent?.children ?? [];

	return {
		ArrowUp: node.parent,
		ArrowDown: node.children[0],
		ArrowLeft: siblings[siblings.indexOf(node) - 1],
		ArrowRight: siblings[siblings.indexOf(node) + 1],
	}[key];
}

/**
 * @param {Choice} choice
 * @param {Row[]} rows
 */
function caption({ recording, baseline, from, to, measure, search }, rows) {
	const drawn = rows.filter(row => row[measure] > 0);
	const size = total(drawn, measure);
	const shrank = size - total(rows, measure);
	const found = total(drawn.filter(row => matchesSearch(row, search)),
		measure);
	const end = format.momentOf(recording, to);
	const start = baseline ? 'the baseline' :
		format.momentOf(recording, from);

	return [
		format.bytes(size),
		measure === 'bytes' ? ` outstanding at ${end}.` :
			` of growth from ${start} to ${end}.`,
		shrank > 0 && ' Stacks that shrank, by ' +
			`${format.bytes(shrank)} in all, are not drawn.`,
		search && ` Matching stacks: ${format.bytes(found)} ` +
			`(${format.percent(found, size)}).`,
	];
}

export class Flame {
	constructor() {
		this.container = byId('flame');
		this.ownerFirst = byId('owner-first', HTMLInputElement);
		this.resetButton = byId('reset-zoom', HTMLButtonElement);
		/** @type {string[]} */
		this.zoom = [];
		/** @type {CallNode | undefined} where the keyboard is */
		this.cursor = undefined;
		this.totalBytes = 0;
		this.redraw = () => {};

		this.resetButton.onclick = () => this.zoomTo([]);
		byId('flame-order').onchange = () => this.zoomTo([]);
		this.container.onkeydown = event => this.onKey(event);
		this.container.onmouseleave = () => this.describe(this.cursor);
		onWidthChange(this.container, () => this.redraw());
	}

	/**
	 * @param {Choice} choice
	 * @param {Row[]} rows
	 */
	show(choice, rows) {
		const width = this.container.clientWidth;
		const { root, zoomed } = buildCallTree(rows, {
			measure: choice.measure,
			ownerFirst: this.ownerFirst.checked,
			zoom: this.zoom,
			minShare: MIN_CELL_PIXELS / Math.max(width, 1),
		});

		this.redraw = () => this.show(choice, rows);
		this.totalBytes = root.bytes;
		this.resetButton.disabled = zoomed === root;
		fill('flame-caption', caption(choice, rows));
		this.container.replaceChildren();
		if (root.bytes)
			this.draw(root, width, choice.search);
		this.moveCursor(zoomed);
	}

	/**
	 * @param {CallNode} root
	 * @param {number} width
	 * @param {string} search
	 */
	draw(root, width, search) {
		const chart = flamegraph()
			.width(width)
			.cellHeight(CELL_HEIGHT)
			.inverted(true)
			.transitionDuration(0)
			.label(cell => this.label(cell.data))
			.setColorMapper(cell => colourOf(cell.data, search));

		select(this.container).datum(root).call(chart);
		/* This replaces the library's own zoom. */
		this.cells()
			.on('click', (_, { data }) => this.zoomTo(pathTo(data)))
			.on('mouseover', (_, { data }) => this.describe(data));
	}

	/** @returns {Selection<SVGGElement, Cell, HTMLElement, unknown>} */
	cells() {
		return select(this.container).selectAll('g.frame');
	}

	/** @param {CallNode} node */
	label({ name, bytes, rows }) {
		return `${name}: ${format.bytes(bytes)} ` +
			`(${format.percent(bytes, this.totalBytes)}), ` +
			format.counted(rows.length, 'stack');
	}

	/** @param {CallNode | undefined} node */
	describe(node) {
		fill('flame-status', [node?.bytes ? this.label(node) : '']);
	}

	/** @param {string[]} path */
	zoomTo(path) {
		this.zoom = path;
		this.redraw();
	}

	/** @param {CallNode} node */
	moveCursor(node) {
		this.cursor = node;
		this.cells().classed('cursor', ({ data }) => data === node);
		this.describe(node);
	}

	/** @param {KeyboardEvent} event */
	onKey(event) {
		if (!this.cursor)
			return;
		if (event.key === 'Enter')
			this.zoomTo(pathTo(this.cursor));
		else if (event.key === 'Escape')
			this.zoomTo([]);
		else if (event.key.startsWith('Arrow'))
			this.moveCursor(neighbour(this.cursor, event.key) ??
				this.cursor);
		else
			return;
		event.preventDefault();
		this.container.querySelector('.cursor')
			?.scrollIntoView({ block: 'nearest' });
	}
}
