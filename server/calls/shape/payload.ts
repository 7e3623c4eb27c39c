import iconv from 'iconv-lite';
import type { Call, Scrubber } from '../../core/call.js';
import type { Lens, Payload } from '../../core/payload.js';
import { scrubBytes, scrubJson } from '../scrub.js';
import type { Body } from './source.js';
import type { Input, Output, StepName } from './steps.js';

/** Runs a step where its weight, about the characters of JSON that would cost as much, says it should. */
export type RunStep = <Name extends StepName>(name: Name, input: Input<Name>, weight: number) => Promise<Output<Name>>;

/** Decodes a payload. Each step that can uncover a secret is followed by a scrub, and none cuts or picks. */
export async function readPayload(
  { kind, charset, parts }: Payload,
  { pick = [], format }: Lens,
  call: Call,
  run: RunStep,
): Promise<{ body: Body; encoding?: 'base64' }> {
  const { scrub } = call;
  if (!iconv.encodingExists(charset) || (kind === 'bytes' && pick.length === 0)) return asBase64(parts, scrub);
  // Read in the wrong charset, a secret would be unrecognisable to us and still recoverable.
  const texts = parts.map((part) => iconv.decode(charset === 'utf-8' ? part : scrubBytes(part, scrub), charset));

  // Whoever picks expects JSON, which file hosts and scripts label as anything.
  if (kind === 'json' || pick.length > 0) {
    const weight = texts.reduce((sum, text) => sum + text.length, 0);
    const json = await run('compact', texts, weight);
    if (json !== undefined) {
      const { text, isJson } = scrubJson(json, call);
      return { body: { kind: isJson ? 'json' : 'text', text } };
    }
  }

  if (kind === 'bytes') return asBase64(parts, scrub);
  const text = scrub(texts.join('\n'));
  if (kind !== 'html') return { body: { kind: 'text', text } };
  if (format !== 'markdown') return { body: { kind, text } };
  return { body: { kind: 'markdown', text: scrub(await run('markdown', text, Number.POSITIVE_INFINITY)) } };
}

function asBase64(parts: Buffer[], scrub: Scrubber): { body: Body; encoding: 'base64' } {
  return {
    body: { kind: 'text', text: scrubBytes(Buffer.concat(parts), scrub).toString('base64') },
    encoding: 'base64',
  };
}
