// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The JSON that the page reads, as models for conform(); docs/browser-report.md
 * explains the keys. NaN stands for a number that was not recorded.
 */

/** @type {<T>(model: T) => Record<string, T>} */
const anyKey = model => ({ '*': model });
const CALLS = { frames: [NaN], truncated: false };

export const REPORT = {
	recording: {
		host: '', kernel: '', scope: '', command: '', target: '',
		reader: '', command_line: '', ending: '', finding: '', cure: '',
		order: '', start_ms: 0, time_ms: 0,
		stopped_ms: Infinity, sample_bytes: 0,
		thinned: 1, status: NaN, taint: NaN, complete: true,
		lower_bound: false, filters: anyKey(''), notes: [''],
		verdict: [''], modules: [''], build_ids: [{ module: '', id: '' }],
	},
	names: [''],
	frames: [[NaN]],
	stacks: [{
		...CALLS, id: '', allocator: '', class: 'other', module: '',
		verdict: '', owner: 0, rank: Infinity, interrupt: false,
		stack_ids: [0], caches: [''], commands: [''], cgroups: [''],
		sizes: [[0]], freed_stack: { ...CALLS, objects: 0 },
	}],
	intervals: [{
		time_ms: NaN, elapsed_ms: NaN, restart: false, changes: [NaN],
		backing_bytes: 0, lost: 0, error_bytes: 0,
	}],
	owners: anyKey([{ name: '', bytes: 0, objects: 0, first_bytes: NaN }]),
	losses: [{ name: '', count: 0, bytes: 0 }],
	blind_spots: [{ name: '', reason: '' }],
	scan: [''],
	incidents: [{ kind: '', time_ms: 0, text: '', command: '' }],
	host_memory: {
		time_ms: NaN, total_bytes: 0, available_bytes: 0,
		holders: [{
			holder: '', what: '', bytes: 0, growth_bytes: 0, growth_ms: 0,
		}],
	},
	gaps: [{ from_ms: 0, to_ms: 0, reason: '' }],
};

const CENSUS_ROWS = [{
	name: '', note: '', next: '', bytes: 0,
	objects: NaN, areas: NaN, pages_in_flight: NaN, cgroups: NaN,
}];

export const CENSUS = {
	host: '', kernel: '', next: '', notes: [''],
	abnormal: CENSUS_ROWS, kinds: CENSUS_ROWS, caches: CENSUS_ROWS,
	vmalloc_callers: CENSUS_ROWS, page_pools: CENSUS_ROWS,
	dying_cgroups: CENSUS_ROWS,
	shapes: [{
		cache: '', kind: '', share: 0, bytes: 0, error_bytes: 0,
		points_to: [{ offset: 0, target: '' }],
		held_by: [{ way: '', share: 0 }],
		likely_stack: { frames: [{ symbol: '', offset: 0, module: '' }] },
	}],
};

/**
 * @typedef {typeof CENSUS} Census
 * @typedef {Record<string, any>} Values those of the reader's FIELDS, by key
 * @typedef {ReturnType<typeof import('../input/report.js').readRecording>}
 *	Recording
 * @typedef {Recording['stacks'][number]} Stack
 */

/**
 * What the user has chosen to look at.
 * @typedef {object} Choice
 * @property {Recording} recording
 * @property {Recording | null} baseline if set, growth counts from its end
 * @property {number} from the interval that growth otherwise counts from
 * @property {number} to the interval shown
 * @property {'bytes' | 'growth'} measure
 * @property {string} allocator empty for all
 * @property {boolean} hideUserPages
 * @property {string} search in lower case
 */

/**
 * The figures under a Choice of one stack, or in a comparison of several.
 * @typedef {object} Row
 * @property {Stack} stack the likeliest leak among them
 * @property {Stack[]} members none if only the baseline has it
 * @property {Values} values theirs at the end, merged
 * @property {string} verdict
 * @property {number} bytes
 * @property {number} objects
 * @property {number} growth
 */
