import * as connect from './apis/connect.js';
import * as connectionTest from './apis/connection-test.js';
import * as connections from './apis/connections.js';
import * as credentials from './apis/credentials.js';
import * as ownCredentials from './apis/own-credentials.js';
import * as presets from './apis/presets.js';
import * as apply from './apply/apply.js';
import * as teamExport from './apply/export.js';
import * as replay from './apply/replay.js';
import * as audit from './audit/audit.js';
import * as auditChain from './audit/chain.js';
import * as data from './data.js';
import * as doctor from './doctor.js';
import * as files from './files.js';
import * as hostKeys from './machines/host-keys.js';
import * as hostTests from './machines/host-tests.js';
import * as hosts from './machines/hosts.js';
import * as hostImport from './machines/import/import.js';
import * as jobs from './machines/jobs.js';
import * as sshAuthority from './machines/ssh-authority.js';
import * as sshKeys from './machines/ssh-keys.js';
import * as noteExport from './notes/export.js';
import * as noteReads from './notes/reads.js';
import * as noteRelease from './notes/release.js';
import * as noteWrites from './notes/writes.js';
import type { Operation } from './operation.js';
import * as groups from './people/groups.js';
import * as members from './people/members.js';
import * as signInMethods from './people/sign-in-methods.js';
import * as tokens from './people/tokens.js';
import * as approvals from './rules/approvals.js';
import * as explain from './rules/explain.js';
import * as pause from './rules/pause.js';
import * as ruleEdit from './rules/rule-edit.js';
import * as rules from './rules/rules.js';
import * as savedSignIns from './saved-sign-ins.js';
import * as siteLogins from './site-logins.js';
import * as switches from './switches.js';

const modules = [
  members,
  groups,
  tokens,
  connections,
  connectionTest,
  credentials,
  ownCredentials,
  rules,
  ruleEdit,
  explain,
  data,
  audit,
  hosts,
  hostKeys,
  hostTests,
  hostImport,
  sshKeys,
  sshAuthority,
  jobs,
  presets,
  connect,
  siteLogins,
  savedSignIns,
  approvals,
  auditChain,
  signInMethods,
  switches,
  pause,
  apply,
  teamExport,
  replay,
  doctor,
  noteReads,
  noteWrites,
  noteRelease,
  noteExport,
  files,
];

function isOperation(exported: unknown): exported is Operation {
  return typeof exported === 'object' && exported !== null && 'who' in exported;
}

/** Every operation that those modules export. */
export const operations: readonly Operation[] = modules
  .flatMap((module) => Object.values<unknown>(module))
  .filter(isOperation);
