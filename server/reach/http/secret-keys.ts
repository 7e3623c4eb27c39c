import { conventionsOf } from '../../core/apis/conventions.js';
import type { Call } from '../../core/call.js';
import { REDACTED } from '../../core/secrets.js';
import { createScrubber } from '../../vault/scrubber.js';

/**
 * Hides the secrets that an API puts into the replies to ordinary reads. The pattern covers a body that goes straight to a
 * file. The function that is returned takes a body in memory and hides its values one by one, so that it stays JSON.
 */
export function concealSecretKeys(service: string | undefined, call: Call): (body: Buffer) => void {
  const { secretKeys = [] } = conventionsOf(service);
  if (secretKeys.length === 0) return () => {};
  const field = new RegExp(String.raw`("(?:${secretKeys.join('|')})"\s{0,8}:\s{0,8}")([\w.-]{16,500})(?=")`, 'g');
  call.conceal((text) => text.replace(field, `$1${REDACTED}`));
  return (body) => {
    if (!secretKeys.some((key) => body.includes(key))) return;
    call.conceal(createScrubber(Array.from(body.toString('latin1').matchAll(field), ([, , value = '']) => value)));
  };
}
