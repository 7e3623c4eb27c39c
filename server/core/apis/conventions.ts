import type { Connection } from '../connection.js';
import { originMatches } from '../formats/url.js';
import { PRESETS } from '../presets.js';

/** Where an API departs from "GET reads, and the rest writes". Each list holds path globs. */
export interface Conventions {
  /** What reads although it is sent by POST. */
  postReads?: string[];
  /** What writes although it may be sent by GET. */
  getWrites?: string[];
  /** What is among `getWrites`, and reads all the same. */
  getReads?: string[];
  /** What would pass for one of `postReads`, and is not. */
  postWrites?: string[];
  /** What returns or mints a secret when it is sent by GET. */
  secrets?: string[];
  graphql?: string[];
  /** The GraphQL fields that return a secret. */
  secretFields?: RegExp;
  /** The JSON keys under which the reply to an ordinary read holds a secret, which is scrubbed. */
  secretKeys?: string[];
  /** The `postReads` that carry queries for Grafana's data sources, some of which can write. */
  dataSourceQueries?: string[];
  /** The start of its paths, which its own documentation leaves out. */
  root?: string;
  /** Where `/byId/NUMBER` is the same thing as `/byName/` and so many segments of its name. */
  ids?: { byId: string; byName: string; segments: number }[];
  /** The origins that it redirects downloads to. `{host}` is the connection's own. */
  downloads?: string[];
}

/** Spells out each `{a,b}` in each glob. */
function paths(...globs: string[]): string[] {
  return globs.flatMap((glob) => {
    const [choice, options = ''] = /\{([^{}]*)\}/.exec(glob) ?? [];
    return choice ? paths(...options.split(',').map((option) => glob.replace(choice, option))) : glob;
  });
}

const gitea: Conventions = {
  root: '/api/v1',
  postReads: paths('/api/v1/{markdown,markdown/raw,markup}'),
  // A webhook comes with its Authorization header.
  secrets: paths('/api/v1/**/runners/registration-token', '/api/v1/{admin,user,orgs/*,repos/*/*}/hooks/**'),
  ids: [{ byId: 'repositories', byName: 'repos', segments: 2 }],
};

/** By preset. AWS, S3 and Slack name their operations, and policy/request/ judges those. */
const CONVENTIONS: Record<string, Conventions> = {
  anthropic: { postReads: ['/v1/messages/count_tokens'] },
  cloudflare: {
    root: '/client/v4',
    graphql: ['/client/v4/graphql'],
    secrets: paths(
      '/client/v4/accounts/*/{cfd_tunnel/*/token,warp_connector/*/token,pages/projects/*/upload-token}',
      '/client/v4/accounts/*/{challenges/widgets/*,stream/live_inputs/*/**,images/v1/keys}',
    ),
  },
  datadog: {
    postReads: paths(
      '/api/v2/{audit,ci/pipelines,ci/tests,logs,rum,spans}/events/search',
      '/api/v2/{ci/pipelines,ci/tests,logs,rum,spans}/analytics/aggregate',
      '/api/v2/{events,error-tracking/issues,security/findings,security_monitoring/signals}/search',
      '/api/v2/query/{scalar,timeseries}',
      '/api/v1/{logs-queries/list,monitor/validate,monitor/*/validate}',
    ),
    secrets: paths(
      '/api/v1/{api_key,application_key}/**',
      '/api/v2/{api_keys,application_keys,current_user/application_keys}/*',
      '/api/v1/integration/webhooks/configuration/**',
    ),
  },
  elasticsearch: {
    postReads: paths(
      '{,/*}/{_search,_msearch,_count,_mget,_field_caps,_terms_enum,_mtermvectors,_search_shards}',
      '{,/*}/{_search/template,_msearch/template,_validate/query,_analyze}',
      '/*/{_explain/*,_eql/search}',
      '/{_search/scroll,_sql,_sql/translate,_query,_render/template,_cluster/allocation/explain}',
    ),
    // POST /_scripts/_search stores a script of that name.
    postWrites: ['/_*/_*/**'],
    getWrites: paths('{,/*}/{_refresh,_flush}/**'),
    secrets: ['/_security/enroll/**'],
  },
  forgejo: gitea,
  gitea,
  github: {
    graphql: ['/graphql', '/api/graphql'],
    secretFields: /^tempCloneToken$/,
    secretKeys: ['temp_clone_token'],
    postReads: paths('/markdown{,/raw}'),
    ids: [
      { byId: 'repositories', byName: 'repos', segments: 2 },
      { byId: 'organizations', byName: 'orgs', segments: 1 },
      { byId: 'user', byName: 'users', segments: 1 },
    ],
    downloads: [
      'https://codeload.github.com',
      'https://*.githubusercontent.com',
      'https://productionresultssa*.blob.core.windows.net',
      // GitHub Enterprise Server, without and with subdomain isolation.
      ...paths('{,codeload.,media.,raw.}').map((subdomain) => `${subdomain}{host}`),
    ],
  },
  gitlab: {
    root: '/api/v4',
    graphql: ['/api/graphql'],
    secretFields: /^(?:ciVariables|variables|manualVariables|pipelineTriggers|\w*[tT]oken)$/,
    secretKeys: ['runners_token'],
    postReads: paths('/api/v4/{markdown,projects/*/ci/lint}'),
    secrets: paths(
      '/api/v4/{projects/*,projects/*/pipelines/*,projects/*/pipeline_schedules/*,groups/*,admin/ci}/variables*/**',
      '/api/v4/projects/*/{triggers*/**,pipeline_schedules/*,secure_files/*/download*,terraform/state/**}',
      '/api/v4/application/settings*',
    ),
    ids: [
      { byId: 'projects', byName: 'projects', segments: 1 },
      { byId: 'groups', byName: 'groups', segments: 1 },
    ],
  },
  google: {
    postReads: paths(
      '/calendar/v3/freeBusy',
      '/v4/spreadsheets/{*:getByDataFilter,*/values:batchGetByDataFilter}',
      '/v2/entries:list',
    ),
    secrets: ['/**/secrets/*/versions/*:access'],
  },
  grafana: {
    postReads: paths(
      '/api/ds/query',
      '/api/datasources/{proxy/uid/*,uid/*/resources}/api/v1/{query,query_range,series,labels}',
    ),
    dataSourceQueries: ['/api/ds/query'],
    // These lead on to the data source itself, and InfluxDB runs `DROP` even by GET.
    getWrites: paths('/api/datasources/{proxy,*/resources,uid/*/resources}/**'),
    getReads: paths(
      '/api/datasources/{proxy/*,proxy/uid/*,*/resources,uid/*/resources}{,/loki}/api/v1/{query,query_range,series,labels,label/*/values,metadata,rules,alerts,targets}',
      '/api/datasources/{*,uid/*}/resources/{labels,label/*/values,series}',
    ),
    secrets: paths(
      '/api/v1/provisioning/**/export',
      '/api/admin/settings*',
      '/api/alertmanager/*/config/api/v1/alerts',
    ),
  },
  jira: {
    postReads: paths(
      '/rest/api/*/search{,/jql,/id,/approximate-count}',
      '/rest/api/*/{issue/bulkfetch,issue/*/changelog/list,changelog/bulkfetch,comment/list,worklog/list}',
      '/rest/api/*/{jql/parse,jql/match,jql/autocompletedata,permissions/check,permissions/project}',
    ),
  },
  kubernetes: {
    postReads: paths(
      '/apis/authorization.k8s.io/v1/{selfsubjectaccessreviews,selfsubjectrulesreviews}',
      '/apis/authentication.k8s.io/v1/selfsubjectreviews',
    ),
    getWrites: paths('/api/v1/{namespaces/*/pods,namespaces/*/services,nodes}/*/{exec,attach,portforward,proxy}/**'),
    secrets: paths('/api/v1{,/watch}{,/namespaces/*}/secrets/**'),
  },
  linear: { graphql: ['/graphql'], secretFields: /^(?:secret|apiKey|\w+Secret|\w*[tT]oken)$/ },
  notion: { postReads: paths('/v1/{search,databases/*/query,data_sources/*/query}') },
  openai: { postReads: ['/v1/responses/input_tokens', '/v1/vector_stores/*/search'] },
  pagerduty: {
    postReads: paths('/analytics/{metrics/**,raw/incidents}'),
    // These hold the keys with which anyone can raise an incident.
    secrets: paths('/{services,event_orchestrations}/*/integrations/**'),
    secretKeys: ['integration_key', 'routing_key'],
  },
  prometheus: {
    postReads: paths('/api/v1/{query,query_range,query_exemplars,series,labels,format_query,parse_query}'),
  },
  sentry: {
    secrets: paths(
      '/api/0/{projects/*/*/keys,projects/*/*/hooks,sentry-apps,api-applications}/**',
      '/api/0/organizations/*/{project-keys,sentry-apps,prevent/**/tokens}',
    ),
  },
  slack: { root: '/api' },
  stripe: { postReads: ['/v1/invoices/create_preview'] },
};

export function conventionsOf(service: string | undefined): Conventions {
  return (service && CONVENTIONS[service]) || {};
}

/**
 * The preset that says how a connection's API behaves: its own, or else the one whose origin is being called. Nothing of
 * it is stored, so what a release learns about an API holds for every connection to it.
 */
export function serviceOf({ preset }: Pick<Connection, 'preset'>, origin: string): string | undefined {
  if (/^https:\/\/[^/]+\.slack\.com$/.test(origin)) return 'slack';
  return preset ?? PRESETS.find((it) => it.origin && originMatches(it.origin, origin))?.name;
}
