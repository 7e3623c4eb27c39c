import { buffer } from 'node:stream/consumers';
import type { FileChange } from '../../../core/action.js';
import { ReacherError } from '../../../core/errors.js';
import type { SentFile } from '../../../core/ports/files.js';
import type { FilePlan } from '../../../core/ports/ssh.js';
import { diffOf, diffOfEdits } from './diff.js';
import { applyEdits, inStyleOf } from './edit.js';
import { fileFailure } from './failures.js';
import { asShown, maskedDiff } from './masked-diff.js';
import { nameOf, type RemoteFile } from './script-dialogue.js';
import { COPIES_HELD, type Expected, MAX_EDITABLE_BYTES } from './scripts.js';
import { revisionOf, type Supplies } from './supplies.js';
import { decode, mask } from './text.js';
import { download, sha256Of, type Upload } from './transfer.js';

/** A write that is worked out, and not yet made. */
export interface Prepared {
  upload: Upload;
  expected: Expected;
  change: FileChange;
  /** Whether the diff has marks for secrets. */
  hides?: boolean;
}

/** A file as it is now. One that is missing has no hash, and one that is too large to hold no bytes. */
export interface Current {
  realPath: string;
  sha256?: string;
  bytes?: Buffer;
}

export function readCurrent(remote: RemoteFile): Promise<Current> {
  return download(remote, 'sum', async ({ state, realPath, sum, collect }) => {
    if (state === 'missing') return { realPath };
    if (state === 'large') return { realPath, sha256: await sum() };
    const bytes = await collect();
    return { realPath, sha256: sha256Of(bytes), bytes };
  });
}

/** Works a write out against the file as it is, and holds it to that revision. */
export async function prepare(
  supplies: Supplies,
  remote: RemoteFile,
  plan: FilePlan & { sent?: SentFile },
  { realPath, sha256, bytes }: Current,
): Promise<Prepared> {
  const { call, path } = remote;
  if (realPath.includes('\ufffd')) throw fileFailure('odd_name', nameOf(remote));
  const revision = sha256 && revisionOf(supplies, remote, realPath, sha256);
  if (plan.revision && plan.revision !== revision) throw fileFailure('changed', nameOf(remote));
  const scrub = (text: string): string => supplies.hidePrivateKeys(call.scrubQuietly(text));
  const before = bytes && decode(bytes);

  async function newBytes({ edit, content = '', sent } = plan): Promise<Buffer | undefined> {
    if (sent) {
      if (sent.size > MAX_EDITABLE_BYTES) return undefined;
      await call.memory.reserve(sent.size * COPIES_HELD);
      return buffer(supplies.files.open(call, sent.file));
    }
    if (!edit) return inStyleOf(before, content);
    if (before) return applyEdits(before, edit, scrub);
    if (!sha256) throw new ReacherError('not_found', `There is no file ${nameOf(remote)}`, { hint: 'Pass content.' });
    throw new ReacherError('too_large', `${nameOf(remote)} is larger than the 2 MB that can be edited`, {
      hint: 'Nothing was changed. Use a command, such as sed.',
    });
  }

  const written = await newBytes();
  const after = written && decode(written);
  const upload = written ? uploadOf(written) : unread(supplies, remote, plan).upload;
  const expected = { realPathSha256: sha256Of(Buffer.from(realPath)), sha256 };
  const change = { against: revision ?? 'nothing', realPath };
  const isText = after && !(plan.sent && after.isBinary);
  if (!isText) return { upload, expected, change: { ...change, replacesAll: Boolean(sha256) } };
  // What the member typed is always shown, so it counts as all new where the old content cannot be compared.
  const isComparable = before && (plan.edit || !before.isBinary);
  const old = isComparable ? before.text : sha256 && '';
  const shownOld = mask(old ?? '', scrub);
  const given = plan.edit?.map((edit) => edit.new) ?? [plan.content ?? ''];
  const typed = given.flatMap((text) => mask(text, scrub).hidden);
  const shownNew = asShown(mask(after.text, scrub), { old: shownOld.hidden, typed }, call.scrubQuietly);
  const diff = maskedDiff(path, old === undefined ? undefined : shownOld, shownNew);
  return {
    upload,
    expected,
    change: { ...change, diff, replacesAll: Boolean(sha256) && !isComparable },
    hides: shownOld.text !== (old ?? '') || shownNew.text !== after.text,
  };
}

/** A write whose file is not read, shown as it was given. Of an edit, only `change` is of use. */
export function unread(
  { files }: Supplies,
  { call, path }: RemoteFile,
  plan: FilePlan & { sent?: SentFile },
): Prepared {
  const { sent, edit, content = '' } = plan;
  if (sent) return { upload: { ...sent, bytes: files.open(call, sent.file) }, expected: 'anything', change: {} };
  const diff = edit ? diffOfEdits(edit) : diffOf(path, '', content);
  return { upload: uploadOf(Buffer.from(content)), expected: 'anything', change: { diff: call.scrubQuietly(diff) } };
}

function uploadOf(bytes: Buffer): Upload {
  return { size: bytes.length, sha256: sha256Of(bytes), bytes: [bytes] };
}
