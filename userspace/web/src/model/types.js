// SPDX-License-Identifier: GPL-2.0-or-later
/* The shapes that the page's parts hand to one another. */

/**
 * @typedef {object} Frame
 * @property {string} symbol
 * @property {string} module
 * @property {number} offset
 * @property {string} source file and line, or empty
 * @property {string} label the symbol, with its module unless "kernel"
 * @property {string} searchText in lower case
 */

/**
 * Sizes, counts, error and verdict are those of the last interval.
 * @typedef {object} Stack
 * @property {string} id equal across recordings
 * @property {string} allocator
 * @property {string} memoryClass
 * @property {Frame[]} frames innermost first
 * @property {number} owner position of the first frame outside the allocators
 * @property {string} title
 * @property {string} module
 * @property {string[]} caches
 * @property {boolean} truncated
 * @property {boolean} interrupt
 * @property {{power: number, objects: number}[]} sizes
 * @property {number | null} allocs
 * @property {number | null} allocBytes
 * @property {number} errorBytes
 * @property {number | null} oldestMs
 * @property {string} verdict
 */

/**
 * @typedef {object} Interval
 * @property {number} timeMs since the recording's start
 * @property {number[]} changes triples of stack index, bytes and objects
 * @property {number} backingBytes
 * @property {number} lost
 * @property {number} errorBytes
 */

/**
 * @typedef {object} Owner
 * @property {string} name
 * @property {number} bytes
 * @property {number} objects
 * @property {number | null} firstBytes
 */

/**
 * @typedef {object} Recording
 * @property {string} host
 * @property {string} kernel
 * @property {string} scope
 * @property {string} command
 * @property {string} target
 * @property {string} reader
 * @property {number} startMs
 * @property {number} stoppedMs after this only frees were seen; or Infinity
 * @property {number} sampleBytes
 * @property {number} thinned
 * @property {boolean} complete
 * @property {boolean} lowerBound
 * @property {string[]} filters
 * @property {string[]} notes
 * @property {{name: string, count: number, bytes: number}[]} losses
 * @property {{name: string, reason: string}[]} blindSpots
 * @property {{fromMs: number, toMs: number, reason: string}[]} gaps
 * @property {Stack[]} stacks
 * @property {Interval[]} intervals at least one
 * @property {{kind: string, owners: Owner[]}[]} ownerKinds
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
 * One stack's figures under a Choice.
 * @typedef {object} Row
 * @property {Stack} stack
 * @property {number[]} members indexes of the recording's stacks summed here
 * @property {number} bytes
 * @property {number} objects
 * @property {number} growth
 */

export {};
