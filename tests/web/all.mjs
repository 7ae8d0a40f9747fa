// SPDX-License-Identifier: GPL-2.0-or-later
/* The page's tests, in one process so that each browser starts once. */
import { after } from 'node:test';
import { closeBrowser } from './browser.mjs';
import './parsing.mjs';
import './opening.mjs';
import './viewing.mjs';
import './comparing.mjs';
import './reader.mjs';
import './hunts.mjs';
import './findings.mjs';
import './incidents.mjs';

after(closeBrowser);
