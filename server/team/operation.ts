import type { z } from 'zod';
import type { Environment } from '../core/access.js';
import type { Explain } from '../core/action.js';
import type { AuditEntry } from '../core/audit.js';
import type { SecretsOf } from '../core/call.js';
import type { Finding } from '../core/finding.js';
import type { Actor } from '../core/member.js';
import type { Files } from '../core/ports/files.js';
import type { Reach } from '../core/ports/index.js';
import type { Vault } from '../core/services.js';
import type { Db } from '../store/engine/db.js';
import type { NotebookIn } from '../store/notes/notebook.js';
import type { Keyring } from '../vault/keyring.js';
import type { MasterKey } from '../vault/master-key.js';

export interface Context {
  actor: Actor;
  /** In a change, its transaction. */
  db: Db;
  vault: Vault;
  masterKey: MasterKey;
  keyring: Keyring;
  environment: Environment;
  reach: Reach;
  explain: Explain;
  notebookIn: NotebookIn;
  secretsOf: SecretsOf;
  files: Files;
  /** The doctor's checks of what the settings describe. */
  checkParts(): Promise<Finding[]>;
  publicUrl: string;
  /** The longest life of a company member's token. Undefined without company sign-in. */
  companyDays: number | undefined;
}

/** What the audit log says of an operation. The actor and the operation's name are added to it. */
export type AuditNote = Partial<
  Pick<
    AuditEntry,
    'at' | 'kind' | 'action' | 'callId' | 'member' | 'target' | 'verdict' | 'rule' | 'outcome' | 'detail'
  >
>;

interface Description<Input, Output> {
  /** `noun.verb`: the audit log's action, and the API's operation id. */
  name: string;
  summary: string;
  /** Under /api/v1. An operation without a route is for a signed-in person only. */
  route?: `${'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE'} /${string}`;
  /** Its request's body is the input `bytes`, as a stream, and its other fields are in the query. */
  takesBytes?: true;
  /** An operation open to members limits them to what is theirs. */
  who: 'admin' | 'member';
  input: z.ZodType<Input>;
  output: z.ZodType<Output>;
}

/** Reads, or probes something outside. It runs in no transaction, and calls `record` if it leaves the server. */
export interface Query<Input, Output> extends Description<Input, Output> {
  read(context: Context & { record(note: AuditNote): Promise<void> }, input: Input): Promise<Output>;
}

/** Commits together with its audit row, or not at all. It must not wait on the network: changes take turns. */
export interface Change<Input, Output> extends Description<Input, Output> {
  /** One that runs other operations gives their notes as `steps`, and each gets a row. */
  change(context: Context, input: Input): Promise<AuditNote & { result: Output; steps?: AuditNote[] }>;
}

export type Operation<Input = unknown, Output = unknown> = Query<Input, Output> | Change<Input, Output>;

export function query<Input, Output>(definition: Query<Input, Output>): Query<Input, Output> {
  return definition;
}

export function change<Input, Output>(definition: Change<Input, Output>): Change<Input, Output> {
  return definition;
}
