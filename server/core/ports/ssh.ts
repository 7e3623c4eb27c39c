import type { Access } from '../access.js';
import type { SshAction } from '../action.js';
import type { SealedCredential } from '../credential.js';
import type { ReacherError } from '../errors.js';
import type { Host, HostIdentity, HostKey, MachineId } from '../host.js';
import type { Ending, Invocation, Job, Stream } from '../job.js';
import type { Member } from '../member.js';
import type { Driver } from './driver.js';
import type { SavedFile } from './files.js';

export interface SshPlan {
  /** Names and `tag:x`, separated by commas. */
  hostname: string;
  command: string;
  user?: string;
  shell: SshAction['shell'];
  cwd?: string;
  stdin?: string;
  /** A kept file, as stdin. */
  file?: string;
  /** Where that file is on the host, once it has been sent. */
  stdinAt?: string;
  /** Whether stdout becomes a kept file. */
  save?: boolean;
  tty?: boolean;
}

export interface Edit {
  old: string;
  new: string;
}

/** Reading a file, or with `content`, `edit` or `file`, writing it. */
export interface FilePlan extends Pick<SshPlan, 'hostname' | 'user' | 'cwd' | 'file' | 'save'> {
  path: string;
  lines?: { from: number; to: number };
  content?: string;
  edit?: Edit[];
  revision?: string;
}

/** These two are named as a result shows them. */
export interface FileRead {
  revision?: string;
  size?: number;
  encoding?: string;
  lines?: string;
  total_lines?: number;
  content?: string;
  saved?: SavedFile;
  note?: string;
  hint?: string;
}

export interface FileWritten extends Pick<FileRead, 'revision' | 'size' | 'note'> {
  created?: boolean;
  unchanged?: boolean;
  sha256?: string;
  diff?: string;
}

export type FileOutcome = Pick<Invocation, 'hostname' | 'user'> & { path: string } & (FileRead | FileWritten);

/** Reading or stopping a job. The rules judged its command when it started. */
export interface JobPlan {
  job: string;
  stop: boolean;
}

export interface Printed {
  stdout: string;
  stderr: string;
  /** Some bytes were not UTF-8, and are shown as U+FFFD. */
  lossy: boolean;
  /** How many bytes were dropped from the middle. */
  omitted: number;
}

export interface Run extends Invocation, Printed {
  job?: string;
  saved?: SavedFile;
  /** Absent while it runs. */
  ending?: Ending;
  /** Why this new job would not outlive Reacher or its connection, if so. */
  fragile?: string;
  /** Its host was asked for a shell just before, and gave none. */
  wasAsked?: boolean;
  /** Its host cannot be reached for now. */
  away?: boolean;
}

export interface FailedRun extends Invocation {
  error: ReacherError;
}

export interface Runs {
  runs: (Run | FailedRun)[];
  /** Whether the call named a list or a tag, however many hosts that came to. */
  several: boolean;
  warning?: string;
}

export interface SshPort {
  /** Both times are in seconds. What still runs after `wait` becomes a job. */
  run(plan: SshPlan, times: { wait: number; timeout: number }): Promise<Runs>;
  file(plan: FilePlan): Promise<FileOutcome>;
  /** Waits for the end of one of the member's jobs, and takes the output not yet read. */
  follow(job: string, options: { wait: number; stop: boolean }): Promise<Run>;
}

export interface MemberKey {
  /** One line for authorized_keys. */
  publicKey: string;
  fingerprint: string;
  source: 'generated' | 'imported' | 'environment';
}

/** The keys of the team's certificate authority, which are sealed everywhere outside the driver. */
export interface AuthorityKeys {
  generate(): Uint8Array;
  describe(sealed: Uint8Array): Omit<MemberKey, 'source'>;
}

export interface SshDriver extends Driver<SshPlan | JobPlan | FilePlan, SshPort> {
  authority: AuthorityKeys;
  /** The key offered first. A member who has none gets one. */
  keyOf(member: Member): Promise<MemberKey>;
  /** Checks a private key, and gives it in the form to be stored. */
  readKey(text: string, member: Member): Promise<MemberKey & { privateKey: string }>;
  /** The start and the latest output of the member's own job, scrubbed. It takes nothing from their client. */
  watch(job: Job, access: Access): Promise<Record<Stream, string>>;
  /** A registered host or a tailnet device, whatever the rules say. */
  identify(name: string, hosts: readonly Host[]): Promise<MachineId | undefined>;
  /** Every tailnet device, whatever the rules say. */
  devices(hosts: readonly Host[]): Promise<HostIdentity[]>;
  /** Logs in on a new connection and runs nothing. Resolves to the login that it used. */
  probe(name: string, hosts: readonly Host[], member: Member, login?: string): Promise<string>;
}

export interface PinStore {
  pinned(machine: MachineId): Promise<HostKey | undefined>;
  /** Pins the key unless there is a pin already, and gives the pin that stands. */
  pinFirst(machine: MachineId, key: HostKey, member: Member): Promise<HostKey>;
  /** Keeps a refused key for an admin to look at. Null forgets it, once the machine has proved its own again. */
  noteOffered(machine: MachineId, key: HostKey | null): Promise<void>;
}

/** Sealed SSH keys: members' own, and the authority's. */
export interface KeyStore {
  /** The newest comes first. */
  authority(): Promise<{ sealed: Uint8Array }[]>;
  stored(memberId: string): Promise<SealedCredential | undefined>;
  /** Stores a key unless the member has one, and gives the one that stands. */
  ensure(key: SealedCredential): Promise<SealedCredential>;
}
