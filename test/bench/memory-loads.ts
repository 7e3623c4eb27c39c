// What members do in the memory benchmark, and the API that they do it to.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { inflatingPdf, pdf } from '../calls/shape/formats.ts';
import { pullRequest } from '../calls/shape/support.ts';

const MB = 2 ** 20;
const filled = (piece, megabytes, between = '') =>
  Array(Math.floor((megabytes * MB) / Buffer.byteLength(piece + between)))
    .fill(piece)
    .join(between);
const list = (item, megabytes) => `[${filled(item, megabytes, ',')}]`;
const paragraph = `<p>${'Some words to read. '.repeat(40)}<a href="/a">A link</a> and <b>emphasis</b>.</p>`;
// One character beyond Latin-1 doubles what a text takes in memory.
const pulls = (megabytes) => list(JSON.stringify({ ...pullRequest(1), mood: '✓' }), megabytes);
const JSON_TYPE = { 'content-type': 'application/json' };
const BODIES = {
  '/json': [JSON_TYPE, pulls(24)],
  '/numbers': [JSON_TYPE, list('{"id":1234567890123456789,"price":1.50}', 24)],
  '/objects': [JSON_TYPE, list('{"a":[]}', 10)],
  '/gzip': [{ ...JSON_TYPE, 'content-encoding': 'gzip' }, gzipSync(pulls(24), { level: 1 })],
  '/html': [{ 'content-type': 'text/html' }, filled(paragraph, 24)],
  '/bytes': [{ 'content-type': 'application/octet-stream' }, randomBytes(24 * MB)],
  '/pdf': [{}, pdf(Array(500).fill('A line of an ordinary report'))],
  '/inflating-pdf': [{}, inflatingPdf()],
  '/medium': [JSON_TYPE, pulls(1.9)],
  '/small': [JSON_TYPE, pulls(0.1)],
};
const FORMATS = { '/html': 'markdown', '/bytes': 'base64', '/pdf': 'markdown', '/inflating-pdf': 'markdown' };
const LARGE = ['/json', '/numbers', '/objects', '/gzip', '/html', '/bytes', '/pdf', '/inflating-pdf'];

/** With `?slow`, it holds the end of its reply back for 20 seconds. */
export async function startApi() {
  const block = randomBytes(MB);
  for (const body of Object.values(BODIES)) body[1] = Buffer.from(body[1]);
  const server = createServer((request, response) => {
    const [path, slow] = request.url.split('?');
    const end = () => setTimeout(() => response.end(), slow ? 20_000 : 0).unref();
    if (request.method !== 'GET') return request.resume().on('end', end);
    if (path === '/file') return Readable.from(Array(200).fill(block)).pipe(response);
    response.writeHead(200, BODIES[path][0]).write(BODIES[path][1], end);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { origin: `http://127.0.0.1:${server.address().port}`, stop: () => server.close().closeAllConnections() };
}

export const times = (count, make) => Promise.all(Array.from({ length: count }, (_, i) => make(i)));
const read = ({ get }, path) => get(path, { format: FORMATS[path] });
const FLOOD = 'yes 0123456789 abcdef | head -c 6000000 | tee /dev/stderr';
const TEXT_BODY = 'Some words ✓ '.repeat(260_000);
const DENSE_BODY = Array(160_000).fill({ id: 1 });

async function copy({ get }) {
  const saved = await get('/file', { save: true });
  return [saved, saved.file && (await get('/file', { method: 'PUT', file: saved.file }))];
}

async function floodAsJob({ call }) {
  const { job, ...started } = await call('ssh_exec', { hostname: 'host', command: `sleep 2; ${FLOOD}`, wait: 0 });
  return job ? call('ssh_exec', { job, wait: 30 }) : started;
}

const WORK = {
  replies: (member, i) => times(4, (n) => read(member, LARGE[(i * 3 + n) % LARGE.length])),
  held: ({ get }) => times(44, (n) => get(n < 4 ? '/medium?slow' : '/small?slow')),
  requests: ({ get }) => times(2, (n) => get('/in?slow', { method: 'POST', body: n ? TEXT_BODY : DENSE_BODY })),
  commands: ({ call }) => times(3, () => call('ssh_exec', { hostname: 'host', command: FLOOD })),
  jobs: (member) => times(2, () => floodAsJob(member)),
  notes: ({ call }) => times(2, () => call('gist_kb', { action: 'search', query: 'words' })),
  signIns: ({ signIn }) => times(2, signIn),
  copy,
};

/** Each load takes the members, and resolves to their calls' results, in lists of any depth. */
export const LOADS = {
  'each large reply in turn': async ([member]) => {
    const results = [];
    for (const path of LARGE) results.push(await read(member, path));
    return results;
  },
  '60 fetches of 24 MB of JSON': ([{ get }]) => times(60, () => get('/json')),
  '30 reads of one cursor': async ([{ get }]) => {
    const { cursor } = await get('/json');
    return times(30, () => get('/json', { cursor }));
  },
  'two pages of 24 MB as Markdown': ([member]) => times(2, () => read(member, '/html')),
  'six members do everything at once': (members) =>
    times(members.length, (i) => Promise.all(Object.values(WORK).map((work) => work(members[i], i)))),
  'a copy of 200 MB': ([member]) => copy(member),
  'embedded store, a download of 24 MB': ([{ get }]) => get('/bytes'),
};
