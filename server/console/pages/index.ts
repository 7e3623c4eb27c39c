import { Hono } from 'hono';
import { adminOnly, type MemberEnv, signedIn } from '../context.js';
import { accessPages } from './access.js';
import { clientsPages } from './clients.js';
import { homePages } from './home.js';
import { memberPages } from './member.js';
import { membersPages } from './members.js';
import { rulesPages } from './rules.js';

/** Everything behind a session. */
export const pages = new Hono<MemberEnv>()
  .use(signedIn)
  .route('/', homePages)
  .route('/access', accessPages)
  .route('/clients', clientsPages)
  .on('ALL', ['/members/*', '/connections/*', '/hosts/*', '/rules/*'], adminOnly)
  .route('/members', membersPages)
  .route('/members', memberPages)
  .route('/rules', rulesPages);
