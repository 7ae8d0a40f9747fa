// SPDX-License-Identifier: GPL-2.0-or-later
/* The shapes that the page's parts hand to one another. */

/**
 * @typedef {object} Frame
 * @property {string} symbol
 * @property {string} module
 * @property {string} text as the reader prints it
 * @property {string} label the symbol, with its module unless "kernel"
 * @property {string} searchText in lower case
 */

/**
 * @typedef {object} Proof what a scan found of one stack
 * @property {number} lostBytes
 * @property {number} lostObjects
 * @property {number} doubtfulObjects
 * @property {string} doubt why those are doubtful
 * @property {string} heldBy empty if it was not traced
 */

/**
 * @typedef {object} Trend what the reader made of one stack
 * @property {number} rate bytes a minute, or a run
 * @property {boolean} isPerRun
 * @property {string} confidence empty unless it grows
 * @property {number} finding from 1, or 0
 * @property {boolean} leads it stands for its finding
 * @property {string} reason
 */

/**
 * @typedef {object} Calls
 * @property {Frame[]} frames innermost first
 * @property {boolean} truncated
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
 * @property {string[]} stackIds as the reader prints them
 * @property {string[]} caches
 * @property {string[]} commands
 * @property {string[]} cgroups
 * @property {boolean} truncated
 * @property {boolean} interrupt
 * @property {{power: number, objects: number}[]} sizes
 * @property {number | null} allocs
 * @property {number | null} allocBytes
 * @property {number} errorBytes
 * @property {number | null} oldestMs
 * @property {string} verdict
 * @property {number | null} peakBytes of a heap
 * @property {number | null} temporaries
 * @property {Trend | null} trend
 * @property {Proof | null} proof if there was a scan
 * @property {(Calls & {objects: number}) | null} freer of most of its others
 */

/**
 * @typedef {object} Interval
 * @property {number} timeMs since the recording's start
 * @property {number | null} elapsedMs by the clock of the counting
 * @property {boolean} isRestart counting has begun again since the one before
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
 * @property {string} fileName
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
 * @property {string} finding the line that gives the exit status
 * @property {string[]} verdictLines all that was printed above the stacks
 * @property {string} commandLine
 * @property {string} ending of the workload
 * @property {number | null} status
 * @property {number | null} taint
 * @property {string[]} modules
 * @property {string[]} buildIds
 * @property {string[]} scan what a scan found, and could not prove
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

/**
 * @typedef {object} Shape objects of a census that look alike
 * @property {string} cache
 * @property {string} kind
 * @property {number} share
 * @property {number} bytes
 * @property {number} errorBytes
 * @property {string[]} pointsTo
 * @property {{way: string, share: number}[]} heldBy
 * @property {string[]} frames of the likely stack, if there is one
 */

/**
 * @typedef {object} CensusTable
 * @property {string} title
 * @property {string} heading of the counts; empty if the rows have none
 * @property {{name: string, note: string, bytes: number, count: number}[]} rows
 */

/**
 * @typedef {object} Census
 * @property {string} host
 * @property {string} kernel
 * @property {string[]} notes
 * @property {string} next the arguments of the command to run next
 * @property {CensusTable[]} tables
 * @property {Shape[]} shapes
 */

export {};
