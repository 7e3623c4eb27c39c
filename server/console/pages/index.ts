import { Hono } from 'hono';
import { adminOnly, type MemberEnv, signedIn } from '../context.js';
import { accessPages } from './access.js';
import { approvalsPages } from './approvals.js';
import { auditPages } from './audit/list.js';
import { auditRowPages } from './audit/row.js';
import { transcriptPages } from './audit/transcript.js';
import { clientsPages } from './clients.js';
import { connectionsPages } from './connections/pages.js';
import { credentialPages } from './credentials/credential.js';
import { credentialsPages } from './credentials/list.js';
import { filesPages } from './files.js';
import { homePages } from './home.js';
import { hostPages } from './hosts/host.js';
import { hostsPages } from './hosts/list.js';
import { jobsPages } from './jobs.js';
import { membersPages } from './members/list.js';
import { memberPages } from './members/member.js';
import { noteEditPages } from './notes/edit.js';
import { noteListPages } from './notes/list.js';
import { notePages } from './notes/note.js';
import { pausePages } from './pause.js';
import { ruleEditPages } from './rules/edit.js';
import { rulesPages } from './rules/list.js';

/** Everything behind a session. */
export const pages = new Hono<MemberEnv>()
  .use(signedIn)
  .route('/', homePages)
  .route('/access', accessPages)
  .route('/clients', clientsPages)
  .route('/approvals', approvalsPages)
  .route('/audit', auditPages)
  .route('/audit', auditRowPages)
  .route('/audit', transcriptPages)
  .route('/', credentialsPages)
  .route('/', credentialPages)
  .route('/notes', noteListPages)
  .route('/notes', noteEditPages)
  .route('/notes', notePages)
  .route('/files', filesPages)
  .route('/jobs', jobsPages)
  .route('/', pausePages)
  .on('ALL', ['/members/*', '/connections/*', '/hosts/*', '/rules/*'], adminOnly)
  .route('/members', membersPages)
  .route('/members', memberPages)
  .route('/connections', connectionsPages)
  .route('/hosts', hostsPages)
  .route('/hosts', hostPages)
  .route('/rules', rulesPages)
  .route('/rules', ruleEditPages);
