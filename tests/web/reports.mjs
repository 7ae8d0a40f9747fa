// SPDX-License-Identifier: GPL-2.0-or-later
/* Made-up reports whose every figure is known. */

export const KIB = 1024;
export const MIB = 1024 * KIB;
export const START_MS = Date.UTC(2026, 0, 31, 15, 0, 0);

/** A repeatable source of whole numbers below a limit. */
export function seededRandom(seed) {
	let state = seed;

	return limit => {
		state = state * 48271 % 2147483647;
		return state % limit;
	};
}

function interner(list) {
	const indexes = new Map();

	return (key, make) => {
		if (!indexes.has(key))
			indexes.set(key, list.push(make()) - 1);
		return indexes.get(key);
	};
}

/**
 * Builds a report from stacks that give `calls`, as "symbol" or
 * "symbol@module" innermost first, and `held`, their bytes at an interval.
 */
export function makeReport(stacks, intervalCount, intervalMs = 1000) {
	const [names, frames] = [[], []];
	const [internName, internFrame] = [interner(names), interner(frames)];
	const frameOf = call => internFrame(call, () => {
		const [symbol, module = 'kernel'] = call.split('@');
		return [...[symbol, module].map(
			name => internName(name, () => name)), 0x34];
	});
	const changesAt = at => stacks.flatMap((stack, index) => {
		const { held, size = 256 } = stack;
		const change = held(at) - (at ? held(at - 1) : 0);
		return change ? [index, change, change / size] : [];
	});

	return {
		format: 'memalloc-report',
		version: 1,
		recording: {
			host: 'db7', kernel: '6.1.0', scope: 'kernel',
			start_ms: START_MS,
		},
		names,
		frames,
		stacks: stacks.map(({ calls, fields }) => ({
			id: calls.join(), allocator: 'slab', owner: 1,
			frames: calls.map(frameOf), ...structuredClone(fields),
		})),
		intervals: Array.from({ length: intervalCount }, (_, at) => ({
			time_ms: at * intervalMs, changes: changesAt(at),
		})),
	};
}

export const LEAK = {
	calls: ['kmem_cache_alloc', 'foo_submit@foo', 'vfs_write', 'syscall'],
	held: at => at * MIB,
	fields: {
		verdict: 'growing', module: 'foo', caches: ['foo_request'],
		sizes: [[8, 40960]], allocs: 51200, alloc_bytes: 12.5 * MIB,
		oldest_ms: 9000,
	},
};
export const POOL = {
	calls: ['vmalloc', 'pool_fill', 'worker'],
	held: at => Math.min(16 + at, 18) * MIB,
	size: MIB,
	fields: { allocator: 'vmalloc', verdict: 'levelled off' },
};
export const SHRINKING = {
	calls: ['alloc_pages', 'read_ahead', 'vfs_read', 'syscall'],
	held: at => (at < 5 ? 4 : 1) * MIB,
	size: 4 * KIB,
	fields: { allocator: 'page', class: 'page_cache', verdict: 'churn' },
};
export const TINY = {
	calls: ['kmalloc', 'tiny_note', 'vfs_read', 'syscall'],
	held: () => 16 * KIB,
};
export const UNKNOWN = { calls: [], held: () => 512 };

export const SAMPLE_BYTES = 29 * MIB + 16 * KIB + 512;

/** Eleven intervals, from 15:00:00 to 15:00:10. */
export function sampleReport() {
	const owner = (name, bytes, first) =>
		({ name, bytes, objects: 1, first_bytes: first });

	return {
		...makeReport([LEAK, POOL, SHRINKING, TINY, UNKNOWN], 11),
		owners: {
			module: [owner('kernel', 19 * MIB, 20 * MIB),
				owner('foo', 10 * MIB, 0)],
		},
	};
}

/**
 * Stacks of 24 frames, at one interval a minute. The last one leaks; each of
 * the others changes at every `period`th interval.
 */
export function largeReport(stackCount, intervalCount, period) {
	const random = seededRandom(1);
	const stacks = Array.from({ length: stackCount }, (_, index) => {
		const objects = 1 + random(1 + 2 ** random(12));
		const callers = Array.from({ length: 22 }, (__, depth) =>
			`caller_${depth}_${random(23 - depth)}`);
		const ripple = at => Math.floor((at + index) / period) % 7;
		return {
			calls: ['kmalloc', `owner_${index}`, ...callers],
			held: at => 256 * (index === stackCount - 1 ? at * 512 :
				objects + ripple(at)),
		};
	});

	return makeReport(stacks, intervalCount, 60000);
}
