import { readAwsHost } from '../../core/apis/aws-host.js';
import { type Conventions, conventionsOf, serviceOf } from '../../core/apis/conventions.js';
import type { Connection } from '../../core/connection.js';
import type { TypedUrl } from '../../core/formats/url.js';
import { awsEffect } from './aws.js';
import { grafanaQueryEffect } from './grafana.js';
import { graphqlEffect } from './graphql.js';
import { matchesAnyReading, matchesEveryReading, pathsListedFor, spellingsOf } from './listed.js';
import { isSafeMethod, type Outgoing, parametersIn, READ, type RequestEffect, write } from './request.js';
import { slackEffect } from './slack.js';

/** Whether a request reads or writes, and why it writes. What is not known to be a read is a write. */
export function effectOf(request: Outgoing, connection: Connection | undefined): RequestEffect {
  const { method, overrides } = request;
  // An upstream may or may not honour an override, so the request must read either way.
  const effects = [method, ...overrides].map((each) =>
    connection ? effectAs(each, request, connection) : byMethod(each),
  );
  return effects.find(({ writes }) => writes) ?? READ;
}

/** Whether the connection, or its preset, says that GraphQL is spoken at this URL. */
export function isGraphqlPath(url: TypedUrl, connection: Connection): boolean {
  const paths = graphqlPaths(connection, serviceOf(connection, url.origin));
  return matchesEveryReading(paths, spellingsOf(url.path, connection.pathPrefix));
}

function effectAs(method: string, request: Outgoing, connection: Connection): RequestEffect {
  const { url } = request;
  const spellings = spellingsOf(url.path, connection.pathPrefix);
  // Most servers answer HEAD by running the GET handler.
  if (matchesAnyReading(pathsListedFor(connection.writes, method === 'HEAD' ? ['HEAD', 'GET'] : [method]), spellings)) {
    return write(`${connection.name} lists ${method} ${url.path} as a write`);
  }
  const isListed = matchesEveryReading(pathsListedFor(connection.reads, [method]), spellings);
  if (!isSafeMethod(method) && method !== 'POST') return isListed ? READ : byMethod(method);

  // A path says nothing of an operation that is named elsewhere, so no list makes that one a read.
  const service = serviceOf(connection, url.origin);
  const asSent: Outgoing = { ...request, method: method === 'POST' ? method : 'GET' };
  const operation = byOperation(asSent, spellings, connection, service);
  if (operation?.operation) return operation;
  if (isListed) return READ;
  return operation ?? byPath(method, request, spellings, conventionsOf(service));
}

function byOperation(
  request: Outgoing,
  spellings: string[],
  connection: Connection,
  service: string | undefined,
): RequestEffect | undefined {
  const { url } = request;
  const { secretFields } = conventionsOf(service);
  const paths = graphqlPaths(connection, service);
  if (matchesEveryReading(paths, spellings)) return graphqlEffect(request, secretFields);
  // Where it only may be GraphQL, a mutation is a write all the same, and a query proves nothing.
  const hasQuery = request.body || parametersIn(url.query).some(([name]) => name === 'query');
  if (matchesAnyReading(hasQuery ? [...paths, '/**/graphql'] : paths, spellings)) {
    const effect = graphqlEffect(request, secretFields);
    if (effect.writes) return effect;
  }
  if (connection.auth.type === 'aws' || readAwsHost(url.hostname)) return awsEffect(request, connection.auth);
  return service === 'slack' ? slackEffect(request) : undefined;
}

function graphqlPaths({ graphql }: Connection, service: string | undefined): string[] {
  return graphql ? [graphql] : (conventionsOf(service).graphql ?? []);
}

function byPath(method: string, request: Outgoing, spellings: string[], known: Conventions): RequestEffect {
  const {
    postReads = [],
    postWrites = [],
    getWrites = [],
    getReads = [],
    secrets = [],
    dataSourceQueries = [],
  } = known;
  const { path } = request.url;
  if (method !== 'POST') {
    if (matchesAnyReading(secrets, spellings)) return write(`${path} returns a secret`);
    const isWrite = matchesAnyReading(getWrites, spellings) && !matchesEveryReading(getReads, spellings);
    return isWrite ? write(`${path} is not a read, even by ${method}`) : READ;
  }
  if (!matchesEveryReading(postReads, spellings) || matchesAnyReading(postWrites, spellings)) return byMethod(method);
  return matchesAnyReading(dataSourceQueries, spellings) ? grafanaQueryEffect(request) : READ;
}

function byMethod(method: string): RequestEffect {
  return isSafeMethod(method) ? READ : { writes: true };
}
