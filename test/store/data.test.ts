import { randomBytes } from 'node:crypto';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { launch, runCli } from '../support/launch.ts';
import { scratchDir, startUpstream } from '../support/loopback.ts';
import { hasPostgres, OWNER, postgresSettings, startReacher } from '../support/reacher.ts';

const newKey = () => randomBytes(32).toString('base64');
const restore = (file, env, dir = scratchDir()) => runCli(['restore', file], { dir, env });

describe.skipIf(!hasPostgres)('backups and the master key', () => {
  let api, member, file, key;

  async function expectWhole(reacher) {
    expect(await reacher.call(member.token, 'fetch_external', { url: api.origin })).toMatchObject({ success: true });
    expect(api.requests.at(-1).headers.authorization).toBe('Bearer kept-through-it-all');
    expect(await reacher.api('GET', `/tokens?member=${OWNER}`)).toMatchObject([
      { name: 'line\u2028and\u2029paragraph' },
    ]);
    expect(await reacher.cli('audit verify')).toMatchObject({ code: 0 });
  }

  async function restored() {
    const env = { ...(await postgresSettings()), REACHER_MASTER_KEY: key };
    expect(await restore(file, env)).toMatchObject({ code: 0 });
    return startReacher({ env });
  }

  beforeAll(async () => {
    api = await startUpstream();
    const embedded = await startReacher({ store: 'embedded' });
    member = await embedded.member('kept@example.com', { groups: ['dev'] });
    await embedded.api('POST', '/connections', { name: 'api', origin: api.origin });
    await embedded.api('PUT', '/credentials/api', { member: member.email, secret: 'kept-through-it-all' });
    await embedded.rule('allow', { group: 'dev', connection: 'api' });
    await member.call('fetch_external', { url: `${api.origin}/\u2028é\0` });

    await embedded.api('POST', '/tokens', { member: OWNER, name: 'line\u2028and\u2029paragraph' });

    const keyFile = join(embedded.dir, 'master.key');
    const before = readFileSync(keyFile, 'utf8');
    await embedded.cli('key rotate');
    key = readFileSync(keyFile, 'utf8').trim();
    expect(key).not.toBe(before.trim());

    file = join(scratchDir(), 'backup.gz');
    await embedded.cli(['backup', file]);
    await embedded.stop();
  });
  afterAll(() => api.stop());

  test('a backup is private, and holds no secret in the clear', () => {
    expect(statSync(file).mode & 0o777).toBe(0o600);
    expect(gunzipSync(readFileSync(file)).toString()).not.toMatch(new RegExp(`kept-through|${member.token}`));
  });

  test('a team moves from the embedded store to Postgres, and back', async () => {
    const onPostgres = await restored();
    await expectWhole(onPostgres);
    const [again, dir, env] = [join(scratchDir(), 'again.gz'), scratchDir(), { REACHER_MASTER_KEY: key }];
    await onPostgres.cli(['backup', again]);
    expect(await restore(again, onPostgres.env)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('already in use'),
    });

    const { token } = await onPostgres.api('POST', '/tokens', { member: OWNER, admin: true });
    await expect(onPostgres.api('POST', '/backup', {}, token)).rejects.toMatchObject({ status: 403 });
    await onPostgres.stop();

    expect(await restore(again, env, dir)).toMatchObject({ code: 0 });
    const embedded = await startReacher({ store: 'embedded', dir, env });
    await expectWhole(embedded);
    await embedded.stop();
  });

  test('a restore that fails says why, and leaves the database empty', async () => {
    const env = { ...(await postgresSettings()), REACHER_MASTER_KEY: key };
    const whole = readFileSync(file);
    const text = gunzipSync(whole).toString();
    const broken = [
      [whole.subarray(0, -40), 'not a whole Reacher backup'],
      [gzipSync(text.replace(/\["end",.*\n$/, '')), 'cut short'],
      [gzipSync(text.replace('"version":1', '"version":2')), 'newer release'],
      [gzipSync(text.slice(0, 20)), 'no header'],
      ['plain text', 'not a whole Reacher backup'],
    ];
    const path = join(scratchDir(), 'broken.gz');
    for (const [bytes, message] of broken) {
      writeFileSync(path, bytes);
      expect(await restore(path, env)).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
    }
    expect((await restore(`${path}.missing`, env)).stderr).toContain('ENOENT');
    expect((await restore(file, { ...env, REACHER_MASTER_KEY: newKey() })).stderr).toContain(
      'master key is not the one',
    );
    expect(await launch(['restore', file], { dir: scratchDir(), env }).exited).toMatchObject({ code: 0 });
  });

  test('the master key rotates while a replica serves, and then only the new one opens the store', async () => {
    const old = await restored();
    await expect(old.api('POST', '/key/rotate')).rejects.toThrow('already uses the key');
    const env = { ...old.env, REACHER_MASTER_KEY: newKey() };
    const between = await startReacher({ env: { ...env, REACHER_PREVIOUS_MASTER_KEY: key } });
    expect(await between.cli('key rotate')).toMatchObject({ code: 0 });
    await expectWhole(old);
    await Promise.all([old.stop(), between.stop()]);

    await expect(startReacher({ env: old.env })).rejects.toThrow('master key is not the one');
    const after = await startReacher({ env });
    await expectWhole(after);
    await after.stop();
  });
});
