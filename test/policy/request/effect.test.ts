import { describe, expect, test } from 'vitest';
import { parseUrl } from '../../../server/core/formats/url.ts';
import { effectOf } from '../../../server/policy/request/effect.ts';
import { newConnection, newConnectionSchema } from '../../../server/team/apis/connection-input.ts';

const JSON_TYPE = { 'content-type': 'application/json' };
const FORM = { 'content-type': 'application/x-www-form-urlencoded' };

/** The effect of `METHOD /path`, or `METHOD host/path`, on a connection with these settings. */
function effect(given, line, body, headers = JSON_TYPE, overrides = []) {
  const { preset, ...settings } = newConnectionSchema.parse({ name: 'api', origin: 'https://api.test', ...given });
  const [method, target] = line.split(/ (.*)/);
  const url = parseUrl(target.startsWith('/') ? `https://api.test${target}` : target);
  const text = typeof body === 'object' ? JSON.stringify(body) : body;
  return effectOf({ method, url, headers, body: text, overrides }, newConnection('api', preset, settings));
}
const writes = (...args) => effect(...args).writes;

describe("a connection's lists", () => {
  const lists = { reads: ['post search', 'POST /items/{id}/find', 'PUT /check'], writes: 'GET /jobs/:id/run' };

  test.each([
    'GET /a',
    'HEAD /a',
    'OPTIONS /a',
    'POST /search',
    'POST /search/?q=1',
    'POST /items/7/find',
    'PUT /check',
  ])('%s reads', (line) => expect(writes(lists, line)).toBe(false));

  test.each([
    'POST /a',
    'DELETE /search',
    'POST /Search',
    'POST /search/../delete',
    'POST /items/../find',
    'POST /items/a%2Fb/find',
    'GET /jobs/1/run',
    'HEAD /JOBS//1/run/',
    'GET /x/../jobs/1/%72un;a',
  ])('%s writes', (line) => expect(writes(lists, line)).toBe(true));

  test('an override must read too', () => {
    expect(writes(lists, 'POST /search', '', {}, ['DELETE'])).toBe(true);
    expect(writes(lists, 'POST /search', '', {}, ['GET'])).toBe(false);
    expect(writes(lists, 'POST /a', '', {}, ['GET'])).toBe(true);
  });

  test('a path may be written with or without the base path', () => {
    const based = { origin: 'https://api.test/v3', reads: ['POST /a', 'POST /v3/b'], writes: ['GET /c', 'GET /v3/d'] };
    const lines = ['POST /v3/a', 'POST /v3/b', 'GET /v3/c', 'GET /v3/d'];
    expect(lines.map((line) => writes(based, line))).toEqual([false, false, true, true]);
  });

  test('they outrank a preset, but no path makes a read of a mutation', () => {
    expect(writes({ preset: 'notion', writes: ['POST /v1/search'] }, 'POST /v1/search')).toBe(true);
    expect(writes({ preset: 'kubernetes', reads: ['GET /**/secrets'] }, 'GET /api/v1/secrets')).toBe(false);
    expect(writes({ preset: 'linear', reads: ['POST /**'] }, 'POST /graphql', { query: 'mutation{a}' })).toBe(true);
  });

  test.each(['/search', 'POST', 'POST /a, /b', 'POST /a?b=1', 'POST https://api.test/a'])('%j is refused', (entry) =>
    expect(() => effect({ reads: [entry] }, 'GET /')).toThrow(/must be one/),
  );
});

describe('GraphQL', () => {
  const api = { graphql: '/gql' };
  const query = {
    query: 'query Q($a: ID) { a(id: $a) { ...F } } fragment F on A { mutation } # mutation {',
    variables: {},
  };
  const mutation = { query: 'mutation harmless { alsoHarmless: deleteIssue(id: 1) { ok } }' };

  test.each([
    ['POST /gql', query],
    ['POST /gql', [query, { query: '{ b }', operationName: null, extensions: {} }]],
    ['POST /gql', '{ a }', { 'content-type': 'application/graphql' }],
    ['POST /gql', 'query=%7Ba%7D', FORM],
    ['GET /gql?query=%7Ba%7D'],
    ['GET /gql'],
  ])('%s %j reads', (...request) => expect(writes(api, ...request)).toBe(false));

  test.each([
    ['POST /gql', [query, mutation]],
    ['POST /gql', { query: 'query A { a } mutation B { b }', operationName: 'A' }],
    ['POST /gql', { query: 'subscription { a }' }],
    ['POST /gql', { query: '{ a' }],
    ['POST /gql', { query: '#\r"""\nmutation{a}#"""\nquery{a}' }],
    ['POST /gql', { query: `${'{a'.repeat(6_000)}${'}'.repeat(6_000)} mutation{a}` }],
    ['POST /gql', { query: `{${'a '.repeat(21_000)}}` }],
    ['POST /gql', Array(51).fill(query)],
    ['POST /gql', { extensions: { persistedQuery: { version: 1, sha256Hash: 'ab' } } }],
    ['POST /gql', { ...query, documentId: 'ab' }],
    ['POST /gql', { ...query, Query: 'mutation{a}' }],
    ['POST /gql', '{"query":"mutation{a}","qu\\u0065ry":"{a}"}'],
    ['POST /gql', '{"query":"mutation{a}","x":"&query={a}&"}', FORM],
    ['POST /gql', query, { 'content-type': 'application/json; charset=utf-7' }],
    ['POST /gql', query, { 'content-type': 'multipart/form-data' }],
    ['POST /gql'],
    ['POST /gql?query=mutation%7Ba%7D', query],
    ['GET /gql?query=%7Ba%7D&query=mutation%7Ba%7D'],
    ['GET /gql?id=ab'],
    ['GET /GQL?id=ab'],
    ['GET /gql', mutation],
    ['GET /x/../GQL?query=mutation%7Ba%7D'],
    ['GET /v2/graphql?query=mutation%7Ba%7D'],
    ['POST /v2/graphql', query],
    ['DELETE /gql', query],
  ])('case %#, %s, writes', (...request) => expect(writes(api, ...request)).toBe(true));

  test('a mutation is named by its fields, which the caller cannot choose', () => {
    expect(effect(api, 'POST /gql', mutation).operation).toBe('mutation deleteIssue');
  });

  test('a query for a secret is not a read', () => {
    const { why } = effect({ preset: 'gitlab' }, 'POST /api/graphql', {
      query: '{ project { x: ciVariables { id } } }',
    });
    expect(why).toBe('the GraphQL field ciVariables returns a secret');
  });
});

describe('AWS', () => {
  const aws = { preset: 'aws', origin: '*.amazonaws.com' };
  const at = (service, rest = '/') => `${service}.eu-west-1.amazonaws.com${rest}`;
  const target = (action) => ({
    'x-amz-target': `Service_2014.${action}`,
    'content-type': 'application/x-amz-json-1.1',
  });

  test.each([
    [`GET ${at('ec2', '/?Action=DescribeInstances')}`],
    [`POST ${at('ec2')}`, 'Action=DescribeInstances&Version=2016-11-15', FORM],
    ['POST sts.amazonaws.com/', 'Action=GetCallerIdentity', FORM],
    [`POST ${at('logs')}`, {}, target('FilterLogEvents')],
    [`POST ${at('logs')}`, {}, target('StartQuery')],
    [`POST ${at('api.ecr')}`, {}, target('BatchGetImage')],
    [`POST ${at('ssm')}`, { Name: 'a', WithDecryption: false }, target('GetParameter')],
    [`POST ${at('monitoring', '/service/GraniteServiceVersion20100801/operation/GetMetricData')}`],
    [`POST ${at('sqs', '/123456789012/jobs')}`, 'Action=GetQueueAttributes', FORM],
    [`GET ${at('bucket.s3', '/key')}`],
    [`GET ${at('lambda', '/2015-03-31/functions/a/aliases')}`],
  ])('%s %j reads', (...request) => expect(writes(aws, ...request)).toBe(false));

  test.each([
    [`GET ${at('ec2', '/?Action=TerminateInstances')}`],
    [`HEAD ${at('ec2', '/any?%41ction=TerminateInstances')}`],
    [`GET ${at('ec2', '/?Action=DescribeInstances&Action=TerminateInstances')}`],
    [`POST ${at('ec2', '/?Action=DescribeInstances')}`, 'Action=TerminateInstances', FORM],
    [`POST ${at('ec2')}`, 'Action=TerminateInstances', target('DescribeInstances')],
    [`GET ${at('dynamodb')}`, {}, target('DeleteTable')],
    [`POST ${at('dynamodb', '/?Action=ListTables')}`, {}, target('DeleteTable')],
    [`GET ${at('dynamodb', '/?X-Amz-Target=DynamoDB_20120810.DeleteTable')}`],
    [`POST ${at('cloudtrail')}`, {}, target('StartQuery')],
    [`POST ${at('sqs')}`, {}, target('ReceiveMessage')],
    [`POST ${at('ec2')}`],
    [`POST ${at('ec2.s3', '/?delete&Action=ListObjects')}`],
    [`POST ${at('abc.execute-api')}`, {}, target('GetThing')],
    ['POST web-1.eu-west-1.elb.amazonaws.com/', {}, target('GetThing')],
    [`POST ${at('eks', '/clusters')}`, {}, target('ListClusters')],
    [`DELETE ${at('ec2', '/?Action=DescribeInstances')}`],
    [`POST ${at('secretsmanager')}`, {}, target('GetSecretValue')],
    [`POST ${at('api.ecr')}`, {}, target('GetAuthorizationToken')],
    [`POST ${at('ssm')}`, { Name: 'a', WithDecryption: true }, target('GetParameter')],
    ['GET sts.amazonaws.com/?Action=GetSessionToken'],
    [`GET ${at('apigateway', '/apikeys?includeValues=true')}`],
    [`GET ${at('bucket.s3', '/?session')}`],
    [`GET ${at('lambda', '/2015-03-31/functions/')}`],
    [`GET ${at('lambda', '/2015-03-31/functions/a/configuration')}`],
  ])('%s %j writes', (...request) => expect(writes(aws, ...request)).toBe(true));

  test('a body that is too long to read is a write', () => {
    expect(writes(aws, `POST ${at('ec2')}`, `Action=DescribeInstances&a=${'b'.repeat(200_000)}`, FORM)).toBe(true);
  });

  test('an S3-compatible store goes by its methods', () => {
    expect(writes({ preset: 's3' }, 'POST /?delete&Action=ListObjects')).toBe(true);
    expect(writes({ preset: 's3' }, 'GET /bucket/key')).toBe(false);
  });
});

test.each([
  ['slack', 'POST /api/conversations.history', 'GET /api/chat.postMessage?text=a'],
  ['slack', 'POST /api/search.messages', 'GET /api/files.getUploadURLExternal'],
  ['slack', 'GET /api/users.profile.get', 'GET /api/users.list/../chat.delete'],
  ['slack', 'GET /scim/v2/Users', 'GET /api/oauth.v2.access'],
  ['anthropic', 'POST /v1/messages/count_tokens', 'POST /v1/messages'],
  ['cloudflare', 'GET /client/v4/accounts/a/cfd_tunnel/b', 'GET /client/v4/accounts/a/cfd_tunnel/b/token'],
  ['datadog', 'POST /api/v2/logs/events/search', 'POST /api/v1/monitor'],
  ['datadog', 'GET /api/v2/api_keys', 'GET /api/v2/api_keys/abc'],
  ['elasticsearch', 'POST /logs-*/_search', 'POST /_scripts/_search'],
  ['elasticsearch', 'POST /_msearch', 'POST /logs/_doc/_search'],
  ['elasticsearch', 'POST /_search/scroll', 'GET /logs/_flush'],
  ['forgejo', 'POST /api/v1/markdown', 'GET /api/v1/repos/a/b/actions/runners/registration-token'],
  ['gitea', 'GET /api/v1/repos/a/b/contents/hooks', 'GET /api/v1/repos/a/b/hooks'],
  ['github', 'POST /markdown', 'GET /graphql?query=mutation%7Ba%7D'],
  ['gitlab', 'GET /api/v4/projects/a%2Fb/issues', 'GET /api/v4/projects/a%2Fb/variables.json'],
  ['gitlab', 'GET /api/v4/projects/1/repository/files/variables.tf/raw', 'GET /api/v4/groups/1/variables/KEY'],
  ['google', 'POST /calendar/v3/freeBusy', 'GET /v1/projects/a/secrets/b/versions/latest:access'],
  ['grafana', 'POST /api/ds/query', 'POST /api/dashboards/db'],
  ['grafana', 'GET /api/datasources/proxy/uid/a/api/v1/query?query=up', 'GET /api/datasources/proxy/1/query?q=DROP'],
  ['grafana', 'GET /api/datasources/uid/a', 'GET /api/datasources/proxy/uid/a/api/v1/../../query'],
  ['jira', 'POST /rest/api/3/search/jql', 'POST /rest/api/3/issue'],
  ['kubernetes', 'GET /api/v1/namespaces/a/pods/b/log', 'GET /api/v1/namespaces/a/pods/b/exec?command=ls'],
  ['kubernetes', 'GET /api/v1/namespaces/secrets/pods', 'GET /api/v1/watch/namespaces/a/secrets'],
  ['linear', 'GET /graphql?query=%7Ba%7D', 'GET /graphql?query=%7Bwebhook%7Bsecret%7D%7D'],
  ['notion', 'POST /v1/data_sources/a/query', 'POST /v1/pages'],
  ['openai', 'POST /v1/vector_stores/a/search', 'POST /v1/responses'],
  ['pagerduty', 'POST /analytics/metrics/incidents/all', 'GET /services/a/integrations/b'],
  ['prometheus', 'POST /api/v1/query_range', 'POST /api/v1/admin/tsdb/delete_series'],
  ['sentry', 'GET /api/0/projects/a/b/issues/', 'GET /api/0/projects/a/b/keys/'],
  ['stripe', 'POST /v1/invoices/create_preview', 'POST /v1/invoices'],
])('on %s, %s reads and %s writes', (preset, read, write) => {
  expect([writes({ preset }, read), writes({ preset }, write)]).toEqual([false, true]);
});

test("Grafana's queries write if they carry SQL", () => {
  expect(writes({ preset: 'grafana' }, 'POST /api/ds/query', '{"queries":[{"raw\\u0053ql":"DROP TABLE a"}]}')).toBe(
    true,
  );
});

test('a preset holds under a base path, and for a connection to its origin that names none', () => {
  const scoped = { preset: 'jira', origin: 'https://api.test/ex/jira/1' };
  expect(writes(scoped, 'POST /ex/jira/1/rest/api/3/search/jql')).toBe(false);
  expect(writes({ origin: 'slack.com' }, 'GET slack.com/api/chat.delete')).toBe(true);
  expect(writes({ origin: 'api.linear.app' }, 'POST api.linear.app/graphql', { query: '{ a }' })).toBe(false);
});

test.each([
  [{ refId: 'A', datasource: { uid: 'a' }, expr: 'up', instant: true }, false],
  [{ datasource: { uid: 'a', type: 'prometheus' }, query: 'from(bucket: "a") |> to(bucket: "b")' }, true],
  [{ measurement: 'a; DROP DATABASE b' }, true],
  [{ url: '/restart', url_options: { method: 'POST' } }, true],
  [{ command: 'flushall' }, true],
])("Grafana's query %j writes: %s", (query, expected) => {
  expect(writes({ preset: 'grafana' }, 'POST /api/ds/query', { from: 'now-1h', queries: [query] })).toBe(expected);
});

test('a mutation cannot hide behind a semicolon that the server does not split at', () => {
  const form = 'operationName=M&query=query A{a} %23;query={b(x:"""%0Amutation M{drop} %23""")}';
  expect(effect({ graphql: '/gql' }, 'POST /gql', form, FORM).why).toBe('the GraphQL mutation drop is not a query');
  expect(writes({ graphql: '/gql' }, `GET /gql?${form}`)).toBe(true);
});
