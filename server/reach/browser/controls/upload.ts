import { z } from 'zod';
import type { DevTools } from '../chromium/devtools.js';
import { notDone } from '../page/failures.js';
import { until } from '../waiting.js';
import { type Control, demand } from './control.js';

const CHOOSER_MS = 2_000;

const chooserSchema = z.object({ mode: z.string(), backendNodeId: z.number().optional() });
type Chooser = z.infer<typeof chooserSchema> & { sessionId?: string };

/** Has each tab and frame that agent-browser takes up tell us of a file chooser, in place of opening it. */
export function interceptChoosers(devTools: DevTools): void {
  devTools.listen(({ id, method, sessionId }) => {
    if (id === undefined || method !== 'Page.enable') return;
    devTools.send('Page.setInterceptFileChooserDialog', { enabled: true }, sessionId).catch(() => undefined);
  });
}

/** Runs an action, and gives the file chooser that the page opened during it, or within `ms` after it. */
export async function withChooser(
  devTools: DevTools,
  action: () => Promise<unknown>,
  ms = 0,
): Promise<Chooser | undefined> {
  let chooser: Chooser | undefined;
  const stop = devTools.listen(({ method, params, sessionId }) => {
    if (method === 'Page.fileChooserOpened') chooser ??= { ...chooserSchema.parse(params), sessionId };
  });
  try {
    await action();
    await until(() => chooser !== undefined, ms);
    return chooser;
  } finally {
    stop();
  }
}

/** Gives files to a file field, or to the chooser that a click on any other element opens. */
export async function giveFiles(
  devTools: DevTools,
  control: Control,
  click: () => Promise<unknown>,
  unpack: () => Promise<string[]>,
): Promise<void> {
  demand(control, 'file', 'other');
  const files = await unpack();
  const admit = (takesMany: unknown): void => {
    if (files.length > 1 && !takesMany) throw notDone('Nothing was uploaded: the field takes one file');
  };
  if (control.kind === 'file') {
    admit(await control.call('function () { return this.multiple; }'));
    await control.send('DOM.setFileInputFiles', { files });
    return;
  }
  const { mode, backendNodeId, sessionId } = (await withChooser(devTools, click, CHOOSER_MS)) ?? {};
  if (!backendNodeId) {
    throw notDone(
      'Nothing was uploaded: the element was clicked, and asked for no file',
      'Try: upload input[type=file] FILE_ID',
    );
  }
  admit(mode === 'selectMultiple');
  await devTools.send('DOM.setFileInputFiles', { files, backendNodeId }, sessionId);
}
