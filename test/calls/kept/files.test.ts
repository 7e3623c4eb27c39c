import { createHash, randomBytes } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { createBudget } from '../../../server/calls/budget.ts';
import { CHUNK_BYTES } from '../../../server/calls/kept/chunks.ts';
import { createFiles } from '../../../server/calls/kept/files.ts';
import { ReacherError } from '../../../server/core/errors.ts';
import { scrubbingWith } from '../../../server/core/secrets.ts';
import { migrate } from '../../../server/store/engine/migrate.ts';
import { openPostgres } from '../../../server/store/engine/postgres.ts';
import { createVault } from '../../../server/vault/seal.ts';
import { createDatabase, sql } from '../../support/postgres.ts';
import { hasPostgres } from '../../support/reacher.ts';
import { tar, zip } from '../shape/formats.ts';

const SECRET = 'tok_live_0123456789abcdef';
const LABEL = { name: 'a.bin', source: 'GET https://files.example/a.bin' };
const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');

describe.runIf(hasPostgres)('files', () => {
  let url, store, files, ann, bob;
  async function callOf(email) {
    const [member] = await sql(url, `insert into members (email, role) values ($1, 'member') returning id`, [email]);
    const scrub = (text) => text.replaceAll(SECRET, '[REDACTED]');
    return { access: { member }, signal: new AbortController().signal, ...scrubbingWith(scrub) };
  }
  async function read(call, file) {
    const pieces = [];
    for await (const piece of files.open(call, file)) pieces.push(piece);
    return Buffer.concat(pieces);
  }
  beforeAll(async () => {
    url = await createDatabase(process.env.TEST_POSTGRES_URL);
    store = await openPostgres({ url, poolSize: 2, timeoutMs: 60_000, log: console });
    await migrate(store.db);
    files = createFiles(store.db, createVault(randomBytes(32)), createBudget());
    [ann, bob] = [await callOf('ann@example.com'), await callOf('bob@example.com')];
  });
  afterAll(() => store.close());

  test.each([0, 1, CHUNK_BYTES, CHUNK_BYTES * 2 + 7])('%i bytes come back as they went in', async (size) => {
    const bytes = randomBytes(size);
    const saved = await files.save(ann, LABEL, [bytes.subarray(0, 1000), bytes.subarray(1000)]);
    expect(saved).toEqual({ file: expect.stringMatching(/^file_/), name: 'a.bin', size, sha256: sha256(bytes) });
    expect(await files.describe(ann, saved.file)).toEqual({ ...saved, ...LABEL });
    expect(sha256(await read(ann, saved.file))).toBe(saved.sha256);
  });

  test('a file is its member’s alone, and its name holds no path', async () => {
    const { file, name } = await files.save(ann, { ...LABEL, name: '../..\\etc/pass\nwd' }, [Buffer.from('a')]);
    expect(name).toBe('passwd');
    await expect(read(bob, file)).rejects.toMatchObject({ code: 'not_found' });
  });

  test.each([0, CHUNK_BYTES - 10, CHUNK_BYTES * 2 - 8_200, CHUNK_BYTES * 2 - 1])(
    'a secret at byte %i stops it being sent on',
    async (at) => {
      const { file, note } = await files.save(ann, LABEL, [
        Buffer.from(`${' '.repeat(at)}${SECRET}${' '.repeat(20_000)}`),
      ]);
      expect(note).toContain('not sent on');
      await expect(files.describe(ann, file)).rejects.toMatchObject({ code: 'holds_secret' });
      await expect(read(ann, file)).rejects.toMatchObject({ code: 'holds_secret' });
    },
  );

  const PACKINGS = {
    gzip: (text) => gzipSync(text),
    'gzip that is cut short': (text) => gzipSync(text + randomBytes(90_000).toString('hex')).subarray(0, -100),
    zip: (text) => zip({ 'a.txt': 'plain', '.env': text }),
    'tar.gz': async (text) => gzipSync(await tar({ 'a.txt': 'plain', '.env': text })),
    'tar.gz that is cut short': async (text) =>
      gzipSync(await tar({ '.env': text, rest: randomBytes(900_000) })).subarray(0, -100_000),
    'name in a tar.gz': async (text) => gzipSync(await tar({ [text.trim().slice(-40)]: 'plain' })),
    'gzip in a tar': (text) => tar({ 'bad.gz': gzipSync('cut short').subarray(0, 14), 'log.1.gz': gzipSync(text) }),
    'zip in a zip': (text) => zip({ 'app.jar': zip({ 'app.properties': text }) }),
  };

  test.each(Object.keys(PACKINGS))('a %s is sent on, unless a secret is packed in it', async (packing) => {
    async function packed(word) {
      const bytes = await PACKINGS[packing](`${'x '.repeat(CHUNK_BYTES - 5)}${word}\n`);
      return files.save(ann, LABEL, [bytes]);
    }
    const [clean, dirty] = [await packed('nothing'), await packed(SECRET)];
    expect(sha256(await read(ann, clean.file))).toBe(clean.sha256);
    await expect(files.describe(ann, dirty.file)).rejects.toMatchObject({ code: 'holds_secret' });
    await expect(read(ann, dirty.file)).rejects.toMatchObject({ code: 'holds_secret' });
  });

  test('a stream that breaks says how far it got, and leaves nothing', async () => {
    async function* broken() {
      yield Buffer.alloc(CHUNK_BYTES * 3);
      throw new ReacherError('connection_lost', 'The connection was lost');
    }
    const failure = { code: 'connection_lost', fields: { bytes_received: CHUNK_BYTES * 3 } };
    await expect(files.save(bob, LABEL, broken())).rejects.toMatchObject(failure);
    expect(await sql(url, 'select from kept_results where member_id = $1', [bob.access.member.id])).toEqual([]);
  });

  test('past 200 MB a file is refused, and past the quota the oldest goes', async () => {
    await expect(files.save(bob, LABEL, [Buffer.alloc(200 * 2 ** 20 + 1)])).rejects.toMatchObject({
      code: 'too_large',
    });
    const old = await files.save(bob, LABEL, [Buffer.from('old')]);
    await sql(url, 'update kept_results set chunk_bytes = 512 * 1024 * 1024 where id = $1', [old.file]);
    const fresh = await files.save(bob, LABEL, [Buffer.from('new')]);
    await expect(read(bob, old.file)).rejects.toMatchObject({ code: 'not_found' });
    expect(String(await read(bob, fresh.file))).toBe('new');
  });
});
