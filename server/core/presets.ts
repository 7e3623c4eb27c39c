import type { Auth } from './connection-auth.js';
import type { Method } from './ports/http.js';

export interface Preset {
  name: string;
  title: string;
  /** Absent where every customer has their own. */
  origin?: string;
  /** What other origins look like. */
  otherOrigins?: string;
  auth: Auth;
  headers?: Record<string, string>;
  /** Where to get a credential. */
  help: string;
  helpUrl?: string;
  /** Where its OpenAPI document is: a URL, or a path on the connection. */
  openapi?: string;
  /** A harmless request that needs a valid credential. */
  test: {
    path: string;
    method?: Method;
    json?: string;
    /** Where to send it when the connection's origin is a wildcard. */
    origin?: string;
  };
}

const bearer: Auth = { type: 'bearer' };
const inHeaders = (names: string[], template = '{secret}'): Auth => ({
  type: 'header',
  headers: names.map((name) => ({ name, template })),
});

const likeGitea = (name: string, title: string): Preset => ({
  name,
  title,
  otherOrigins: 'https://git.example.com',
  auth: inHeaders(['authorization'], 'token {secret}'),
  help: 'Generate a token under Settings, Applications. The test needs it to read the user.',
  openapi: '/swagger.v1.json',
  test: { path: '/api/v1/user' },
});

/** What each of these APIs counts as a read is in apis/conventions.ts. */
export const PRESETS: readonly Preset[] = [
  {
    name: 'anthropic',
    title: 'Anthropic',
    origin: 'https://api.anthropic.com',
    auth: inHeaders(['x-api-key']),
    headers: { 'anthropic-version': '2023-06-01' },
    help: 'Create an API key in the Claude Console.',
    helpUrl: 'https://platform.claude.com/settings/keys',
    test: { path: '/v1/models' },
  },
  {
    name: 'aws',
    title: 'AWS',
    origin: 'https://*.amazonaws.com',
    otherOrigins: 'https://logs.eu-west-1.amazonaws.com',
    auth: { type: 'aws' },
    help: 'Create an access key for an IAM user, or paste temporary credentials with their session token.',
    helpUrl: 'https://console.aws.amazon.com/iam/home#/security_credentials',
    test: { origin: 'https://sts.amazonaws.com', path: '/?Action=GetCallerIdentity&Version=2011-06-15' },
  },
  {
    name: 'cloudflare',
    title: 'Cloudflare',
    origin: 'https://api.cloudflare.com',
    auth: bearer,
    help: 'Create a user API token under My Profile, API Tokens.',
    helpUrl: 'https://dash.cloudflare.com/profile/api-tokens',
    test: { path: '/client/v4/user/tokens/verify' },
  },
  {
    name: 'datadog',
    title: 'Datadog',
    origin: 'https://api.datadoghq.com',
    otherOrigins: 'https://api.datadoghq.eu',
    auth: inHeaders(['dd-api-key', 'dd-application-key']),
    help: 'Create an API key and an application key under Organization Settings.',
    helpUrl: 'https://app.datadoghq.com/organization-settings/',
    test: { path: '/api/v2/validate_keys' },
  },
  {
    name: 'elasticsearch',
    title: 'Elasticsearch',
    otherOrigins: 'https://search.example.com:9200',
    auth: inHeaders(['authorization'], 'ApiKey {secret}'),
    help: 'Create an API key under Stack Management, and copy its encoded form.',
    test: { path: '/_security/_authenticate' },
  },
  likeGitea('forgejo', 'Forgejo'),
  likeGitea('gitea', 'Gitea'),
  {
    name: 'github',
    title: 'GitHub',
    origin: 'https://api.github.com',
    otherOrigins: 'https://github.example.com/api/v3',
    auth: bearer,
    headers: { accept: 'application/vnd.github+json', 'x-github-api-version': '2022-11-28' },
    help: 'Create a personal access token under Settings, Developer settings. gist_kb needs access to gists.',
    helpUrl: 'https://github.com/settings/tokens',
    test: { path: '/user' },
  },
  {
    name: 'gitlab',
    title: 'GitLab',
    origin: 'https://gitlab.com',
    otherOrigins: 'https://gitlab.example.com',
    auth: inHeaders(['private-token']),
    help: 'Create a personal access token with the read_api or api scope.',
    helpUrl: 'https://gitlab.com/-/user_settings/personal_access_tokens',
    test: { path: '/api/v4/user' },
  },
  {
    name: 'google',
    title: 'Google',
    origin: 'https://www.googleapis.com',
    otherOrigins: 'https://sheets.googleapis.com',
    auth: {
      type: 'oauth-code',
      authorizeUrl: 'https://accounts.google.com/o/oauth2/v2/auth',
      tokenUrl: 'https://oauth2.googleapis.com/token',
      scope: 'openid https://www.googleapis.com/auth/drive.readonly https://www.googleapis.com/auth/calendar.readonly',
      clientAuth: 'body',
      // Without both, Google gives a refresh token only the first time, if at all.
      parameters: { access_type: 'offline', prompt: 'consent' },
    },
    help: 'An admin creates an OAuth client of type "Web application" and enables the APIs. Members then press Connect.',
    helpUrl: 'https://console.cloud.google.com/apis/credentials',
    test: { origin: 'https://www.googleapis.com', path: '/oauth2/v3/userinfo' },
  },
  {
    name: 'grafana',
    title: 'Grafana',
    otherOrigins: 'https://example.grafana.net',
    auth: bearer,
    help: 'Add a token under Administration, Users and access, Service accounts.',
    openapi: '/public/openapi3.json',
    test: { path: '/api/org' },
  },
  {
    name: 'jira',
    title: 'Jira Cloud',
    otherOrigins: 'https://example.atlassian.net, or for scoped tokens https://api.atlassian.com/ex/jira/CLOUD_ID',
    auth: { type: 'basic' },
    headers: { accept: 'application/json' },
    help: "Use your Atlassian account's email address and an API token.",
    helpUrl: 'https://id.atlassian.com/manage-profile/security/api-tokens',
    test: { path: '/rest/api/3/myself' },
  },
  {
    name: 'kubernetes',
    title: 'Kubernetes',
    otherOrigins: 'https://k8s.example.com:6443',
    auth: bearer,
    headers: { accept: 'application/json, */*' },
    help: "Use a service account's token, such as one from: kubectl create token NAME --duration 720h",
    openapi: '/openapi/v2',
    test: { path: '/api' },
  },
  {
    name: 'linear',
    title: 'Linear',
    origin: 'https://api.linear.app',
    auth: inHeaders(['authorization']),
    help: 'Create a personal API key in your security settings.',
    helpUrl: 'https://linear.app/settings/account/security',
    test: { method: 'POST', path: '/graphql', json: '{"query":"{ viewer { id } }"}' },
  },
  {
    name: 'notion',
    title: 'Notion',
    origin: 'https://api.notion.com',
    auth: bearer,
    headers: { 'notion-version': '2025-09-03' },
    help: 'Create an internal integration, and share the pages it may see with it.',
    helpUrl: 'https://www.notion.so/profile/integrations',
    test: { path: '/v1/users/me' },
  },
  {
    name: 'openai',
    title: 'OpenAI',
    origin: 'https://api.openai.com',
    auth: bearer,
    help: 'Create an API key for a project.',
    helpUrl: 'https://platform.openai.com/api-keys',
    test: { path: '/v1/models' },
  },
  {
    name: 'pagerduty',
    title: 'PagerDuty',
    origin: 'https://api.pagerduty.com',
    otherOrigins: 'https://api.eu.pagerduty.com',
    auth: inHeaders(['authorization'], 'Token token={secret}'),
    headers: { accept: 'application/vnd.pagerduty+json;version=2' },
    help: 'Create an API user token under My Profile, User Settings.',
    helpUrl: 'https://support.pagerduty.com/main/docs/api-access-keys',
    test: { path: '/abilities' },
  },
  {
    name: 'prometheus',
    title: 'Prometheus',
    otherOrigins: 'http://prometheus.internal:9090',
    auth: { type: 'none' },
    help: 'Prometheus asks for no credential by default. Where yours does, give the connection basic or bearer auth.',
    test: { path: '/api/v1/status/buildinfo' },
  },
  {
    name: 's3',
    title: 'S3-compatible store',
    otherOrigins: 'https://minio.example.com:9000',
    auth: { type: 'aws', service: 's3' },
    help: "Create an access key in the store's console. The test needs it to list the buckets.",
    test: { path: '/' },
  },
  {
    name: 'sentry',
    title: 'Sentry',
    origin: 'https://sentry.io',
    otherOrigins: 'https://de.sentry.io',
    auth: bearer,
    help: 'Create a token with the org:read scope under User settings, Personal Tokens.',
    helpUrl: 'https://sentry.io/settings/account/api/auth-tokens/',
    test: { path: '/api/0/organizations/' },
  },
  {
    name: 'slack',
    title: 'Slack',
    origin: 'https://slack.com',
    auth: bearer,
    help: 'Install an app in the workspace, and copy its token from OAuth & Permissions.',
    helpUrl: 'https://api.slack.com/apps',
    test: { path: '/api/auth.test' },
  },
  {
    name: 'stripe',
    title: 'Stripe',
    origin: 'https://api.stripe.com',
    auth: bearer,
    help: 'Create a restricted key. The test needs it to read the balance; writes take form bodies.',
    helpUrl: 'https://dashboard.stripe.com/apikeys',
    test: { path: '/v1/balance' },
  },
];

export function presetNamed(name: string | null | undefined): Preset | undefined {
  return PRESETS.find((preset) => preset.name === name);
}
