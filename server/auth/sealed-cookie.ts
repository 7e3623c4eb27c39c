import type { Vault } from '../core/services.js';

/** How long a person has for a step whose state their browser keeps. */
export const STEP_SECONDS = 15 * 60;

/** State that the browser keeps for us, so that any replica can go on with it and a stranger stores nothing here. */
export function sealCookie(vault: Vault, text: string, binding: readonly string[]): string {
  return Buffer.from(vault.seal(`${Date.now() + STEP_SECONDS * 1000} ${text}`, binding)).toString('base64url');
}

/** Undefined unless we sealed it with this binding, and not too long ago. */
export function openCookie(vault: Vault, cookie: string | undefined, binding: readonly string[]): string | undefined {
  try {
    const plain = vault.open(Buffer.from(cookie ?? '', 'base64url'), binding).toString();
    return Date.now() < Number.parseInt(plain, 10) ? plain.slice(plain.indexOf(' ') + 1) : undefined;
  } catch {
    return undefined;
  }
}
