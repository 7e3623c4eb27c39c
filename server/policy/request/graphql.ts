import { type DocumentNode, Kind, type OperationDefinitionNode, parse, visit } from 'graphql/language/index.js';
import { isObject } from '../../core/formats/json.js';
import { declaredCharset, isJsonType, mediaTypeOf } from '../../core/formats/media-type.js';
import {
  named,
  type Outgoing,
  parametersIn,
  READ,
  type RequestEffect,
  textOf,
  unambiguousJson,
  write,
} from './request.js';

const MAX_CHARS = 200_000;
const MAX_TOKENS = 20_000;
const MAX_BATCH = 50;
/** The fields of GraphQL over HTTP. Any other may name a stored document, which the server would run instead. */
const FIELDS = new Set(['query', 'variables', 'operationName', 'extensions']);
/** Parsers differ on whether these end a comment. */
const ODD_LINE_END = /\r(?!\n)|[\u0085\u2028\u2029]/;

type Fields = [name: string, value: unknown][];

const unseen = (why: string): RequestEffect => write(`the GraphQL request ${why}`, 'an unread GraphQL request');

/** A read is a request in which every document, in the URL and in the body, holds only queries. */
export function graphqlEffect(request: Outgoing, secretFields: RegExp | undefined): RequestEffect {
  if (request.url.query.length + (request.body?.length ?? 0) > MAX_CHARS) {
    return unseen(`is longer than the ${MAX_CHARS} characters that are read`);
  }
  const inBody = requestsInBody(request);
  if (!inBody) return unseen('has a body that is not plain JSON, a form or application/graphql');
  if (inBody.length > MAX_BATCH) return unseen(`is a batch of more than ${MAX_BATCH}`);
  const inUrl = parametersIn(request.url.query);
  const fields = [inUrl, ...inBody].flat();

  const other = fields.find(([name, value]) => !FIELDS.has(name) || (name === 'extensions' && !isEmpty(value)));
  if (other) return unseen(`has ${named([other[0]])}, which may name a persisted query`);
  const hasDocument = (each: Fields): boolean => each.some(([name, value]) => name === 'query' && value);
  const mustHaveOne = inBody.length > 0 ? inBody : inUrl.length > 0 || request.method === 'POST' ? [inUrl] : [];
  if (!mustHaveOne.every(hasDocument)) return unseen('has no query');

  const documents = fields.filter(([name]) => name === 'query').map(([, source]) => documentOf(source));
  const problem = documents.find((it) => typeof it === 'string');
  if (problem !== undefined) return unseen(`cannot be parsed (${problem})`);
  return effectOfDocuments(
    documents.filter((it) => typeof it !== 'string'),
    secretFields,
  );
}

function requestsInBody(request: Outgoing): Fields[] | undefined {
  const { 'content-type': label, 'content-encoding': coding } = request.headers;
  const [text, type] = [textOf(request), mediaTypeOf(label)];
  if (!text) return [];
  if (coding || label?.includes(',') || !/^utf-?8$/.test(declaredCharset(label) ?? 'utf-8')) return undefined;
  if (type === 'application/graphql') return [[['query', text]]];
  if (type === 'application/x-www-form-urlencoded') return [parametersIn(text)];
  const requests = [isJsonType(type) ? unambiguousJson(text) : undefined].flat();
  return requests.every(isObject) ? requests.map((each) => Object.entries(each)) : undefined;
}

function isEmpty(value: unknown): boolean {
  return !value || value === '{}' || (isObject(value) && Object.keys(value).length === 0);
}

/** The document, or what is wrong with it. */
function documentOf(source: unknown): DocumentNode | string {
  if (typeof source !== 'string') return 'query is not a string';
  if (ODD_LINE_END.test(source)) return 'it has an unusual line end';
  try {
    return parse(source, { noLocation: true, maxTokens: MAX_TOKENS });
  } catch (error) {
    // The parser's own message quotes the request, which may hold a secret.
    return error instanceof RangeError ? 'it nests too deep' : `a syntax error, or more than ${MAX_TOKENS} tokens`;
  }
}

function effectOfDocuments(documents: DocumentNode[], secretFields: RegExp | undefined): RequestEffect {
  const definitions = documents.flatMap((document) => document.definitions);
  const operations = definitions.filter((it) => it.kind === Kind.OPERATION_DEFINITION);
  const writes = operations.filter(({ operation }) => operation !== 'query');
  if (writes[0]) {
    const operation = `${writes[0].operation} ${named(writes.flatMap(fieldsCalledBy))}`;
    return write(`the GraphQL ${operation} is not a query`, operation);
  }
  if (definitions.some(({ kind }) => kind !== Kind.OPERATION_DEFINITION && kind !== Kind.FRAGMENT_DEFINITION)) {
    return unseen('defines a schema');
  }
  const secrets: string[] = [];
  for (const document of secretFields ? documents : []) {
    visit(document, { Field: ({ name }) => void (secretFields?.test(name.value) && secrets.push(name.value)) });
  }
  return secrets.length > 0
    ? write(`the GraphQL field ${named(secrets)} returns a secret`, `query ${named(secrets)}`)
    : READ;
}

/** An operation's own name and its aliases are the caller's choice, and say nothing of what it does. */
function fieldsCalledBy({ selectionSet }: OperationDefinitionNode): string[] {
  return selectionSet.selections.map((it) => (it.kind === Kind.FIELD ? it.name.value : '...fragment'));
}
