import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { hasChromium } from '../../support/chromium.ts';
import { startReacher } from '../../support/reacher.ts';
import { browsingMember, refOf, startSite } from './fixtures.ts';

const CONTROLS = `<title>Controls</title><label id=label>Name <input id=text value=old></label>
  <input id=readonly readonly value=kept aria-label=Fixed><fieldset disabled><input id=disabled value=kept></fieldset>
  <input id=hidden hidden value=kept><input id=short maxlength=3 value=abc><input id=number type=number value=1>
  <input id=frozen value=kept oninput="this.value = 'kept'"><input id=upper oninput="this.value = this.value.toUpperCase()">
  <textarea id=area>old</textarea><div id=editor contenteditable><p>old</p></div><p id=plain>Plain</p>
  <input id=date type=date min=2020-01-01 value=2021-01-01><input id=time type=time><input id=moment type=datetime-local>
  <input id=month type=month><input id=week type=week><input id=color type=color><input id=range type=range step=10>
  <select id=list aria-label=Size><option value=s>Small<option value=l>Extra Large<option disabled>Gone</select>
  <select id=many multiple><option>a<option>b<option>c</select>
  <select id=asking onchange="confirm('Sure?')"><option>a<option>b</select>
  <input id=box type=checkbox aria-label=Gift><input id=stuck type=checkbox onclick="return false">
  <label><input id=drawn type=checkbox hidden>Drawn</label><input id=radio type=radio checked>
  <div id=switch role=switch aria-checked=false onclick="setTimeout(() => this.ariaChecked = true, 100)">Switch</div>
  <input id=file type=file aria-label=Attachment><button id=pick onclick="file.click()">Pick</button>
  <button id=off disabled>Off</button><div id=host></div>
  <label id=terms><input id=agree type=checkbox><a href=/terms>I agree to the terms and conditions</a></label>
  <button id=guarded onclick="fetch('/guarded').then((it) => this.textContent = 'Got ' + it.status)">Guarded</button>
  <button id=print onclick=print()>Print</button><input id=mail type=email value=a@b>
  <a id=script href="javascript:void(plain.title = 'ran')" onmouseover=delayFrame()>Script</a>
  <button id=queue onmouseover=delayFrame() onclick="requestAnimationFrame(() => plain.title = 'drawn')">Queue</button>
  <input id=echo onfocus=delayFrame() oninput="requestAnimationFrame(() => plain.title = this.value)">
  <a id=dead href=/nothing onclick="navigation.addEventListener('navigate', (it) => it.preventDefault(), { once: true })">Dead</a>
  <form action=/sent><label>Email <input id=email required></label><button id=send>Send</button></form>
  <p id=card draggable=true>Card</p><p id=bin ondragover="return false" ondrop="this.textContent = 'Full'">Bin</p>
  <script>host.attachShadow({ mode: 'open' }).innerHTML = '<input aria-label=Shadow>';
    // A frame that is slow to draw makes the next one late, and with it the work that waits for that one.
    function delayFrame() {
      const fog = document.body.appendChild(document.createElement('div'));
      fog.innerHTML = '<div style="position: fixed; inset: 0; pointer-events: none; background: red; filter: blur(5px)"></div>'.repeat(6);
      requestAnimationFrame(() => requestAnimationFrame(() => fog.remove()));
    }</script>`;

const PAGES = {
  '/': CONTROLS,
  '/framed': ({ url }) => `<iframe id=frame title=Frame width=1200 height=700 src="${url.split('?')[1]}"></iframe>`,
  '/guarded': (_, response) => void response.writeHead(401, { 'www-authenticate': 'Basic realm=x' }).end(),
  '/weigh': ({ body }) => String(body.length),
  '/asks': `<p id=log></p><form onsubmit="ask(); return false"><input id=field></form>
    <button onclick=ask()>Remove</button><p id=hot onmousemove="this.onmousemove = null; ask()">Hot</p>
    <p id=card draggable=true>Card</p><p id=bin ondragover="return false" ondrop=ask()>Bin</p>
    <script>const ask = () => log.append(confirm('Sure?'))</script>`,
  '/rows': `<p id=log></p><button class=row onclick=log.append(1)>Delete</button><button class=row onclick=log.append(2)>Delete</button>
    <button class=once onclick=log.append(3)>Keep</button><button class=once hidden>Keep</button>
    <input placeholder=Name><input placeholder=Name><a href=/missing>Help</a><a href=/missing>Help</a>`,
  '/texts': `<title>Save</title><script>'Save'</script><p id=log></p><p>Saved at noon</p><b hidden>Save</b>
    <button onclick=log.append(1)><svg width=9 height=9></svg> Save</button>
    <button onclick=log.append(2)>Don't&nbsp;say
      "Ça"</button><label><input id=box type=checkbox> Gift wrap</label>`,
  '/hang': () => undefined,
  '/slow-picture': '<title>Usable</title><h1>Here</h1><img src=/hang>',
  '/slow-form': '<form method=post action=/late><button>Send</button></form>',
  '/late': (_, response) =>
    void setTimeout(() => response.setHeader('content-type', 'text/html').end('<h1>Late</h1>'), 1_500),
  '/small-form': '<form method=post action=/soon><button>Send</button></form>',
  '/soon': (_, response) =>
    void setTimeout(() => response.setHeader('content-type', 'text/html').end('<button>Thanks</button>'), 300),
  '/missing': (_, response) =>
    void response.writeHead(404, { 'content-type': 'text/html' }).end('<h1>No such page</h1>'),
  '/bare': (_, response) => void response.writeHead(500).end(),
  '/nothing': (_, response) => void response.writeHead(204).end(),
  '/circle': (_, response) => void response.writeHead(302, { location: '/circle' }).end(),
  '/cut': (_, response) => void response.destroy(),
  '/opener': `<title>Opener</title><button onclick="window.open('/popup', '', 'popup')">Sign in</button>`,
  '/popup': `<title>Popup</title><button onclick="opener.document.title = 'Signed in'; window.close()">Allow</button>`,
};

describe.skipIf(!hasChromium)('an action takes effect, or fails and says why', () => {
  let reacher, site, elsewhere, ada;
  const lastLine = async (command) => {
    const result = await ada.browse(command);
    expect(result.error).toBeUndefined();
    return result.stdout.split('\n').at(-1);
  };
  const failed = (cause, code = 'command_failed') => ({ success: false, code, error: expect.stringMatching(cause) });

  beforeAll(async () => {
    [reacher, site] = await Promise.all([startReacher({ env: { REACHER_RATE_LIMIT: '10000' } }), startSite(PAGES)]);
    elsewhere = `http://localhost:${site.port}`;
    for (const origin of [site.origin, elsewhere]) await reacher.rule('allow', { everyone: true, site: origin });
    ada = await browsingMember(reacher, 'ada@example.com');
    await ada.browse(`open ${site.origin}`);
  });
  afterAll(() => Promise.all([reacher.stop(), site.stop()]));

  test.each([
    ['fill #readonly x', /read-only/, 'kept'],
    ['type #readonly x', /read-only/, 'kept'],
    ['fill #disabled x', /disabled/, 'kept'],
    ['fill #hidden x', /hidden/, 'kept'],
    ['fill #short abcd', /takes 3 characters/, 'abc'],
    ['type #short d', /takes 3 characters/, 'abc'],
    ['fill #number 1,5', /only a number/, '1'],
    ['fill #frozen x', /did not take/, 'kept'],
    ['fill #text "a\nb"', /one line/, 'old'],
    ['fill #date 03/04/2026', /does not take that value/, '2021-01-01'],
    ['fill #date 2019-01-01', /does not take that value/, '2021-01-01'],
    ['fill #range 55', /does not take that value/, '50'],
    ['select #list Medium', /no such option/, 's'],
    ['select #list Gone', /disabled/, 's'],
    ['select #list s l', /takes one option/, 's'],
    ['select #text a', /a text field/, 'old'],
    ['fill #box yes', /a checkbox/, 'on'],
    ['fill #file a.txt', /a file field/, ''],
  ])('%j fails, and leaves the value', async (command, cause, value) => {
    expect(await ada.browse(command)).toMatchObject(failed(cause));
    expect(await lastLine(`get value ${command.split(' ')[1]}`)).toBe(value);
  });

  test.each([
    ['fill #plain x', /not a form control/],
    ['find first #readonly fill x', /read-only/],
    ['check #plain', /not a form control/],
    ['check #stuck', /did not keep/],
    ['uncheck #radio', /cannot be unchecked/],
    ['click #file', /asks for a file/],
    ['click #pick', /asks for a file/],
    ['click #off', /disabled/],
    ['focus #off', /does not take the focus/],
    ['click #send', /not sent: its field "Email" is required/],
    ['focus #email\npress Enter', /not sent/],
    ['click #plain\nkeyboard type x', /no field has the focus/],
    ['focus #readonly\nkeyboard type x', /read-only/],
    ['drag #card #plain', /did not take the drop/],
    ['click #nothing', /^No element matches #nothing$/],
    ['click text=Send', /not a selector/],
    ['click @e999', /not on this page/],
    ['dialog accept', /^No dialog is open$/],
    ['forward', /no page to go forward to/],
  ])('%j fails', async (command, cause) => expect(await ada.browse(command)).toMatchObject(failed(cause)));

  test.each([
    ['fill #label new\nget value #text', 'new'],
    ['focus #area\ntype #text er\nget value #text', 'newer'],
    ['fill #text ""\nget value #text', ''],
    ['fill #upper abc\nget value #upper', 'ABC'],
    ['fill #number " -1.5"\nget value #number', '-1.5'],
    ['fill #area "a\nb"\nfocus #text\ntype #area c\nget value #area', 'bc'],
    ['fill #editor new\nfocus #text\ntype #editor er\nget text #editor', 'newer'],
    ['fill #date "March 5, 2026"\nget value #date', '2026-03-05'],
    ['fill #time "5:30 pm"\nget value #time', '17:30'],
    ['fill #moment "2026-03-05 9:00"\nget value #moment', '2026-03-05T09:00'],
    ['fill #month 2026-3\nget value #month', '2026-03'],
    ['fill #week 2026-w7\nget value #week', '2026-W07'],
    ['fill #color "#F00"\nget value #color', '#ff0000'],
    ['fill #range 70\nget value #range', '70'],
    ['select #list "extra large"\nget value #list', 'l'],
    ['fill #list Small\nget value #list', 's'],
    ['click option[value=l]\nget value #list', 'l'],
    ['select #many a c\nget count "#many :checked"', '2'],
    ['select #asking b\ndialog accept\nget value #asking', 'b'],
    ['check #drawn\nis checked #drawn', 'true'],
    ['check #switch\nget attr #switch aria-checked', 'true'],
    ['find first #box check\ncheck #box\nis checked #box', 'true'],
    ['click #script\nget attr #plain title', 'ran'],
    ['click #queue\nget attr #plain title', 'drawn'],
    ['fill #echo typed\nget attr #plain title', 'typed'],
    ['mouse move 0 0\nhover #script\nmouse down\nmouse up\nget attr #plain title', 'ran'],
    ['click #dead\nget title', 'Controls'],
    ['check #terms\nis checked #agree', 'true'],
    ['type #mail .c\nget value #mail', 'a@b.c'],
    ['click #guarded\nwait --text "Got 401"\nclick #print\nwait 500\nuncheck #box\nis checked #box', 'false'],
    [
      "eval fetch('/weigh', { method: 'POST', body: new Uint8Array(26e6).fill(255) }).then((it) => it.text())",
      '26000000',
    ],
    ['drag #card #bin\nget text #bin', 'Full'],
    ['fill #text abc\npress ctrl+a\npress KeyZ\nget value #text', 'z'],
  ])('%j', async (command, expected) => expect(await lastLine(command)).toBe(expected));

  test("a date is set by the refs of its parts, and a web component's field by its own", async () => {
    const page = await ada.browse('snapshot -i');
    const [month, shadow] = [refOf(page, 'Month'), refOf(page, 'Shadow')];
    expect(await lastLine(`fill ${month} 2024-02-03\nfill ${month} 11\nget value #date`)).toBe('2024-11-03');
    expect(await lastLine(`fill #host inside\nget value ${shadow}`)).toBe('inside');
  });

  test.each([
    ['the same site', () => site.origin],
    ['another site', () => elsewhere],
  ])('the same holds in a frame of %s', async (_, origin) => {
    const page = await ada.browse(`open ${site.origin}/framed?${origin()}\nsnapshot -i`);
    const [name, fixed, size, gift, file, frame] = ['Name ?', 'Fixed', 'Size', 'Gift', 'Attachment', 'Frame'].map(
      (it) => refOf(page, it),
    );
    expect(await ada.browse(`fill ${fixed} x`)).toMatchObject(failed(/read-only/));
    expect(await ada.browse(`click ${file}`)).toMatchObject(failed(/asks for a file/));
    const set = `fill ${name} a\nkeyboard type b\nselect ${size} l\ncheck ${gift}`;
    const { stdout } = await ada.browse(`${set}\nget value ${name}\nget value ${size}\nis checked ${gift}`);
    expect(stdout.split('\n').slice(-3)).toEqual(['ab', 'l', 'true']);
    expect(await lastLine(`frame ${frame}\nfill #date 2026-01-02\nget value #date`)).toBe('2026-01-02');
    expect(await ada.browse('find label Name fill c')).toMatchObject(failed(/outside frames/));
    expect(await ada.browse('click #send')).toMatchObject(failed(/not sent/));
    expect(await lastLine(`open ${site.origin}\nget text #plain`)).toBe('Plain');
  });

  test.each([
    ['the same site', () => site.origin],
    ['another site', () => elsewhere],
  ])('a form in a frame of %s is waited for', async (_, origin) => {
    const page = await ada.browse(`open ${site.origin}/framed?${origin()}/small-form\nsnapshot -i`);
    expect((await ada.browse(`click ${refOf(page, 'Send')}\nsnapshot -i`)).stdout).toContain('Thanks');
  });

  test.each(['focus #field\npress Enter', 'find text Remove click', 'hover #hot', 'drag #card #bin', 'eval ask()'])(
    '%j ends when it opens a dialog, which is then answered',
    async (command) => {
      expect(await ada.browse(`open ${site.origin}/asks\n${command}`)).toMatchObject({
        success: true,
        stderr: expect.stringMatching(/dialog is open: Sure/),
      });
      expect(await ada.browse('get title')).toMatchObject(failed(/^A dialog is open$/));
      expect(await lastLine('tab\ndialog status')).toContain('Sure?');
      expect(await lastLine('dialog accept\nget text #log')).toBe('true');
    },
  );

  test('a dialog that holds a command up is dismissed, or left behind', async () => {
    const ask = 'focus #field\npress Enter';
    expect(await lastLine(`open ${site.origin}/asks\n${ask}\ndialog dismiss\nget text #log`)).toBe('false');
    expect(await lastLine(`${ask}\nopen ${site.origin}/missing\nget text h1`)).toBe('No such page');
  });

  test('find text takes what a person would, beside an icon too', async () => {
    const clicks = `find text Save click\nfind text "don't say \\"çA\\"" click`;
    expect(await lastLine(`open ${site.origin}/texts\n${clicks}\nget text #log`)).toBe('12');
    expect(await lastLine('find text noon text')).toBe('Saved at noon');
    expect(await lastLine('find text gift check\nis checked #box')).toBe('true');
    expect(await ada.browse('find text noon text --exact')).toMatchObject(failed(/^No element shows that text$/));
  });

  test('nothing is done to the first of several matches, unless it is asked for', async () => {
    await ada.browse(`open ${site.origin}/rows`);
    for (const command of [
      'click .row',
      'find text Delete click',
      'find role button click --name Delete',
      'fill input x',
      'find placeholder Name fill x',
    ]) {
      expect(await ada.browse(command)).toMatchObject(failed(/2 elements on the page match/));
    }
    expect(await lastLine('find last .row click\nclick .once\nfind text Keep click\nget text #log')).toBe('233');
    expect(await lastLine('click a\nget text h1')).toBe('No such page');
  });

  test('a page that is usable has opened, whatever is still loading', async () => {
    for (const command of [`open ${site.origin}/slow-picture`, 'reload']) {
      const result = await ada.browse(`${command}\nget text h1`);
      expect(result).toMatchObject({ success: true, stdout: expect.stringMatching(/^Usable.*\nHere$/) });
      expect(result.stderr).toMatch(/still loading/);
    }
  });

  test('a form that is answered late is waited for', async () => {
    expect(await ada.browse(`open ${site.origin}/slow-form\nclick button`)).toMatchObject({
      success: true,
      url: `${site.origin}/late`,
    });
  });

  test('an error page opens, with its status', async () => {
    expect(await ada.browse(`open ${site.origin}/missing`)).toMatchObject({
      success: true,
      stderr: 'The site answered with HTTP 404.',
    });
  });

  test.each([
    ['/bare', 'http_error', /HTTP 500/],
    ['/nothing', 'command_failed', /no page.*HTTP 204/],
    ['/circle', 'too_many_redirects', /in a circle/],
    ['/cut', 'connection_lost', /ended before a page/],
  ])('open %s fails as %s', async (path, code, cause) => {
    expect(await ada.browse(`open ${site.origin}\nopen ${site.origin}${path}`)).toMatchObject(failed(cause, code));
  });

  test('a popup is followed as a tab, and its opener is returned to', async () => {
    const opened = await ada.browse(`open ${site.origin}/opener\ntab new\ntab t1\nclick button\nget text button`);
    expect(opened).toMatchObject({ url: `${site.origin}/popup`, stderr: expect.stringMatching(/opened a tab/) });
    expect(opened.stdout).toMatch(/\nAllow$/);
    expect(await ada.browse('click button')).toMatchObject({ success: true });
    await expect.poll(() => lastLine('get title')).toBe('Signed in');
  });
});
