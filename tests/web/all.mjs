// SPDX-License-Identifier: GPL-2.0-or-later
/* The browser report's tests, in one process so that Chromium starts once. */
import { after } from 'node:test';
import { closeBrowser } from './browser.mjs';
import './parsing.mjs';
import './opening.mjs';
import './viewing.mjs';
import './comparing.mjs';
import './reader.mjs';

after(closeBrowser);
