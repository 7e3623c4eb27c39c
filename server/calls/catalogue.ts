import type { Access } from '../core/access.js';
import { ReacherError } from '../core/errors.js';
import type { Drivers } from '../core/ports/index.js';
import type { Annotations, Tool } from '../core/tool.js';
import { parametersOf, type ToolParameters } from './arguments.js';

/** Every conversation pays for the list. With the reply around it, this stays under 9,000 bytes. */
const MAX_LIST_BYTES = 8_800;

export interface ListedTool {
  name: string;
  description: string;
  inputSchema: ToolParameters['jsonSchema'];
  annotations: Annotations;
}

export interface Catalogue {
  has(name: string): boolean;
  find(name: string): { tool: Tool; parameters: ToolParameters };
  /** Every tool, each with what this member can reach through it. */
  list(access: Access): Promise<ListedTool[]>;
}

export function createCatalogue(tools: readonly Tool[], drivers: Drivers): Catalogue {
  const entries = new Map(tools.map((tool) => [tool.name, { tool, parameters: parametersOf(tool) }]));
  const listWith = (reach: readonly string[]): ListedTool[] =>
    [...entries.values()].map(({ tool: { name, description, annotations }, parameters }, index) => ({
      name,
      description: `${description} ${reach[index] ?? ''}`.trim(),
      inputSchema: parameters.jsonSchema,
      annotations,
    }));
  const room = MAX_LIST_BYTES - bytesOf(listWith([]));
  return {
    has: (name) => entries.has(name),
    find(name) {
      const entry = entries.get(name);
      if (entry) return entry;
      throw new ReacherError('invalid_input', `Unknown tool "${name.slice(0, 100)}"`, {
        hint: `The tools are: ${[...entries.keys()].join(', ')}.`,
      });
    },
    async list(access) {
      const reachOf = async ({ needs }: Tool): Promise<string> =>
        (await Promise.all(needs.map((port) => drivers[port].describe(access)))).join(' ');
      return listWith(fitted(await Promise.all(tools.map(reachOf)), room));
    },
  };
}

const bytesOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

/** Shortens the longest text by its last item, again and again, until all fit. */
function fitted(texts: string[], maxBytes: number): string[] {
  const longest = texts.reduce((a, b) => (b.length > a.length ? b : a));
  const shorter = longest.replace(/[,;.] (?:(?![,;.] ).)*$/s, '…');
  if (bytesOf(texts) <= maxBytes || shorter === longest) return texts;
  return fitted(texts.with(texts.indexOf(longest), shorter), maxBytes);
}
