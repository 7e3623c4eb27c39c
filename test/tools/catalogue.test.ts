import { beforeAll, expect, test } from 'vitest';
import { tools } from '../../server/tools/index.ts';
import { useService } from '../calls/shape/service.ts';

const service = useService();
let listed, bytes;

beforeAll(async () => {
  const { reacher, owner } = service;
  for (let i = 0; i < 20; i++) {
    const name = `service-with-a-long-name-${i}`;
    const origin = `https://${name}.invalid`;
    await reacher.api('POST', '/connections', { name, origin, description: 'é'.repeat(60), openapi: '/openapi.json' });
    await reacher.api('POST', '/hosts', { name, address: `${name}.invalid`, login: 'deploy' });
    await reacher.api('PUT', `/site-logins/${name}`, { member: owner.email, site: origin, secret: 'a long password' });
    await reacher.rule('allow', { everyone: true, site: origin });
    await reacher.rule('allow', { everyone: true, host: name });
    await reacher.rule('allow', { everyone: true, connection: name });
  }
  const groups = Array.from({ length: 10 }, (_, i) => `group-with-a-long-name-${i}`);
  await reacher.api('PATCH', `/members/${owner.email}`, { groups });
  await reacher.api('PATCH', '/team', { keepOutputDays: 7 });
  const text = await (await reacher.rpc(owner.token, 'tools/list', {})).text();
  [listed, bytes] = [JSON.parse(text).result.tools, Buffer.byteLength(text)];
});

test('every tool is listed, in under 9 KB for a member who can reach much', () => {
  expect(listed.map(({ name }) => name)).toEqual(tools.map(({ name }) => name));
  expect(bytes).toBeLessThan(9_000);
  for (const name of ['ssh_exec', 'fetch_external', 'gist_kb', 'browser']) {
    expect(listed.find((tool) => tool.name === name).description).toContain('with-a-long-name-0');
  }
});

test.each(tools.map(({ name }) => name))('%s is annotated, briefly described and flat', (name) => {
  const { description, annotations, inputSchema } = listed.find((tool) => tool.name === name);
  const hint = expect.any(Boolean);
  expect(annotations).toEqual({
    title: expect.any(String),
    readOnlyHint: hint,
    destructiveHint: hint,
    idempotentHint: hint,
    openWorldHint: hint,
  });
  expect(annotations.readOnlyHint && annotations.destructiveHint).toBe(false);
  expect(description.length).toBeGreaterThan(50);
  expect(description.length).toBeLessThan(1_024);

  const { type, properties, required = [], ...others } = inputSchema;
  expect([type, others]).toEqual(['object', {}]);
  expect(Object.keys(properties)).toEqual(expect.arrayContaining([...required, 'max_chars', 'cursor']));
  // The body alone has a choice of types.
  expect(JSON.stringify({ ...properties, body: properties.body?.anyOf })).not.toMatch(
    /"(\$ref|\$schema|oneOf|anyOf|allOf|properties|pattern)":|9007199254740991/,
  );
});

test.each(tools.map(({ name }) => name))('%s lists its parameters when given an unknown one', async (name) => {
  const { properties } = listed.find((tool) => tool.name === name).inputSchema;
  expect(await service.owner.call(name, { unheard_of: 1 })).toMatchObject({
    code: 'invalid_input',
    hint: `${name} takes: ${Object.keys(properties).join(', ')}.`,
  });
});

/** The keywords that the function calling of Claude, Gemini and OpenAI all take. */
const KEYWORDS = 'type description enum default minimum maximum items anyOf additionalProperties'.split(' ');
const TYPES = ['string', 'integer', 'number', 'boolean', 'array', 'object'];

function faultsIn(schema, at) {
  const { type, items, anyOf = [], additionalProperties: values, enum: choices } = schema;
  const faults = [
    ...Object.keys(schema).map((keyword) => !KEYWORDS.includes(keyword) && `has ${keyword}`),
    !(anyOf.length > 0 ? type === undefined : TYPES.includes(type)) && 'needs either one type or anyOf',
    type === 'array' && !items && 'is an array without items',
    choices && !(type === 'string' && choices.every(Boolean)) && 'has an enum of more than plain strings',
  ];
  const inner = [items, values, ...anyOf].filter((it) => typeof it === 'object');
  return [...faults.filter(Boolean).map((fault) => `${at} ${fault}`), ...inner.flatMap((it) => faultsIn(it, at))];
}

test('every schema passes the strictest client', () => {
  const parameters = listed.flatMap(({ name, inputSchema }) =>
    Object.entries(inputSchema.properties).map(([parameter, schema]) => [`${name}.${parameter}`, schema]),
  );
  expect(parameters.flatMap(([at, schema]) => faultsIn(schema, at))).toEqual([]);
  expect(parameters.filter(([at]) => !/^[a-z_]{1,64}\.[a-z][a-z\d_]{0,63}$/.test(at))).toEqual([]);
});
