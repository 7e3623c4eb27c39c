import { createHmac, hash } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { sendJson, startUpstream } from '../../support/loopback.ts';
import { OWNER, startReacher } from '../../support/reacher.ts';
import { openConnection } from './support.ts';

const KEY = 'key/with+signs&$&=';
const AWS = { id: 'AKIDEXAMPLE', secret: 'aws/secret+key', session: 'aws-session-token==' };

/** Signature Version 4 worked out from the request as it arrived. */
function isSignedForAws({ method, url, headers, body }) {
  const [, id, scope, names, signature] =
    /^AWS4-HMAC-SHA256 Credential=(\w+)\/(\S+), SignedHeaders=(\S+), Signature=(\w+)$/.exec(headers.authorization) ??
    [];
  if (id !== AWS.id || headers['x-amz-security-token'] !== AWS.session) return false;
  const signed = names.split(';');
  const mustBeSigned = ['host', ...Object.keys(headers).filter((name) => name.startsWith('x-amz-'))];
  if (!mustBeSigned.every((name) => signed.includes(name)) || !scope.includes('/eu-west-1/')) return false;
  const encode = (text) =>
    encodeURIComponent(text).replace(/[!'()*]/g, (c) => `%${c.charCodeAt(0).toString(16).toUpperCase()}`);
  const [path, query] = url.split('?');
  const segments = path.split('/').map((it) => encode(scope.includes('/s3/') ? decodeURIComponent(it) : it));
  const pairs = [...new URLSearchParams(query)].map((pair) => pair.map(encode).join('=')).sort();
  const lines = signed.map((name) => `${name}:${headers[name]}\n`).join('');
  const canonical = [method, segments.join('/'), pairs.join('&'), lines, names, hash('sha256', body)].join('\n');
  const toSign = ['AWS4-HMAC-SHA256', headers['x-amz-date'], scope, hash('sha256', canonical)].join('\n');
  const steps = [...scope.split('/'), toSign];
  return (
    steps
      .reduce((key, step) => createHmac('sha256', key).update(step).digest(), `AWS4${AWS.secret}`)
      .toString('hex') === signature
  );
}

const awsLines = (secret) =>
  `export AWS_ACCESS_KEY_ID="${AWS.id}"\nexport AWS_SECRET_ACCESS_KEY="${secret}"\nexport AWS_SESSION_TOKEN="${AWS.session}"\n`;
const aws = (service) => ({
  settings: { auth: 'aws', service, region: 'eu-west-1' },
  secret: awsLines,
  key: AWS.secret,
  accepts: isSignedForAws,
});

const STYLES = {
  bearer: { settings: {}, accepts: ({ headers }) => headers.authorization === `Bearer ${KEY}` },
  basic: {
    settings: { auth: 'Basic' },
    secret: (key) => `dev@example.com:${key}`,
    accepts: ({ headers }) => headers.authorization === `Basic ${btoa(`dev@example.com:${KEY}`)}`,
  },
  'basic-key': {
    settings: { auth: 'basic' },
    secret: (key) => `${key}:`,
    accepts: ({ headers }) => headers.authorization === `Basic ${btoa(`${KEY}:`)}`,
  },
  header: { settings: { auth: 'header:PRIVATE-TOKEN' }, accepts: ({ headers }) => headers['private-token'] === KEY },
  template: {
    settings: { auth: 'header:Authorization=Token token={secret}' },
    accepts: ({ headers }) => headers.authorization === `Token token=${KEY}`,
  },
  headers: {
    settings: { auth: 'header:DD-API-KEY, DD-APPLICATION-KEY' },
    secret: (key) => `the-first-key\r\n${key}\r\n`,
    accepts: ({ headers }) => headers['dd-api-key'] === 'the-first-key' && headers['dd-application-key'] === KEY,
  },
  query: {
    settings: { auth: 'query:api_key' },
    accepts: ({ url }) => new URLSearchParams(url.split('?')[1]).getAll('api_key').join() === KEY,
  },
  logs: aws('logs'),
  s3: aws('s3'),
};

let reacher, api, owner;
beforeAll(async () => {
  api = await startUpstream((request, response) => {
    const style = STYLES[request.url.split('/')[1]];
    const decoded = /^Basic (.*)/.exec(request.headers.authorization)?.[1];
    const echo = { url: request.url, headers: request.headers, halves: decoded && atob(decoded).split(':') };
    sendJson(response, echo, !style || style.accepts(request) ? 200 : 401);
  });
  reacher = await startReacher();
  owner = await reacher.member(OWNER);
});
afterAll(() => Promise.all([reacher.stop(), api.stop()]));

describe.each(Object.entries(STYLES))('%s', (name, { settings, secret = (key) => key, key = KEY }) => {
  const call = (more) =>
    owner.call('fetch_external', { url: `${api.origin}/${name}/a%20b/c:d?z=1&api_key=mine&a=x%20y`, ...more });
  const store = (key) => reacher.api('PUT', `/credentials/${name}`, { member: OWNER, secret: secret(key) });

  test('without a credential the answer is a link, and no request is made', async () => {
    await openConnection(reacher, name, { origin: `${api.origin}/${name}`, ...settings });
    const before = api.requests.length;
    expect(await call()).toMatchObject({
      code: 'credential_missing',
      hint: `Add yours at ${reacher.url}/credentials/${name}`,
    });
    expect(api.requests).toHaveLength(before);
  });

  test('the server refuses a wrong credential', async () => {
    await store('not-the-right-one');
    expect(await call()).toMatchObject({ success: false, status: 401 });
  });

  test("it accepts the right one, over the caller's own, and its echo is redacted", async () => {
    await store(key);
    const headers = {
      AUTHORIZATION: 'mine',
      'Private-Token': 'mine',
      'dd-api-key': 'mine',
      'X-Amz-Target': 'Logs.Get',
    };
    const results = [await call(), await call({ method: 'POST', headers, body: { text: 'é' } })];
    expect(results.map(({ status }) => status)).toEqual([200, 200]);
    const shown = JSON.stringify(results);
    expect(shown).toContain('[REDACTED]');
    for (const trace of [key, encodeURIComponent(key), 'the-first-key', AWS.session])
      expect(shown).not.toContain(trace);
  });
});

test('default headers are sent, and the caller may replace them', async () => {
  const headers = { 'X-Version': '2', Accept: 'a/b' };
  await openConnection(reacher, 'plain', { origin: `${api.origin}/plain`, auth: 'none', headers });
  await owner.call('fetch_external', { url: `${api.origin}/plain/`, headers: { accept: 'c/d' } });
  expect(api.requests.at(-1).headers).toMatchObject({ 'x-version': '2', accept: 'c/d', 'user-agent': 'reacher' });
  expect(api.requests.at(-1).headers.authorization).toBeUndefined();
});

test('SigV4 on a host that names no service says what to set', async () => {
  await openConnection(reacher, 'unnamed', { origin: `${api.origin}/unnamed`, auth: 'aws' }, awsLines(AWS.secret));
  expect(await owner.call('fetch_external', { url: `${api.origin}/unnamed` })).toMatchObject({
    code: 'not_configured',
    hint: expect.stringContaining('--service'),
  });
});
