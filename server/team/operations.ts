import * as apply from './apply.js';
import * as approvals from './approvals.js';
import * as audit from './audit.js';
import * as auditChain from './audit-chain.js';
import * as connect from './connect.js';
import * as connectionTest from './connection-test.js';
import * as connections from './connections.js';
import * as credentials from './credentials.js';
import * as data from './data.js';
import * as doctor from './doctor.js';
import * as explain from './explain.js';
import * as teamExport from './export.js';
import * as groups from './groups.js';
import * as hostKeys from './host-keys.js';
import * as hosts from './hosts.js';
import * as jobs from './jobs.js';
import * as members from './members.js';
import type { Operation } from './operation.js';
import * as presets from './presets.js';
import * as rules from './rules.js';
import * as signInMethods from './sign-in-methods.js';
import * as siteLogins from './site-logins.js';
import * as sshKeys from './ssh-keys.js';
import * as switches from './switches.js';
import * as tokens from './tokens.js';

const modules = [
  members,
  groups,
  tokens,
  connections,
  connectionTest,
  credentials,
  rules,
  explain,
  data,
  audit,
  hosts,
  hostKeys,
  sshKeys,
  jobs,
  presets,
  connect,
  siteLogins,
  approvals,
  auditChain,
  signInMethods,
  switches,
  apply,
  teamExport,
  doctor,
];

function isOperation(exported: unknown): exported is Operation {
  return typeof exported === 'object' && exported !== null && 'who' in exported;
}

/** Every operation that those modules export. */
export const operations: readonly Operation[] = modules
  .flatMap((module) => Object.values<unknown>(module))
  .filter(isOperation);
