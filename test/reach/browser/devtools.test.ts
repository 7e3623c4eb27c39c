import { expect, test } from 'vitest';
import { connectDevTools } from '../../../server/reach/browser/chromium/devtools.ts';

function line() {
  const end = { sent: [], send: (text) => end.sent.push(JSON.parse(text)), close() {} };
  end.listen = (hear) => {
    end.say = (message) => hear(JSON.stringify(message));
  };
  return end;
}

test('what a tab was asked fails as soon as it closes, for us and for agent-browser', async () => {
  const [chromium, guest] = [line(), line()];
  const connecting = connectDevTools(chromium, new AbortController().signal, () => {});
  chromium.say({ id: chromium.sent[0].id, result: { sessionId: 'browser' } });
  const devTools = await connecting;
  devTools.lend(guest);

  const ours = devTools.send('Page.enable', {}, 'our-popup');
  guest.say({ id: 1, method: 'Page.enable', sessionId: 'its-popup' });
  guest.say({ id: 2, method: 'Page.enable', sessionId: 'its-page' });
  chromium.say({ method: 'Target.detachedFromTarget', params: { sessionId: 'our-popup' }, sessionId: 'browser' });
  chromium.say({ method: 'Target.detachedFromTarget', params: { sessionId: 'its-popup' } });

  await expect(ours).rejects.toMatchObject({ code: 'command_failed' });
  expect(guest.sent.filter(({ id }) => id)).toMatchObject([{ id: 1, error: expect.any(Object) }]);
});
