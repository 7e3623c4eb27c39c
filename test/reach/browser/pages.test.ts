import { readdirSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { MARKER, readAll } from '../../calls/shape/support.ts';
import { hasChromium } from '../../support/chromium.ts';
import { startReacher } from '../../support/reacher.ts';
import { browsersOf, browsingMember, quote, refOf, startSite } from './fixtures.ts';

const FORM = `<title>Order</title><h1>Order form</h1>
    <form method=post action=/sent><label>Name <input id=name name=name placeholder="What's &quot;yours&quot;?"></label>
    <select id=size name=size><option>S<option value=l>Large</select><input type=checkbox id=gift name=gift>
    <button>Send</button></form>`;
const PAGES = {
  '/form': FORM,
  '/': `${FORM}
    <button id=ask onclick="document.title = prompt('Who?')">Ask</button><iframe id=inner src=/inner></iframe>
    <a id=popup href=/inner target=_blank>Popup</a>
    <a id=download href=/download>Download</a><a id=file href="file:///etc/hostname">File</a>
    <div style="height: 3000px"></div><script>console.error('logged'); throw new Error('thrown')</script>`,
  '/inner': '<p>Inside the frame</p>',
  '/log': `<pre>${Array.from({ length: 5_000 }, (_, i) => (i === 3_000 ? 'FAIL here' : `step ${i} ok`)).join('\n')}</pre>`,
  '/sent': ({ body }) => `<title>Sent</title><p>Got ${body}</p>`,
  '/download': (_, response) =>
    void response.setHeader('content-disposition', 'attachment; filename=loot.txt').end('a'),
  '/set': '<script>document.cookie = "who=ada"; localStorage.who = "ada"</script>',
};

describe.skipIf(!hasChromium)('on a page', () => {
  let reacher, site, ada;
  const printed = async (command) => {
    const result = await ada.browse(command);
    expect(result).toMatchObject({ success: true, exitCode: 0 });
    return result.stdout.split('\n').at(-1);
  };

  beforeAll(async () => {
    [reacher, site] = await Promise.all([startReacher(), startSite(PAGES)]);
    await reacher.rule('allow', { everyone: true, site: site.origin });
    ada = await browsingMember(reacher, 'ada@example.com');
  });
  afterAll(() => Promise.all([reacher.stop(), site.stop()]));

  test('find gives one line of a long page, and what it left out can be searched without the browser', async () => {
    const found = await ada.call('browser', { command: `open ${site.origin}/log\nget text pre`, find: 'fail' });
    expect(found).toMatchObject({ success: true, matches: 1, stdout: expect.stringMatching(/^\d+:FAIL here$/) });
    expect((await ada.call('browser', { cursor: found.kept, tail: 1 })).stdout.trim()).toBe('step 4999 ok');
  });

  test('a form is filled by its refs and sent', async () => {
    const command = `open ${site.origin}/form\nsnapshot -i`;
    const page = await ada.browse(command);
    expect(page).toEqual({
      success: true,
      command,
      stdout: expect.stringMatching(/- textbox "Name ?" \[ref=e\d+\]/),
      stderr: '',
      exitCode: 0,
      url: `${site.origin}/form`,
    });
    const sent = await ada.browse(
      `fill ${refOf(page, 'Name ?')} "O'Brien"\nselect #size Large\ncheck #gift\nclick ${refOf(page, 'Send')}`,
    );
    expect(sent).toMatchObject({ success: true, url: `${site.origin}/sent` });
    expect(await printed('get text p')).toBe('Got name=O%27Brien&size=l&gift=on');
  });

  test('a ref from before a navigation is an error, and stops the commands after it', async () => {
    const old = refOf(await ada.browse(`open ${site.origin}\nsnapshot -i`), 'Send');
    const result = await ada.browse(`reload\nclick ${old}\nopen ${site.origin}/never`);
    expect(result).toMatchObject({ success: false, code: 'command_failed', exitCode: 1, url: `${site.origin}/` });
    expect(result.stderr).toMatch(/^Command 2: .*ref/);
  });

  test.each(['--version', '--clear', '--cdp 1', '"q" $(id) \\ é😀'])('%s is typed as it is', async (text) => {
    expect(await printed(`fill #name '${text}'\ntype #name '${text}'\nget value #name`)).toBe(text + text);
  });

  test.each([
    ['get title', 'Order'],
    ['get attr #name name', 'name'],
    ['get count option', '2'],
    ['get html h1', 'Order form'],
    ['get box h1', expect.stringContaining('"width":')],
    ['get styles h1', expect.stringContaining('"font-weight":"700"')],
    ['check #gift\nuncheck #gift\nis checked #gift', 'false'],
    ['find text "Order form" text', 'Order form'],
    [`find placeholder ${quote(`What's "yours"?`)} fill Ada\nget value #name`, 'Ada'],
    ['find nth 1 option text', 'Large'],
    ['find label Name fill "ab"\nfocus #name\npress End\nkeyboard type c\npress Backspace\nget value #name', 'ab'],
    ['hover h1\nmouse move 5 5\nmouse down\nmouse up\ndblclick h1\ndrag h1 #gift\nwait 1\nwait --text Order', 'Done'],
    ['scroll down 400\nwait --fn "scrollY === 400"\nscrollintoview h1\neval scrollY < 400', 'true'],
    ['set viewport 900 700\neval ({ width: innerWidth })', '{"width":900}'],
    ['console', '[error] logged'],
  ])('%j', async (command, expected) => expect(await printed(command)).toEqual(expected));

  test('it reads as Markdown, and its errors can be seen', async () => {
    expect((await ada.browse('read')).stdout).toContain('# Order form');
    expect((await ada.browse('errors')).stdout).toContain('Error: thrown');
  });

  test('a frame is entered and left', async () => {
    expect(await printed('frame #inner\nget text p')).toBe('Inside the frame');
    expect(await printed('frame main\nget text h1')).toBe('Order form');
  });

  test('a dialog is reported and answered', async () => {
    expect(await ada.browse('click #ask\nget url')).toMatchObject({
      success: true,
      stderr: expect.stringMatching(/Who/),
    });
    expect(await printed('dialog accept Ada\nwait --fn "document.title === \'Ada\'"\nget title')).toBe('Ada');
  });

  test('tabs are opened, listed, switched and closed', async () => {
    const { stdout } = await ada.browse(`tab new --label second ${site.origin}/other\ntab`);
    expect(stdout).toContain(`* t2 (second) Empty - ${site.origin}/other`);
    expect(await printed('tab t1\ntab close second\nget url')).toBe(`${site.origin}/`);
  });

  test('a link that opens a tab is followed there', async () => {
    expect(await printed('click #popup')).toBe('Done');
    await expect.poll(() => ada.browse('tab')).toMatchObject({ url: `${site.origin}/inner` });
    expect(await printed('get text p')).toBe('Inside the frame');
    expect(await ada.browse('tab close')).toMatchObject({ url: `${site.origin}/` });
  });

  test('no argument is run as a script, which would get round the rule on site logins', async () => {
    const unescaped = ['"', "'", '`'].map((mark) => `${mark}+(document.title=1)+${mark}`).join('');
    const halfEscaped = String.raw`a\'b\"c`;
    for (const command of [
      ...['click', 'get count', 'get styles', 'is visible', 'frame', 'scroll down 1 -s', 'snapshot -s', 'get attr h1'],
      ...['select #size', 'fill #name', 'find role button click --name', 'find nth 0'],
      ...['text', 'label', 'placeholder', 'alt', 'title', 'testid', 'role', 'first'].map((by) => `find ${by}`),
      ...['wait --timeout 50', 'wait --timeout 50 --text', 'wait --timeout 50 --url'],
    ]) {
      for (const text of [unescaped, halfEscaped]) {
        const { code, error } = await ada.browse(`${command} ${quote(text)}`);
        expect(`${code} ${error}`, command).not.toMatch(/invalid_input|Unexpected|Invalid or|missing \)/);
      }
      expect(await printed('get title'), command).not.toBe('1');
    }
  });

  test('a screenshot comes back as an image', async () => {
    const { content } = await reacher.callRaw(ada.token, 'browser', { command: 'screenshot --full' });
    expect(content[1]).toMatchObject({ type: 'image', mimeType: 'image/png' });
    const png = Buffer.from(content[1].data, 'base64');
    expect([png.toString('latin1', 1, 4), png.readUInt32BE(20) > 3000]).toEqual(['PNG', true]);
  });

  test("a link reads none of the server's files, and leaves none behind", async () => {
    expect(await printed('click #file\nclick #download\nget url')).toBe(`${site.origin}/`);
    expect(site.requests.map(({ url }) => url)).toContain('/download');
    await ada.browse('screenshot ../loot');
    const files = readdirSync(browsersOf(reacher)[0].dir, { recursive: true });
    expect(files.filter((name) => /loot|crdownload|screenshot\.png/.test(name))).toEqual([]);
  });

  test('a long output is read on by its cursor, and the command is not run again', async () => {
    const command = 'eval window.runs = (window.runs ?? 0) + 1; [...Array(900).keys()].join()';
    const [first, ...rest] = await readAll((cursor) => ada.call('browser', { command, max_chars: 1_500, cursor }));
    const [head, tail] = first.stdout.split(MARKER);
    expect([head, ...rest.map(({ stdout }) => stdout), tail].join('')).toBe([...Array(900).keys()].join());
    expect([rest.length > 0, await printed('eval runs')]).toEqual([true, '1']);
  });

  test('calls to one session run in order', async () => {
    await ada.browse('eval window.log = []');
    const call = (n) => ada.browse(`eval log.push(${n})\nwait 30\neval log.push(${n})`);
    await Promise.all([1, 2, 3].map(call));
    expect(await printed('eval log.join("")')).toMatch(/^(\d)\1(\d)\2(\d)\3$/);
  });

  test('no other member or session sees a cookie or storage', async () => {
    const look = `open ${site.origin}/other\neval document.cookie + "|" + localStorage.length`;
    expect(await printed(`open ${site.origin}/set\n${look}`)).toBe('who=ada|1');
    const bob = await browsingMember(reacher, 'bob@example.com');
    expect((await bob.browse(`${look}\nclose`)).stdout).toMatch(/\n\|0\nClosed$/);
    expect((await ada.browse(`${look}\nclose`, 'Other Chat')).stdout).toMatch(/\n\|0\nClosed$/);
  });
});
