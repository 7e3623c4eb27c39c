import type { Scrubber } from '../../core/call.js';
import { ReacherError } from '../../core/errors.js';
import type { BrowserOutcome } from '../../core/ports/browser.js';
import { marksAdded } from '../../core/secrets.js';

export function pageGone(reason: string): ReacherError {
  return new ReacherError('page_gone', `The page is gone: ${reason}`, {
    hint: 'Start again with open URL. Saved sign-ins come back; tabs, refs and what was typed do not.',
  });
}

/** An error that we did not expect is thrown on, for the pipeline to log. */
export function failureOf(error: unknown, prefix = ''): NonNullable<BrowserOutcome['failure']> {
  if (!(error instanceof ReacherError)) throw error;
  return { code: error.code, message: prefix + error.message, hint: error.hint };
}

export function failedWith(error: ReacherError): BrowserOutcome {
  return { stdout: '', notes: [], refused: [], failure: failureOf(error) };
}

export function scrubbed(outcome: BrowserOutcome, scrubber: Scrubber): BrowserOutcome {
  const { stdout, notes, url, refused, failure } = outcome;
  let redacted = 0;
  const scrub = (text: string): string => {
    const clean = scrubber(text);
    redacted += marksAdded(text, clean);
    return clean;
  };
  const texts = {
    stdout: scrub(stdout),
    notes: [...new Set(notes)].map(scrub),
    url: url && scrub(url),
    refused: refused.map(scrub),
    failure: failure && { ...failure, message: scrub(failure.message), hint: failure.hint && scrub(failure.hint) },
  };
  return { ...outcome, ...texts, redacted };
}
