// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Merges stacks into the tree that a flame graph draws. Only what can be seen
 * at the present zoom is built: the whole tree can have 300,000 nodes.
 */

/** @import { Row } from './types.js' */

/**
 * @typedef {object} CallNode
 * @property {string} name
 * @property {string} searchText
 * @property {boolean} inModule its code is outside the kernel proper
 * @property {Row[]} rows the stacks that pass through it
 * @property {number} bytes their sum
 * @property {number} value its width, less than `bytes` above the zoom
 * @property {CallNode | null} parent
 * @property {CallNode[]} children widest first
 */

/**
 * @typedef {object} Shape
 * @property {'bytes' | 'growth'} measure
 * @property {boolean} ownerFirst start at the owner, not the outermost caller
 * @property {string[]} zoom the names that lead to the node to fill the width
 * @property {number} minShare of the width, below which nodes are left out
 */

const ROOT_FRAME = { label: 'all', searchText: '', module: '' };
const UNKNOWN_FRAME = {
	label: '(unknown stack)', searchText: '(unknown stack)', module: '',
};

/**
 * @param {Row} row
 * @param {number} depth
 * @param {boolean} ownerFirst
 */
function frameAt({ stack: { frames, owner } }, depth, ownerFirst) {
	if (!frames.length)
		return depth ? undefined : UNKNOWN_FRAME;
	return frames[ownerFirst ? Math.max(owner, 0) + depth :
		frames.length - 1 - depth];
}

/**
 * @param {typeof UNKNOWN_FRAME} frame
 * @param {CallNode | null} parent
 * @returns {CallNode}
 */
function newNode({ label, searchText, module }, parent) {
	return {
		name: label, searchText, parent,
		inModule: module !== '' && module !== 'kernel',
		rows: [], bytes: 0, value: 0, children: [],
	};
}

/**
 * @param {CallNode} node
 * @param {Row} row
 * @param {Shape} shape
 */
function addRow(node, row, { measure }) {
	node.rows.push(row);
	node.bytes += row[measure];
	node.value = node.bytes;
}

/**
 * @param {CallNode} node
 * @param {number} depth
 * @param {Shape} shape
 */
function childrenOf(node, depth, shape) {
	/** @type {Map<string, CallNode>} */
	const children = new Map();

	for (const row of node.rows) {
		const frame = frameAt(row, depth, shape.ownerFirst);
		if (!frame)
			continue;
		const child = children.get(frame.label) ?? newNode(frame, node);
		children.set(frame.label, child);
		addRow(child, row, shape);
	}
	return [...children.values()].sort((a, b) => b.bytes - a.bytes);
}

/**
 * @param {CallNode} node
 * @param {number} depth
 * @param {Shape} shape
 * @param {number} minBytes
 */
function expand(node, depth, shape, minBytes) {
	node.children = childrenOf(node, depth, shape).filter(
		child => child.bytes >= minBytes);
	for (const child of node.children)
		expand(child, depth + 1, shape, minBytes);
}

/**
 * A zoom that no longer leads anywhere is followed as far as it goes.
 * @param {Row[]} rows
 * @param {Shape} shape
 */
export function buildCallTree(rows, shape) {
	const root = newNode(ROOT_FRAME, null);
	let zoomed = root;
	let depth = 0;

	for (const row of rows) {
		if (row[shape.measure] > 0)
			addRow(root, row, shape);
	}
	for (const name of shape.zoom) {
		const next = childrenOf(zoomed, depth, shape).find(
			child => child.name === name);
		if (!next)
			break;
		zoomed.children = [next];
		zoomed = next;
		depth++;
	}
	for (let above = zoomed.parent; above; above = above.parent)
		above.value = zoomed.value;
	expand(zoomed, depth, shape, zoomed.bytes * shape.minShare);
	return { root, zoomed };
}

/**
 * The zoom that leads to a node.
 * @param {CallNode} node
 * @returns {string[]}
 */
export function pathTo({ parent, name }) {
	return parent ? [...pathTo(parent), name] : [];
}
