import type { Action, SshAction } from '../../../core/action.js';
import { notesOf } from '../../../core/audit.js';
import type { Call } from '../../../core/call.js';
import { ReacherError } from '../../../core/errors.js';
import type { Look } from '../../../core/ports/driver.js';
import type { SentFile } from '../../../core/ports/files.js';
import type { FileOutcome, FilePlan, FileRead, FileWritten, SshPlan } from '../../../core/ports/ssh.js';
import { decide } from '../../../policy/decide.js';
import { pathWord } from '../command-line.js';
import { type Current, type Prepared, prepare, readCurrent, unread } from './change.js';
import { type Commands, invocationOf, onlyAction, transcribed } from './commands.js';
import { fileFailure } from './failures.js';
import { readFile } from './read.js';
import { nameOf, type RemoteFile } from './script-dialogue.js';
import { revisionOf, type Supplies } from './supplies.js';
import { countMarks } from './text.js';
import { replaceFile } from './transfer.js';

/** Reads and writes the file at a call's `path`. The rules judge these as `cat PATH` and `tee PATH`. */
export interface Paths {
  resolve(plan: FilePlan, call: Call): Promise<SshAction[]>;
  preview(plan: FilePlan, call: Call, look: Look): Promise<Action[] | undefined>;
  run(plan: FilePlan, call: Call): Promise<FileOutcome>;
}

/** When a write's file is read: before anyone is asked, once the call is approved, or never. */
type Reading = 'before' | 'after' | 'never';

interface Judged {
  cat: SshAction;
  tee?: SshAction;
  sent?: SentFile;
  reading: Reading;
  /** What the rules judge, in its latest form. */
  actions: SshAction[];
  prepared?: Prepared;
}

export function createPaths(supplies: Supplies, commands: Commands): Paths {
  const judged = new WeakMap<Call, Judged>();
  /** A call is judged again after waiting for its approval, and its file is not read again for that. */
  const looked = new WeakMap<Call, Prepared>();
  const remoteFileOf = async ({ path, cwd }: FilePlan, call: Call): Promise<RemoteFile> => ({
    ...(await commands.placeOf(call)),
    path,
    cwd,
  });

  async function resolve(plan: FilePlan, call: Call): Promise<SshAction[]> {
    const cat = onlyAction(await commands.resolve(commandOf('cat', plan), call), 'path');
    judged.set(call, { cat, reading: 'never', actions: [cat] });
    if (!writes(plan)) return [cat];
    const sent = plan.file ? await supplies.files.describe(call, plan.file) : undefined;
    const bare = onlyAction(await commands.resolve(commandOf('tee', plan), call), 'path');
    const tee = { ...bare, writes: true, ...(sent && { files: [sent] }) };
    const reading = readingOf(plan, cat, tee, call);
    const actions = reading === 'after' ? [tee, cat] : [tee];
    judged.set(call, { cat, tee, sent, reading, actions });
    return actions;
  }

  async function preview(plan: FilePlan, call: Call, look: Look): Promise<Action[] | undefined> {
    const state = judged.get(call);
    if (!state?.tee) return undefined;
    const { cat, tee, sent, reading } = state;
    const remote = await remoteFileOf(plan, call);
    if (reading === 'after' && plan.edit && !plan.revision) throw needsRevision(remote);
    if (reading === 'before') {
      const current = (): Promise<Current> => look(cat, () => readCurrent(remote));
      state.prepared = looked.get(call) ?? (await prepare(supplies, remote, { ...plan, sent }, await current()));
      looked.set(call, state.prepared);
    }
    const { change } = state.prepared ?? unread(supplies, remote, { ...plan, sent });
    const against =
      reading === 'after'
        ? { against: plan.revision ?? 'nothing', isAsGiven: true, replacesAll: Boolean(plan.revision && !plan.edit) }
        : {};
    state.actions = [{ ...tee, change: { ...change, ...against } }, ...state.actions.slice(1)];
    return state.actions;
  }

  async function write(plan: FilePlan, remote: RemoteFile, state: Judged): Promise<FileWritten> {
    const { call } = remote;
    const order = { ...plan, sent: state.sent };

    async function readNow(): Promise<Prepared> {
      const current = await readCurrent(remote);
      if (current.sha256 && !plan.revision) throw fileFailure('exists', nameOf(remote));
      return prepare(supplies, remote, order, current);
    }

    const { upload, expected, change, hides } =
      state.prepared ?? (state.reading === 'after' ? await readNow() : unread(supplies, remote, order));
    const { diff, realPath } = change;
    if (state.reading === 'after') notesOf(call).diff = diff;
    const unchanged = typeof expected === 'object' && expected.sha256 === upload.sha256;
    const created = !unchanged && (await replaceFile(remote, upload, expected));
    if (hides) call.redacted += countMarks(diff ?? '');
    return {
      created: created || undefined,
      unchanged: unchanged || undefined,
      size: upload.size,
      sha256: state.sent?.sha256,
      revision: realPath && revisionOf(supplies, remote, realPath, upload.sha256),
      diff: realPath && diff,
      note: realPath || state.sent ? undefined : 'The rules do not let you read this file, so there is no diff.',
    };
  }

  async function run(plan: FilePlan, call: Call): Promise<FileOutcome> {
    const state = judged.get(call);
    if (!state) throw new Error('A file was not judged');
    for (const action of state.actions) call.permit(action);
    const remote = await remoteFileOf(plan, call);
    const command = commandOf(writes(plan) ? 'tee' : 'cat', plan);
    const work = (): Promise<FileRead | FileWritten> =>
      writes(plan) ? write(plan, remote, state) : readFile(supplies, remote, plan);
    const { hostname, user } = invocationOf(remote, command);
    return { hostname, user, path: plan.path, ...(await transcribed(commands, remote, command, work)) };
  }

  return { resolve, preview, run };
}

function writes({ content, edit, file }: FilePlan): boolean {
  return (content ?? edit ?? file) !== undefined;
}

/** A plain path stays as it is, so that a rule which spells it out matches. Any other is quoted. */
function commandOf(program: 'cat' | 'tee', { hostname, user, cwd, path }: FilePlan): SshPlan {
  const isPlain = /^(?:~\/|[a-z_./])[\w./+-]*$/i.test(path);
  const command = `${program} ${isPlain ? path : pathWord(path)}`;
  return { hostname, user, cwd, shell: 'cmd', command, stdin: program === 'tee' ? '' : undefined };
}

/** An edit and a revision tell what a file holds, so they need its read to pass. Other writes can do without. */
function readingOf({ edit, revision, file }: FilePlan, cat: SshAction, tee: SshAction, { access }: Call): Reading {
  const [read, write] = [decide(cat, access.rules), decide(tee, access.rules)];
  if (read.verdict === 'allow') return 'before';
  if (edit || revision) return 'after';
  const asksAnyway = read.verdict === 'ask' && write.verdict === 'ask' && (write.adminApproval || !read.adminApproval);
  return asksAnyway && !file ? 'after' : 'never';
}

function needsRevision(remote: RemoteFile): ReacherError {
  return new ReacherError('invalid_input', `revision: required, since reading ${nameOf(remote)} needs approval too`, {
    hint: 'Nothing was changed. Read the file with path alone, and pass the revision that it returns.',
  });
}
