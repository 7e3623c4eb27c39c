import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { CONNECTION_DEFAULTS, type Connection, connectionOptionsSchema } from '../../core/connection.js';
import { authSchema, parseAuthStyle } from '../../core/connection-auth.js';
import { ReacherError } from '../../core/errors.js';
import { withChanges } from '../../core/fields.js';
import { headersSchema } from '../../core/formats/headers.js';
import { parseBase } from '../../core/formats/url.js';
import { line, nameSchema, parsedBy, parseInput } from '../../core/input.js';
import { PRESETS, type Preset, presetNamed } from '../../core/presets.js';

const SECRET_NAME =
  /^(authorization|cookie)$|(api|app|application|access|auth|subscription)[-_]?key$|(token|secret|password|assertion)$/i;
const namesSecret = (name: string): boolean => SECRET_NAME.test(name.trim());

const IN_THE_CLEAR = "OAuth parameters are stored and shown in the clear; the client's secret goes in a credential";
const oauthUrl = z
  .string()
  .refine((url) => ![...(URL.parse(url)?.searchParams.keys() ?? [])].some(namesSecret), IN_THE_CLEAR);

/** The settings that belong to one way of signing or another. */
const authOptionsSchema = z.object({
  tokenUrl: oauthUrl.optional(),
  authorizeUrl: oauthUrl.optional(),
  scope: z.string().optional(),
  clientAuth: z.string().optional(),
  parameters: z
    .record(z.string(), z.string())
    .refine((parameters) => !Object.keys(parameters).some(namesSecret), IN_THE_CLEAR)
    .optional(),
  region: z.string().optional(),
  service: z.string().optional(),
});

/** A connection's settings in the flat form of the CLI's flags. What is left out stays as it is. */
export const settingsSchema = z.strictObject({
  origin: z.string().transform(parsedBy(parseBase)).optional(),
  auth: line(2_000).transform(parsedBy(parseAuthStyle)).optional(),
  ...connectionOptionsSchema.partial().shape,
  headers: headersSchema
    .refine(
      (headers) => !Object.keys(headers).some(namesSecret),
      'default headers are stored and shown in the clear; send a secret with auth header:NAME and a credential',
    )
    .optional(),
  ...authOptionsSchema.shape,
});
export type Settings = z.infer<typeof settingsSchema>;

const presetSchema = line(100).transform(
  parsedBy((name: string): Preset => {
    const preset = presetNamed(name.toLowerCase());
    if (!preset) throw invalid(`expected one of ${PRESETS.map((it) => it.name).join(', ')}`);
    return preset;
  }),
);

export const newConnectionSchema = settingsSchema.extend({ name: nameSchema, preset: presetSchema.optional() });

export function newConnection(name: string, preset: Preset | undefined, settings: Settings): Connection {
  const base = settings.origin ?? (preset?.origin ? parseBase(preset.origin) : undefined);
  if (!base) {
    throw invalid(
      preset ? `${preset.title} needs an origin, such as ${preset.otherOrigins}` : 'Give a preset or an origin',
    );
  }
  const start: Connection = {
    name,
    ...base,
    auth: preset?.auth ?? { type: 'bearer' },
    ...CONNECTION_DEFAULTS,
    preset: preset?.name ?? null,
    memberId: null,
    source: 'store',
  };
  return withSettings(start, { ...settings, headers: { ...preset?.headers, ...settings.headers } });
}

export function withSettings(connection: Connection, settings: Settings): Connection {
  const { origin: base, auth: style, ...options } = settings;
  const kept = !style || style.type === connection.auth.type ? connection.auth : {};
  const given = Object.entries(authOptionsSchema.parse(options)).filter(([, value]) => value !== undefined);
  // An option that is given empty is cleared.
  const fields = Object.entries<unknown>({ ...kept, ...style, ...Object.fromEntries(given) }).filter(
    ([, value]) => value !== '' && !isDeepStrictEqual(value, {}),
  );
  const { auth } = parseInput(z.object({ auth: authSchema }), { auth: Object.fromEntries(fields) });
  // An admin let it reach private addresses at one origin, and that does not carry over to another.
  const stillPrivate = connection.private && (!base || base.origin === connection.origin);
  const changed = withChanges({ ...connection, ...base, auth, private: stillPrivate }, options);
  if ('tokenUrl' in auth && changed.origin.startsWith('https:') && new URL(auth.tokenUrl).protocol !== 'https:') {
    throw invalid('The token URL of an https API must be https too');
  }
  return changed;
}

function invalid(message: string): ReacherError {
  return new ReacherError('invalid_input', message);
}
