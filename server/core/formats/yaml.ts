import { type Document, isCollection, isMap, isNode, isScalar, LineCounter, parseDocument, visit } from 'yaml';
import type { z } from 'zod';
import { ReacherError } from '../errors.js';
import { MAX_TEXT_BYTES, MAX_TEXT_SIZE } from './file-text.js';
import { visible } from './text.js';

const MAX_DEPTH = 20;
const MAX_ALIASES = 1_000;
const QUOTE_IT = 'Indent with spaces, and put quotes around a value that starts with * & ! @ { or [, or holds ": ".';

export type Place = readonly PropertyKey[];

/** A YAML file that a person wrote. Every scalar but null is text: the command `true` is no boolean. */
export interface YamlDocument {
  /** Throws one error that names the line of each fault. */
  read<T>(schema: z.ZodType<T>): T;
  lineOf(place: Place): number;
}

/** With `mayWrap`, a field's value may go on over several lines, which YAML joins with spaces. */
export function parseYaml(source: string, { mayWrap = true } = {}): YamlDocument {
  if (Buffer.byteLength(source) > MAX_TEXT_BYTES)
    throw new ReacherError('too_large', `The file is larger than ${MAX_TEXT_SIZE}`);
  const lineCounter = new LineCounter();
  const lineAt = (offset = 0): number => Math.max(1, lineCounter.linePos(offset).line);
  const fault: Fault = (offset, message, hint) =>
    new ReacherError('invalid_input', `line ${lineAt(offset)}: ${message}`, { hint });
  const text = source.replace(/\r\n?/g, '\n');
  // A pretty error would quote the line, and with it any secret that was pasted there.
  const document = parseDocument(text, {
    schema: 'failsafe',
    customTags: ['null'],
    merge: true,
    // Its own check takes quadratic time.
    uniqueKeys: false,
    prettyErrors: false,
    logLevel: 'error',
    lineCounter,
  });
  // Text copied from a web page has these, and YAML takes them for part of a word.
  const hardSpace = text.search(/^[ -]*(\w+:)?\u00a0/m);
  if (hardSpace >= 0) throw fault(hardSpace, 'this has a no-break space; type a plain one');
  const [error] = [...document.errors, ...document.warnings];
  if (error?.code === 'MULTIPLE_DOCS') throw fault(error.pos[0], 'a second document starts here; remove the ---');
  if (error?.code === 'RESOURCE_EXHAUSTION') throw fault(error.pos[0], `nested deeper than ${MAX_DEPTH}`);
  if (error) throw fault(error.pos[0], error.message, QUOTE_IT);

  const value = plainValue(document, fault);
  refuseJoinedItems(document, text, mayWrap, fault);

  const lineOf = (place: Place): number => lineAt(offsetOf(document, place));
  return {
    lineOf,
    read(schema) {
      const parsed = schema.safeParse(value ?? {}, { error: inYamlTerms });
      if (parsed.success) return parsed.data;
      const faults = parsed.error.issues.slice(0, 10).map((issue) => {
        const place = issue.code === 'unrecognized_keys' ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path;
        const field = issue.path.filter((key) => typeof key === 'string').join('.');
        return { line: lineOf(place), text: visible(`${field && `${field}: `}${issue.message}`) };
      });
      const lines = faults.sort((a, b) => a.line - b.line).map(({ line, text }) => `line ${line}: ${text}`);
      throw new ReacherError('invalid_input', lines.join('\n'));
    },
  };
}

type Fault = (offset: number | undefined, message: string, hint?: string) => ReacherError;

function plainValue(document: Document, fault: Fault): unknown {
  const anchors = new Set<string>();
  let aliases = 0;
  let lastAlias: number | undefined;
  visit(document, {
    Value(_, node, ancestors) {
      const start = node.range?.[0];
      if (node.anchor) anchors.add(node.anchor);
      if (anchors.size > MAX_ALIASES) throw fault(start, `more than ${MAX_ALIASES} anchors`);
      if (ancestors.filter(isCollection).length > MAX_DEPTH) throw fault(start, `nested deeper than ${MAX_DEPTH}`);
      const seen = new Set<unknown>();
      for (const { key } of isMap(node) ? node.items : []) {
        if (!isScalar(key)) continue;
        if (seen.has(key.value)) throw fault(key.range?.[0], `${key.value} is given twice`);
        seen.add(key.value);
      }
    },
    Alias(_, { source: name, range }) {
      lastAlias = range?.[0];
      if (!anchors.has(name)) throw fault(lastAlias, 'this alias has no anchor', QUOTE_IT);
      if (++aliases > MAX_ALIASES) throw fault(lastAlias, `more than ${MAX_ALIASES} aliases`);
    },
  });
  try {
    return document.toJS({ maxAliasCount: MAX_ALIASES + 1 });
  } catch {
    throw fault(lastAlias, `aliases expand more than ${MAX_ALIASES} times, or << merges what is not a mapping`);
  }
}

/** YAML joins an item that is indented too far, or lacks its dash or comma, to the one before it. */
function refuseJoinedItems(document: Document, text: string, mayWrap: boolean, fault: Fault): void {
  visit(document, {
    Scalar(key, { type, range, value }) {
      if (!range || !(type === 'PLAIN' || type === 'BLOCK_FOLDED')) return;
      const written = text.slice(range[0], range[1]);
      // The first line of a folded block holds only its `>`.
      const next = (type === 'PLAIN' ? /^[^\n]*\n\s*(?=\S)/ : /^[^\n]*\n\s*\S[^\n]*\n\s*(?=\S)/).exec(written);
      const isItem = typeof key === 'number' || /\n *- /.test(written);
      if (!next || (mayWrap && (type !== 'PLAIN' || !isItem)) || !value) return;
      const hint = 'Give each item of a list its own "- ", all indented alike. Keep one value on one line.';
      throw fault(range[0] + next[0].length, 'this would be joined to the line before it, as one value', hint);
    },
  });
}

/** Words the commonest faults in YAML's terms. */
function inYamlTerms(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === null) return 'has no value';
  if (issue.input === undefined) return 'required';
  if (issue.code !== 'invalid_type') return undefined;
  if (issue.expected === 'array') return 'expected a list, such as [a, b]';
  if (issue.expected === 'string') return 'expected one value; put quotes around one that holds ": "';
  return ['object', 'record'].includes(issue.expected) ? 'expected fields, each written as "name: value"' : undefined;
}

/** Where the place starts, or else the nearest thing around it that the file has. */
function offsetOf(document: Document, place: Place): number | undefined {
  if (place.length === 0) return document.contents?.range?.[0];
  const parent = document.getIn(place.slice(0, -1), true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && key.value === place.at(-1))?.key
    : document.getIn(place, true);
  return isNode(node) ? node.range?.[0] : offsetOf(document, place.slice(0, -1));
}
