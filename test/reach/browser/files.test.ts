import { createHash, randomBytes } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { hasChromium } from '../../support/chromium.ts';
import { startReacher } from '../../support/reacher.ts';
import { createVisitor } from '../../support/visitor.ts';
import { browsingMember, startSite } from './fixtures.ts';

const REPORT = randomBytes(700_000);
const attachment = (response, name, headers) =>
  response.writeHead(200, { 'content-disposition': `attachment; filename="${name}"`, ...headers });
const PAGES = {
  '/': `<a id=report href=/report>Report</a><a id=tab href=/report target=_blank>In a tab</a>
    <a id=made download=made.csv href="data:text/csv,a,b">Made here</a>
    <form method=post action=/sent enctype=multipart/form-data><input id=file name=file type=file hidden><button id=send>Send</button></form>
    <button id=pick onclick="file.click()">Attach</button><p>Plain</p>
    <button id=both>Both</button><script>both.onclick = () => ['a.txt', 'b.txt'].forEach((download) =>
      Object.assign(document.createElement('a'), { download, href: URL.createObjectURL(new Blob(['x'])) }).click())</script>`,
  '/report': (_, response) => void attachment(response, 'report 1.bin').end(REPORT),
  '/paper': (_, response) => void response.setHeader('content-type', 'application/pdf').end('%PDF-1.4'),
  '/cut': (_, response) =>
    void attachment(response, 'cut.bin', { 'content-length': 9e6 }).write(REPORT, () => response.destroy()),
  '/huge': (_, response) => void attachment(response, 'huge.bin', { 'content-length': 3e8 }).write(REPORT),
};

describe.skipIf(!hasChromium)('files', () => {
  let reacher, site, ada, file;
  const report = { file: expect.stringMatching(/^file_/), name: 'report 1.bin', size: REPORT.length };

  beforeAll(async () => {
    [reacher, site] = await Promise.all([startReacher(), startSite(PAGES)]);
    await reacher.rule('allow', { everyone: true, site: site.origin });
    ada = await browsingMember(reacher, 'ada@example.com');
    [{ file }] = (await ada.browse(`open ${site.origin}\nclick #report`)).files;
  });
  afterAll(() => Promise.all([reacher.stop(), site.stop()]));

  test.each([
    [() => 'click #report', report],
    [() => 'click #tab', report],
    [() => `open ${site.origin}/report`, report],
    [() => 'click #made', { ...report, name: 'made.csv', size: 3 }],
    [() => `open ${site.origin}/paper`, { ...report, name: 'paper.pdf', size: 8 }],
  ])('download %# is kept, once', async (command, expected) => {
    expect(await ada.browse(command())).toMatchObject({ success: true, url: `${site.origin}/`, files: [expected] });
    expect(await ada.browse('get url')).not.toHaveProperty('files');
  });

  test('a script may start several downloads at once', async () => {
    const names = (await ada.browse('click #both')).files?.map(({ name }) => name) ?? [];
    await expect
      .poll(async () => {
        names.push(...((await ada.browse('wait 1')).files ?? []).map(({ name }) => name));
        return names.sort();
      })
      .toEqual(['a.txt', 'b.txt']);
  });

  test.each([
    ['/cut', 'connection_lost'],
    ['/huge', 'too_large'],
  ])('the download of %s fails as %s', async (path, code) => {
    const result = await ada.browse(`open ${site.origin}${path}`);
    expect([result.code, result.files]).toEqual([code, undefined]);
  });

  test.each(['#file', '#pick'])('upload %s sends every byte, under its name', async (selector) => {
    expect(await ada.browse(`open ${site.origin}\nupload ${selector} ${file}\nclick #send`)).toMatchObject({
      success: true,
    });
    const { body } = site.requests.findLast(({ url }) => url === '/sent');
    expect([body.includes('filename="report 1.bin"'), body.includes(REPORT)]).toEqual([true, true]);
  });

  test("an upload takes no path, no other member's file, and no element that wants none", async () => {
    const bob = await browsingMember(reacher, 'bob@example.com');
    expect(await bob.browse(`open ${site.origin}\nupload #file ${file}`)).toMatchObject({ code: 'not_found' });
    expect(await ada.browse('upload #file ./report.bin')).toMatchObject({ code: 'invalid_input' });
    expect((await ada.browse(`open ${site.origin}\nupload p ${file}`)).error).toMatch(/asked for no file/);
    expect((await ada.browse(`upload #file ${file} ${file}`)).error).toMatch(/takes one file/);
  });

  test('an upload is a write, whose approval names the file', async () => {
    await reacher.rule('ask', { everyone: true, site: site.origin });
    const asked = await ada.browse(`upload #file ${file}`);
    const visitor = createVisitor(reacher.url);
    await visitor.join(ada.link);
    const { html } = await visitor.go(asked.approval_url);
    expect(html).toContain('report 1.bin');
    expect(html).toContain(createHash('sha256').update(REPORT).digest('hex').slice(0, 12));
    await visitor.approve(asked);
    expect(await ada.browse(`upload #file ${file}`)).toMatchObject({ success: true });
  });
});
