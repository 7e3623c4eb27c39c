import { isObject, type JsonObject, parseJson } from '../../../core/formats/json.js';
import type { FoundIn } from './json.js';
import { alternativesOf, fold } from './needle.js';

const METHODS = ['get', 'put', 'post', 'delete', 'patch', 'head', 'options'];
/** With more matches than this, each is one line, and a narrower search shows its parameters. */
const MAX_DETAILED = 5;
const MAX_WORDS_CHARS = 120;
const MAX_DEPTH = 3;
const MAX_FIELDS = 300;
const MAX_REFERENCES = 10;

export function isOpenApi(value: unknown): value is JsonObject {
  return isObject(value) && ('openapi' in value || 'swagger' in value) && isObject(value.paths);
}

/** File hosts serve such a document as plain text, and it is often YAML. */
export async function openApiIn(text: string): Promise<JsonObject | undefined> {
  if (!/^["']?(?:openapi|swagger)["']?: +["']?\d|"(?:openapi|swagger)": ?"\d/m.test(text)) return undefined;
  try {
    const options = { uniqueKeys: false, merge: true, logLevel: 'silent' } as const;
    const value = /^\s*\{/.test(text) ? parseJson(text) : (await import('yaml')).parse(text, options);
    return isOpenApi(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

const objectOf = (value: unknown): JsonObject => (isObject(value) ? value : {});
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

function shortened(value: unknown): string | undefined {
  const text = typeof value === 'string' ? value.slice(0, 1_000).trim().replace(/\s+/g, ' ') : '';
  return text.length > MAX_WORDS_CHARS ? `${text.slice(0, MAX_WORDS_CHARS).toWellFormed()}…` : text || undefined;
}

/** The operations whose method, path, id, summary or tags hold the text. Failing that, all its words will do. */
export function searchOpenApi(document: JsonObject, find: string): FoundIn & { hint?: string } {
  const operations = Object.entries(objectOf(document.paths)).flatMap(([path, item]) =>
    METHODS.flatMap((method) => {
      const { [method]: it, parameters: shared } = resolve(document, item);
      if (!isObject(it)) return [];
      const name = `${method.toUpperCase()} ${path}`;
      const label = fold([name, it.operationId, it.summary, ...listOf(it.tags)].join('\n'));
      return [{ name, it, shared, label, all: `${label}\n${fold(String(it.description ?? ''))}` }];
    }),
  );
  type Operation = (typeof operations)[number];
  const hasWords = (text: string, one: string): boolean => one.split(/\s+/).every((word) => text.includes(word));
  const tests: ((operation: Operation, one: string) => boolean)[] = [
    ({ name, it }, one) => [name, String(it.operationId)].some((text) => fold(text) === one),
    ({ label }, one) => label.includes(one),
    ({ label }, one) => hasWords(label, one),
    ({ all }, one) => hasWords(all, one),
  ];
  const matching = (one: string): Operation[] =>
    tests.map((test) => operations.filter((operation) => test(operation, one))).find((it) => it.length > 0) ?? [];
  const found = [...new Set(alternativesOf(find).map(fold).flatMap(matching))];

  const isBrief = found.length > MAX_DETAILED;
  const base = document.basePath ?? objectOf(listOf(document.servers)[0]).url;
  const shown = found.map(({ name, it, shared }) => {
    const summary = shortened(it.summary ?? it.description);
    return isBrief
      ? [name, summary].filter(Boolean).join(': ')
      : { operation: name, summary, ...inputsOf(document, it, shared) };
  });
  const hint = isBrief
    ? `For an operation's parameters, find its method and path, as in "${found[0]?.name}".`
    : undefined;
  return { value: { base, operations: shown }, matches: found.length, hint };
}

function resolve(document: JsonObject, value: unknown): JsonObject {
  let found = objectOf(value);
  for (let hops = 0; hops < MAX_REFERENCES && String(found.$ref).startsWith('#/'); hops++) {
    const keys = String(found.$ref).slice(2).split('/');
    found = keys.reduce((at, key) => objectOf(at[key.replaceAll('~1', '/').replaceAll('~0', '~')]), document);
  }
  return found;
}

function inputsOf(document: JsonObject, operation: JsonObject, shared: unknown): JsonObject {
  let fieldsLeft = MAX_FIELDS;

  /** A type in a few words, or an object's fields. Schemas may refer to themselves, so both depth and size are bounded. */
  function sketch(reference: unknown, depth: number, words = objectOf(reference).description): unknown {
    const schema = resolve(document, reference);
    const goesOn = depth < MAX_DEPTH && --fieldsLeft > 0;
    const choices = listOf(schema.oneOf ?? schema.anyOf);
    if (goesOn && schema.items) {
      const item = sketch(schema.items, depth + 1, words ?? schema.description);
      return typeof item === 'string' ? `list of ${item}` : [item];
    }
    const parts = [schema, ...listOf(schema.allOf).map((part) => resolve(document, part))];
    const fields = parts.flatMap((part) => Object.entries(objectOf(part.properties)));
    if (goesOn && fields.length > 0) {
      const required = new Set(parts.flatMap((part) => listOf(part.required)));
      return Object.fromEntries(
        fields.map(([name, field]) => [required.has(name) ? `${name} (required)` : name, sketch(field, depth + 1)]),
      );
    }
    if (goesOn && choices.length > 0) return { oneOf: choices.map((choice) => sketch(choice, depth + 1, '')) };
    const type = Array.isArray(schema.enum) ? shortened(schema.enum.join('|')) : (schema.format ?? schema.type);
    return [String(type ?? 'object'), shortened(words ?? schema.description)].filter(Boolean).join(': ');
  }

  const all = [...listOf(shared), ...listOf(operation.parameters)].map((it) => resolve(document, it));
  const parameters = all
    .filter((it) => it.in !== 'body')
    .map((it) => [
      `${it.name} (${it.in}${it.required ? ', required' : ''})`,
      sketch(it.schema ?? it, 1, it.description),
    ]);
  const content = objectOf(resolve(document, operation.requestBody).content);
  const [type] = 'application/json' in content ? ['application/json'] : Object.keys(content);
  // Swagger 2.0 lists the body among the parameters.
  const body = type ? objectOf(content[type]).schema : all.find((it) => it.in === 'body')?.schema;
  return {
    deprecated: operation.deprecated || undefined,
    parameters: parameters.length > 0 ? Object.fromEntries(parameters) : undefined,
    content_type: type === 'application/json' ? undefined : type,
    body: body ? sketch(body, 0) : undefined,
  };
}
