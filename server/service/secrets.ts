import { unescape as unescapeQuery } from 'node:querystring';
import { z } from 'zod';
import type { SecretsOf } from '../core/call.js';
import { createSecretsOf } from '../reach/known-secrets.js';
import { type PrivateKey, secretLines } from '../reach/ssh/private-key.js';
import { type Config, SETTING_NAMES } from '../settings/config.js';
import { issuedTokens } from '../vault/tokens.js';
import type { Services } from './services.js';

/** A setting is known to be a secret by its name, so that a new one is covered too. */
const SECRET_SETTING = /(?:TOKEN|SECRET|PASSWORD|API_KEY|WEBHOOK_URL)$/;
const MAY_HOLD_PASSWORD = /(?:URL|PROXY)$/;

export function secretSettings(config: Config): string[] {
  const settings = (names: RegExp): string[] =>
    SETTING_NAMES.flatMap((name) => (names.test(name) && config.variable(name)) || []);
  return [
    ...settings(SECRET_SETTING),
    ...settings(MAY_HOLD_PASSWORD).flatMap(passwordIn),
    ...['PGPASSWORD', 'TS_AUTHKEY', 'REACHER_MASTER_KEY'].map(config.variable),
    config.MCP_SECRET,
  ].filter((secret) => secret !== undefined);
}

export function setUpSecrets(services: Services, ownerKey: PrivateKey | undefined): SecretsOf {
  const { config, vault, keyring, masterKey, ownerSecrets } = services;
  const fixed = [
    ...secretSettings(config),
    ...[...ownerSecrets.values()].flatMap((secrets) => Object.values(secrets)),
    ...secretLines(ownerKey?.text ?? ''),
  ].filter((secret) => secret !== undefined);

  let known: { keys: unknown; secrets: string[] } | undefined;
  function own(): string[] {
    const keys = masterKey.all();
    if (known?.keys === keys) return known.secrets;
    const texts = keys.flatMap((key) => (key ? [key.toString('base64'), key.toString('base64url')] : []));
    known = { keys, secrets: [...fixed, ...texts.flatMap((text) => [text, text.replace(/=$/, '')])] };
    return known.secrets;
  }

  const { kid } = z.object({ kid: z.string() }).parse(JSON.parse(keyring.signing.toString()));
  return createSecretsOf({ vault, own, issued: issuedTokens(kid) });
}

/** As it is written, and as it is meant. */
function passwordIn(url: string): string[] {
  const written = /^(?:[^/]*\/\/)?[^:/]*:(?!\/\/)(.*)@/.exec(url)?.[1] ?? /[?&]password=([^&]+)/.exec(url)?.[1] ?? '';
  return [written, unescapeQuery(written)];
}
