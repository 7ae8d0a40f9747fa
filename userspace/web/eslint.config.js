// SPDX-License-Identifier: GPL-2.0-or-later
/* Lint rules for the page, its build and its tests. Paths are from the top. */
import js from '@eslint/js';
import globals from 'globals';

const MARKUP_SINKS = ['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map(
	property => ({ property }));

/**
 * Dependencies point one way: main, then view or input, then model.
 * @param {string} folder
 * @param {string[]} others
 */
function mayNotImport(folder, others) {
	const patterns = others.map(other => `../${other}/*`);
	return {
		files: [`userspace/web/src/${folder}/*`],
		rules: { 'no-restricted-imports': ['error', { patterns }] },
	};
}

export default [
	{ ignores: ['**/dist/'] },
	js.configs.recommended,
	{
		rules: {
			'eqeqeq': 'error',
			'max-len': ['error', { code: 100, tabWidth: 8 }],
			'max-lines': ['error', 450],
			'no-restricted-properties': ['error',
				...MARKUP_SINKS],
			'no-shadow': 'error',
			'no-var': 'error',
			'prefer-const': 'error',
			'semi': 'error',
		},
	},
	{
		files: ['userspace/web/src/**/*.js'],
		languageOptions: { globals: globals.browser },
		rules: { 'max-lines-per-function': ['error', 50] },
	},
	{
		files: ['userspace/web/*.js'],
		languageOptions: { globals: globals.node },
	},
	{
		files: ['tests/web/*.mjs'],
		languageOptions: {
			globals: { ...globals.node, ...globals.browser },
		},
	},
	mayNotImport('model', ['input', 'view']),
	mayNotImport('input', ['view']),
	mayNotImport('view', ['input']),
];
