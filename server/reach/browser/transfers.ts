import { createReadStream } from 'node:fs';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { ReacherError } from '../../core/errors.js';
import type { BrowserOutcome } from '../../core/ports/browser.js';
import { type FileCall, type Files, MAX_FILE_BYTES } from '../../core/ports/files.js';
import type { DevTools } from './chromium/devtools.js';
import { until } from './waiting.js';

const MAX_DOWNLOADS = 20;
/** On the disk, for one browser: of downloads that wait for a call, and again of uploads. */
const MAX_HELD_BYTES = 2 * MAX_FILE_BYTES;
const MAX_NAME_BYTES = 255;

const begunSchema = z.object({ guid: z.string(), url: z.string(), suggestedFilename: z.string() });
const progressSchema = z.object({
  guid: z.string(),
  state: z.string(),
  receivedBytes: z.number(),
  totalBytes: z.number(),
});

interface Download {
  name: string;
  url: string;
  state: string;
  size: number;
  tooLarge?: boolean;
}

/** Files on their way between a browser's private directory and the member's kept files. */
export interface Transfers {
  /** How many downloads have begun in this browser. */
  begun(): number;
  /** Whether any has yet to be collected. */
  pending(): boolean;
  /** Keeps the downloads that end within `waitMs`, and adds them to the outcome. Throws if one failed. */
  collect(call: FileCall, waitMs: number, outcome: BrowserOutcome): Promise<void>;
  /** Writes kept files where Chromium can read them, until it ends: a form reads a file only when it is sent. */
  unpack(call: FileCall, ids: readonly string[]): Promise<string[]>;
}

export async function startTransfers(devTools: DevTools, dir: string, files: Files): Promise<Transfers> {
  const downloadPath = join(dir, 'downloads');
  const downloads = new Map<string, Download>();
  let [begun, dropped, unpacked] = [0, 0, 0];
  const cancel = (guid: string): void => void devTools.send('Browser.cancelDownload', { guid }).catch(() => undefined);

  devTools.listen(({ method, params }) => {
    if (method === 'Browser.downloadWillBegin') {
      const { guid, url, suggestedFilename: name } = begunSchema.parse(params);
      if (downloads.has(guid)) return;
      begun++;
      if (downloads.size < MAX_DOWNLOADS) downloads.set(guid, { name, url, state: 'inProgress', size: 0 });
      else dropped++;
    }
    if (method !== 'Browser.downloadProgress') return;
    const { guid, state, receivedBytes, totalBytes } = progressSchema.parse(params);
    const download = downloads.get(guid);
    if (download) {
      Object.assign(download, { state, size: Math.max(receivedBytes, totalBytes) });
      const held = [...downloads.values()].reduce((sum, it) => sum + (it.tooLarge ? 0 : it.size), 0);
      download.tooLarge ||= download.size > MAX_FILE_BYTES || held > MAX_HELD_BYTES;
    }
    if (download && !download.tooLarge) return;
    if (state === 'inProgress') cancel(guid);
    else rm(join(downloadPath, guid), { force: true }).catch(() => undefined);
  });
  await mkdir(downloadPath);
  // Each is written under an id of Chromium's, so a page has no say in any path.
  await devTools.send('Browser.setDownloadBehavior', { behavior: 'allowAndName', downloadPath, eventsEnabled: true });

  async function keep(guid: string, download: Download, call: FileCall, outcome: BrowserOutcome): Promise<void> {
    const { name, url, state, tooLarge } = download;
    if (tooLarge)
      throw new ReacherError(
        'too_large',
        `${name} was not downloaded: a file may be at most 200 MB, and 400 MB at a time`,
      );
    if (state !== 'completed')
      throw new ReacherError('connection_lost', `The download of ${name} failed before its end`);
    const source = `Download from ${url.startsWith('data:') ? 'a page' : url}`;
    const saved = await files.save(call, { name, source }, createReadStream(join(downloadPath, guid)));
    outcome.files = [...(outcome.files ?? []), { file: saved.file, name: saved.name, size: saved.size }];
    if (saved.note) outcome.notes.push(`${saved.name}: ${saved.note}`);
  }

  return {
    begun: () => begun,
    pending: () => downloads.size > 0,
    async collect(call, waitMs, outcome) {
      const isRunning = ({ state }: Download): boolean => state === 'inProgress';
      await until(() => call.signal.aborted || ![...downloads.values()].some(isRunning), waitMs);
      if (dropped > 0) outcome.notes.push(`${dropped} more downloads were dropped: a call takes ${MAX_DOWNLOADS}.`);
      dropped = 0;
      const failures: unknown[] = [];
      for (const [guid, download] of downloads) {
        if (isRunning(download) || call.signal.aborted) {
          outcome.notes.push(
            `${download.name} is still downloading. It will be in the files of a later call, such as: wait 1000`,
          );
          continue;
        }
        await keep(guid, download, call, outcome).catch((error: unknown) => failures.push(error));
        if (call.signal.aborted) break;
        downloads.delete(guid);
        await rm(join(downloadPath, guid), { force: true });
      }
      if (failures.length > 0) throw failures[0];
    },
    async unpack(call, ids) {
      const paths = [];
      for (const id of ids) {
        const { name, size } = await files.describe(call, id);
        if (unpacked + size > MAX_HELD_BYTES) {
          throw new ReacherError('too_large', 'One browser uploads at most 400 MB', { hint: 'Use another session.' });
        }
        unpacked += size;
        const fits = Buffer.byteLength(name) <= MAX_NAME_BYTES;
        const path = join(await mkdtemp(join(dir, 'upload-')), fits ? name : name.slice(-60).toWellFormed());
        await writeFile(path, files.open(call, id));
        paths.push(path);
      }
      return paths;
    },
  };
}
