// SPDX-License-Identifier: GPL-2.0-or-later
/* The one kind of error that is the file's fault rather than the page's. */

/** Its message completes the sentence "NAME cannot be opened: ...". */
export class Refusal extends Error {}
