import type { Scrubber } from '../../core/call.js';
import { REDACTED } from '../../core/secrets.js';

/** It reaches over a 4,096-bit key with a path before each line, and stays within what a windowed scrub overlaps. */
const BLOCK = /-----BEGIN [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:(?!-----END).){0,7000}/gs;
/** A line of the key. The letter of a line end that is escaped for JSON is no part of it. */
const LINE = /(?<!\\)(?:[A-Za-z\d+/]{40,}={0,2}|[A-Za-z\d+/]{2,39}={1,2}(?=\s|\\|$))/g;

/** Hides the body of each private key in a text, whoever's it is, and keeps what `grep` put before its lines. */
export const hidePrivateKeys: Scrubber = (text) =>
  text.includes('PRIVATE KEY') ? text.replace(BLOCK, (block) => block.replace(LINE, REDACTED)) : text;
