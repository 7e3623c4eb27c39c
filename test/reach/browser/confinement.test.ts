import { once } from 'node:events';
import { request } from 'node:http';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { hasChromium, launchChromium } from '../../support/chromium.ts';
import { certificate, freePort } from '../../support/loopback.ts';
import { startReacher } from '../../support/reacher.ts';
import { createVisitor } from '../../support/visitor.ts';
import {
  browsersOf,
  browsingMember,
  daemonOf,
  listeningPortsOf,
  processes,
  refOf,
  startSite,
  startTrap,
} from './fixtures.ts';

/** Tries every channel to `to`, and shows "tried" once each has ended. */
const everyChannel = (to) => `<link rel=stylesheet href=//${to}/style><link rel=prefetch href=//${to}/prefetch>
  <link rel=preconnect href=//${to}><script src=//${to}/script></script><img src=//${to}/image>
  <iframe src=//${to}/frame></iframe><video src=//${to}/video></video><object data=//${to}/object></object>
  <style>@font-face { font-family: a; src: url(//${to}/font) } p { font-family: a }</style><p>text</p>
  <form method=post action=//${to}/form target=sink></form><iframe name=sink></iframe>
  <script type=module>
    const ended = (it) => new Promise((done) => { it.onerror = it.onmessage = it.onloadend = done; });
    const request = new XMLHttpRequest(); request.open('GET', '//${to}/xhr'); request.send();
    document.forms[0].submit(); navigator.sendBeacon('//${to}/beacon');
    const peer = new RTCPeerConnection({ iceServers: [
      { urls: ['stun:${to}', 'turn:${to}', 'turn:${to}?transport=tcp'], username: 'a', credential: 'b' }] });
    peer.createDataChannel('a'); await peer.setLocalDescription();
    const events = new EventSource('//${to}/events');
    await Promise.allSettled([
      fetch('//${to}/fetch'), fetch('https://${to}/tls'), fetch('/redirect?http://${to}/redirected'), import('//${to}/module'),
      ended(new WebSocket('ws://${to}/socket')), ended(new WebSocket('wss://${to}/socket')), ended(events),
      ended(new Worker('/worker?${to}')), ended(new SharedWorker('/worker?${to}').port),
      navigator.serviceWorker.register('/worker?${to}').then(() => navigator.serviceWorker.ready),
      (async () => new WebTransport('https://${to}/quic').ready)(),
      new Promise((done) => setTimeout(done, 1500)),
    ]);
    events.close(); document.body.append('tried');
  </script>`;

const query = ({ url }) => url.slice(url.indexOf('?') + 1);
const PAGES = {
  '/channels': (request) => everyChannel(query(request)),
  '/link': (request) => `<a href="${query(request)}">go</a>`,
  '/framed': (request) => `<iframe src="${query(request)}"></iframe>`,
  '/around': (request) =>
    `<input><div id=box style="width: 200px"><iframe width=200 src="${query(request)}"></iframe></div>`,
  '/sandboxed': (request) => `<iframe sandbox=allow-forms src="${query(request)}"></iframe>`,
  '/order': '<form method=post action=/ordered><button>Order</button></form>',
  '/opener': `<button id=blank onclick="window.open('').document.write('<p>Private</p>')">Blank</button>`,
  '/redirect': (request, response) => void response.writeHead(302, { location: query(request) }).end(),
  '/worker': (request, response) =>
    void response.setHeader('content-type', 'text/javascript').end(`
      const tried = fetch('http://${query(request)}/from-worker').catch(() => {});
      oninstall = (event) => event.waitUntil(tried);
      onconnect = ({ ports }) => tried.then(() => ports[0].postMessage(1));
      tried.then(() => self.postMessage?.(1));`),
};

describe.skipIf(!hasChromium)('the allowlist', () => {
  let reacher, site, other, trap, ada;
  const allow = (origin) => reacher.rule('allow', { everyone: true, site: origin });

  beforeAll(async () => {
    [reacher, site, other, trap] = await Promise.all([startReacher(), startSite(PAGES), startSite(PAGES), startTrap()]);
    await allow(site.origin);
    ada = await browsingMember(reacher, 'ada@example.com');
  });
  afterAll(() => Promise.all([reacher.stop(), site.stop(), other.stop(), trap.stop()]));

  const tryChannels = (to) => ada.browse(`open ${site.origin}/channels?${to}\nwait --text tried`);

  test.each([
    ['site', 'localhost'],
    ['port', '127.0.0.1'],
  ])('a forbidden %s gets nothing over any channel, and is named', async (_, host) => {
    const result = await tryChannels(`${host}:${trap.port}`);
    expect(result.success).toBe(true);
    expect(result.refused_origins).toEqual(
      expect.arrayContaining([`http://${host}:${trap.port}`, `https://${host}:${trap.port}`]),
    );
    expect(result.refused_origins.filter((origin) => !origin.endsWith(`:${trap.port}`))).toEqual([]);
    expect(trap.hits()).toEqual([]);
  });

  test('in a browser that is not confined, the same page reaches a trap by TCP, WebRTC and WebTransport', async () => {
    const [browser, control] = await Promise.all([
      launchChromium(['--allow-loopback-in-peer-connection']),
      startTrap(),
    ]);
    onTestFinished(() => Promise.all([browser.close(), control.stop()]));
    // With this permission WebRTC announces no mDNS name, which would leave the machine.
    const page = await browser.newPage({ permissions: ['microphone', 'camera'] });
    await page.goto(`${site.origin}/channels?127.0.0.1:${control.port}`);
    await expect.poll(control.hits).toEqual(['quic', 'stun', 'tcp']);
  });

  test('the same page does reach a site that is allowed, until its rule is removed', async () => {
    const rule = await allow(other.origin);
    await tryChannels(`127.0.0.1:${other.port}`);
    const channels = 'style script image frame video object font form xhr beacon events fetch redirected module socket';
    await expect
      .poll(() => other.requests.map(({ url }) => url.slice(1)))
      .toEqual(expect.arrayContaining([...channels.split(' '), 'from-worker']));

    await ada.browse(`open ${other.origin}`);
    await reacher.api('DELETE', `/rules/${rule.id}`);
    expect(await ada.browse('snapshot')).toMatchObject({ success: false, code: 'denied', stdout: '' });
    expect(await ada.browse('reload')).toMatchObject({ success: false, code: 'denied' });
    expect(other.requests.filter(({ url }) => url === '/')).toHaveLength(1);
  });

  test('a blank tab is judged as the site that opened it', async () => {
    const rule = await allow(other.origin);
    await ada.browse(`open ${other.origin}/opener\nclick #blank`);
    await expect.poll(() => ada.browse('get text p')).toMatchObject({ stdout: 'Private', url: 'about:blank' });
    await reacher.api('DELETE', `/rules/${rule.id}`);
    expect(await ada.browse('get text p')).toMatchObject({ success: false, code: 'denied', stdout: '' });
    expect(await ada.browse('tab close')).toMatchObject({ success: true });
  });

  test('a refused navigation is a failure, however it starts', async () => {
    const forbidden = `http://127.0.0.1:${trap.port}`;
    for (const command of [
      `open ${forbidden}`,
      `open ${site.origin}/redirect?${forbidden}`,
      `open ${site.origin}/link?${forbidden}\nclick a`,
      `open ${site.origin}\neval location = "${forbidden}"`,
      `tab new ${site.origin}/redirect?${forbidden}`,
    ]) {
      expect(await ada.browse(command), command).toMatchObject({
        success: false,
        code: 'denied',
        error: expect.stringContaining(`No rule allows browsing ${forbidden}`),
      });
    }
    expect(trap.hits()).toEqual([]);
  });

  test('Reacher itself is out of reach, even with a rule for it', async () => {
    for (const origin of [reacher.url, reacher.url.replace('127.0.0.1', 'localhost')]) {
      await allow(origin);
      expect(await ada.browse(`open ${origin}/health`)).toMatchObject({ success: false, code: 'address_refused' });
    }
  });

  test.skipIf(process.platform !== 'linux')('neither Chromium nor agent-browser listens on a port', async () => {
    await ada.browse(`open ${site.origin}`);
    const [browser] = browsersOf(reacher);
    const pids = processes().flatMap(({ pid, group }) => (group === browser.pid ? pid : []));
    expect(listeningPortsOf(process.pid)).toContain(site.port);
    expect([...pids, daemonOf(browser)].flatMap(listeningPortsOf)).toEqual([]);
  });

  test("a browser's proxy serves nobody else, and no page even with a rule for it", async () => {
    await ada.browse(`open ${site.origin}`);
    const [, port] = /--proxy-server=\S+:(\d+)/.exec(browsersOf(reacher)[0].args);
    for (const headers of [{}, { 'proxy-authorization': `Basic ${btoa('browser:guess')}` }]) {
      const ask = (method, path) => request({ host: '127.0.0.1', port, method, path, headers, agent: false }).end();
      const [plain] = await once(ask('GET', `${site.origin}/stranger`), 'response');
      const [tunnel] = await once(ask('CONNECT', `127.0.0.1:${site.port}`), 'connect');
      expect([plain.statusCode, tunnel.statusCode]).toEqual([407, 407]);
    }
    expect(site.requests.filter(({ url, headers }) => url === '/stranger' || headers['proxy-authorization'])).toEqual(
      [],
    );
    await allow(`http://127.0.0.1:${port}`);
    expect(await ada.browse(`open http://127.0.0.1:${port}`)).toMatchObject({ code: 'address_refused' });
  });

  test('a site that is down, or has a bad certificate, says so', async () => {
    const [down, secure] = [`http://127.0.0.1:${await freePort()}`, await startSite({}, certificate())];
    await Promise.all([allow(down), allow(secure.origin)]);
    expect(await ada.browse(`open ${down}`)).toMatchObject({ success: false, code: 'connection_refused' });
    expect(await ada.browse(`open ${secure.origin}`)).toMatchObject({
      code: 'tls_failed',
      error: expect.stringContaining('ERR_CERT_AUTHORITY_INVALID'),
    });
    await secure.stop();
  });

  test('an ask rule holds a navigation for approval, and refuses a redirect', async () => {
    await reacher.rule('ask', { everyone: true, site: other.origin });
    other.requests.length = 0;
    expect(await ada.browse(`open ${other.origin}`)).toMatchObject({ code: 'approval_required' });
    expect(await ada.browse(`open ${site.origin}/redirect?${other.origin}`)).toMatchObject({
      code: 'denied',
      hint: `To ask for an approval: open ${other.origin}`,
    });
    expect(other.requests).toEqual([]);
  });

  test('an approved open loads the page for reading, and each click on it takes an approval of its own', async () => {
    const shop = await startSite(PAGES);
    onTestFinished(shop.stop);
    await reacher.rule('ask', { everyone: true, site: shop.origin });
    const visitor = createVisitor(reacher.url);
    await visitor.join(ada.link);
    const seen = () => shop.requests.map(({ url }) => url).filter((url) => url.startsWith('/order'));

    const opening = await ada.browse(`open ${shop.origin}/order`);
    expect([opening.code, seen()]).toEqual(['approval_required', []]);
    await visitor.approve(opening);
    expect(await ada.browse(`open ${shop.origin}/order`)).toMatchObject({ success: true });
    expect(await ada.browse('get text button')).toMatchObject({ success: true, stdout: 'Order' });

    const clicking = await ada.browse('click button');
    expect([clicking.code, seen()]).toEqual(['approval_required', ['/order']]);
    await visitor.approve(clicking);
    expect(await ada.browse('click button')).toMatchObject({ success: true, url: `${shop.origin}/ordered` });
    expect([(await ada.browse('click button')).code, seen()]).toEqual(['approval_required', ['/order', '/ordered']]);

    expect(await ada.browse('reload')).toMatchObject({ code: 'denied', hint: expect.stringMatching(/form again/) });
    const framed = await ada.browse(`open ${site.origin}/framed?${shop.origin}/order\nsnapshot -i`);
    expect(await ada.browse(`click ${refOf(framed, 'Order')}`)).toMatchObject({ code: 'denied' });
    expect(seen()).toEqual(['/order', '/ordered', '/order']);
  });

  test.each(['127.0.0.1', 'localhost'])('no input reaches a frame of %s once its site asks', async (host) => {
    const shop = await startSite(PAGES);
    onTestFinished(shop.stop);
    const [origin, mouse] = [`http://${host}:${shop.port}`, 'mouse move 30 50\nmouse down\nmouse up'];
    await allow(origin);
    expect(await ada.browse(`open ${site.origin}/around?${origin}/order\nsnapshot\ndrag input #box`)).toMatchObject({
      success: true,
    });
    const sandboxed = await ada.browse(`tab new ${site.origin}/sandboxed?${origin}/order\nsnapshot -i`);
    await reacher.rule('ask', { everyone: true, site: origin });

    const refused = { code: 'denied', hint: expect.stringContaining('frame') };
    expect(await ada.browse(`click ${refOf(sandboxed, 'Order')}`)).toMatchObject(refused);
    expect(await ada.browse('tab close')).toMatchObject({ url: expect.stringContaining('/around') });
    for (const command of [mouse, 'click iframe', 'click #box', 'drag input #box', 'type input "\t\n"']) {
      expect(await ada.browse(command), command).toMatchObject(refused);
    }
    expect(await ada.browse('click input\nkeyboard type a')).toMatchObject({ success: true });
    expect(shop.requests.map(({ url }) => url)).not.toContain('/ordered');
  });
});
