import type { HttpBindings } from '@hono/node-server';
import type { Hono } from 'hono';
import { apiRoutes } from '../api/routes.js';
import { createAdminAuthenticator } from '../auth/admin-bearer.js';
import { createSentForms } from '../auth/sent-forms.js';
import { createExplainer } from '../calls/explain.js';
import { createPipeline } from '../calls/pipeline.js';
import { redactField } from '../calls/redact.js';
import { createShaper } from '../calls/shape.js';
import { consoleRoutes } from '../console/routes.js';
import type { Reach } from '../core/ports/index.js';
import { mcpRoutes } from '../mcp/routes.js';
import { companyDaysOf } from '../settings/sign-in.js';
import { startRetention } from '../store/audit/retention.js';
import { startListingUnfinished } from '../store/audit/unfinished.js';
import { startSweeper } from '../store/engine/sweeper.js';
import { createNotebook } from '../store/notes/notebook.js';
import { createTeam } from '../team/team.js';
import { tools } from '../tools/index.js';
import { holdsMark } from '../vault/scrubber.js';
import { setUpApprovals } from './approvals.js';
import { setUpDoctor } from './doctor/running.js';
import { setUpBrowser } from './drivers/browser.js';
import { setUpGithub } from './drivers/github.js';
import { setUpHttp } from './drivers/http.js';
import { setUpNotes } from './drivers/notes.js';
import { setUpSsh } from './drivers/ssh.js';
import { setUpTailnet } from './drivers/tailnet.js';
import { edge, knowingAddress } from './edge.js';
import { setUpMetrics } from './metrics.js';
import { readOwnerKey } from './owner-key.js';
import { setUpSecrets } from './secrets.js';
import type { Services } from './services.js';
import { setUpSignIn } from './sign-in.js';

export interface App {
  routes: Hono<{ Bindings: HttpBindings }>;
  ownerLink: string | undefined;
  close(): Promise<void>;
}

/** Builds each part once, and mounts the routes. */
export async function createApp(services: Services, localToken: string, version: string): Promise<App> {
  const { config, db, vault, masterKey, keyring, audit, access, environment, publicUrl, log, createLimiter } = services;

  const ownerKey = config.SSH_KEY_PATH ? await readOwnerKey(config.SSH_KEY_PATH, services.owner.email) : undefined;
  const secretsOf = setUpSecrets(services, ownerKey);
  const tailnet = setUpTailnet(services);
  const ssh = setUpSsh(services, tailnet.directory, ownerKey, secretsOf);
  const http = setUpHttp(services, secretsOf, ssh.relayOf);
  const notebookIn = createNotebook(db, vault, keyring.data);
  const reach: Reach = {
    http,
    github: setUpGithub(services, http.client),
    notes: setUpNotes(services, http.client, notebookIn(db), secretsOf),
    tailnet: tailnet.driver,
    ssh,
    browser: await setUpBrowser(services, secretsOf),
  };
  const approvals = setUpApprovals(services);
  const days = config.REACHER_AUDIT_RETENTION_DAYS;
  const upkeep = [
    startListingUnfinished(db, log),
    ...(days ? [startRetention({ db, key: keyring.audit, days, log })] : []),
  ];
  const metrics = await setUpMetrics(
    config,
    tools.map(({ name }) => name),
  );
  const sweeper = startSweeper(services.store, log);
  const shaper = createShaper(services);
  const pipeline = createPipeline({
    tools,
    drivers: reach,
    accessAgain: access.again,
    secretsOf,
    holdsMark,
    limiter: createLimiter({ name: 'calls', what: 'calls', points: config.REACHER_RATE_LIMIT, seconds: 60 }),
    budget: services.budget,
    approvals,
    shaper,
    audit,
    meter: metrics.meter,
    log,
    dryRun: config.DRY_RUN,
  });
  const explain = createExplainer(tools, reach, services.budget);
  const companyDays = companyDaysOf(config);
  const team = createTeam({
    db,
    vault,
    masterKey,
    keyring,
    audit,
    hide: redactField,
    environment,
    reach,
    explain,
    notebookIn,
    secretsOf,
    files: services.files,
    checkParts: setUpDoctor(services),
    publicUrl,
    companyDays,
  });
  const { resourceServer, signIn, oauthRoutes, ownerLink } = await setUpSignIn(services);
  const authenticate = createAdminAuthenticator(db, localToken);

  const others = knowingAddress(services)
    .route('/', oauthRoutes)
    .route('/api/v1', apiRoutes({ team, authenticate, publicUrl, version, log }))
    .route(
      '/',
      consoleRoutes({
        team,
        signIn,
        publicUrl,
        formKey: keyring.cookies,
        forms: createSentForms(db, keyring.cookies),
        createLimiter,
        log,
      }),
    );
  // The others have a router of their own, so that a call is not matched against every page's middleware.
  const routes = edge(services, metrics.routes)
    .route(
      '/',
      mcpRoutes({
        pipeline,
        resourceServer,
        requests: services.budget.arrivals,
        publicUrl,
        allowedOrigins: config.REACHER_ALLOWED_ORIGINS,
        version,
        log,
      }),
    )
    .notFound((c) => others.fetch(c.req.raw, c.env));

  return {
    routes,
    ownerLink,
    async close() {
      await pipeline.close();
      await Promise.all([approvals, shaper, sweeper, ...upkeep, ...Object.values(reach)].map((part) => part.close?.()));
      await services.agents.close();
      await audit.flush();
    },
  };
}
