import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { hasChromium } from '../../support/chromium.ts';
import { hasPostgres, startReacher } from '../../support/reacher.ts';
import { browsersOf, browsingMember, daemonOf, leftOf, processes, startSite } from './fixtures.ts';

describe.skipIf(!hasChromium || !hasPostgres)('with two replicas', () => {
  let holder, other, site, ada;
  const viaOther = (command, session) => other.call(ada.token, 'browser', { command, session });

  beforeAll(async () => {
    site = await startSite({ '/': '<input id=name>', '/hang': () => undefined });
    holder = await startReacher({ env: { BROWSER_MAX_PER_MEMBER: '1' }, ownProcess: true });
    other = await startReacher({ env: holder.env, ownProcess: true });
    await holder.rule('allow', { everyone: true, site: site.origin });
    ada = await browsingMember(holder, 'ada@example.com');
    await ada.browse(`open ${site.origin}`);
  });
  afterAll(() => Promise.all([holder.stop(), other.stop(), site.stop()]));

  test('a call that lands on the other one runs in the same page', async () => {
    expect(await viaOther('fill #name Ada')).toMatchObject({ success: true, url: `${site.origin}/` });
    expect((await other.api('GET', '/audit?limit=1'))[0]).toMatchObject({ action: 'browser', target: site.origin });
    expect((await ada.browse('get value #name')).stdout).toBe('Ada');
    const { content } = await other.callRaw(ada.token, 'browser', { command: 'screenshot' });
    expect(Buffer.from(content[1].data, 'base64').toString('latin1', 1, 4)).toBe('PNG');
    expect(browsersOf(other)).toEqual([]);
  });

  test('the call and its reply cross the store sealed, and are deleted', async () => {
    await holder.sql(`create table seen (bytes bytea);
      create function keep() returns trigger language plpgsql as
        'begin insert into seen values (old.request), (old.reply); return old; end';
      create trigger keep before delete on browser_letters for each row execute function keep()`);
    expect((await viaOther('fill #name Lovelace\nget value #name')).stdout).toBe('Done\nLovelace');
    const seen = await holder.sql('select bytes from seen');
    expect(seen.map(({ bytes }) => bytes.includes('Lovelace'))).toEqual([false, false]);
    expect(await holder.sql('select id from browser_letters')).toEqual([]);
  });

  test("a member's cap holds across them", async () => {
    expect(await viaOther(`open ${site.origin}`, 'second')).toMatchObject({ code: 'busy' });
  });

  test('a holder killed in mid-command leaves no process, and its callers are told', async () => {
    const [found] = browsersOf(holder);
    const browser = { ...found, daemon: daemonOf(found) };
    const underWay = viaOther(`open ${site.origin}/hang`);
    await expect.poll(() => site.requests.map(({ url }) => url)).toContain('/hang');
    await holder.kill('SIGKILL');
    const next = viaOther('snapshot');
    expect(await underWay).toMatchObject({ code: 'page_gone', error: expect.stringContaining('outcome is unknown') });
    expect(await next).toMatchObject({ code: 'page_gone', error: expect.stringContaining('held it stopped') });
    await expect.poll(() => leftOf(browser), { interval: 300 }).toEqual([]);
    expect(processes().filter(({ args }) => args.includes(holder.dir))).toEqual([]);

    expect(await viaOther(`open ${site.origin}`)).toMatchObject({ success: true });
    expect(browsersOf(other)).toHaveLength(1);
  });
});
