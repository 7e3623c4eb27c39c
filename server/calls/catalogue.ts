import type { Access } from '../core/access.js';
import { ReacherError } from '../core/errors.js';
import type { Drivers } from '../core/ports/index.js';
import type { Annotations, Tool } from '../core/tool.js';
import { type Parameters, parametersOf } from './arguments.js';

export interface ListedTool {
  name: string;
  description: string;
  inputSchema: Parameters['jsonSchema'];
  annotations: Annotations;
}

export interface Catalogue {
  has(name: string): boolean;
  find(name: string): { tool: Tool; parameters: Parameters };
  /** Every tool, each with what this member can reach through it. */
  list(access: Access): Promise<ListedTool[]>;
}

export function createCatalogue(tools: readonly Tool[], drivers: Drivers): Catalogue {
  const entries = new Map(tools.map((tool) => [tool.name, { tool, parameters: parametersOf(tool) }]));
  return {
    has: (name) => entries.has(name),
    find(name) {
      const entry = entries.get(name);
      if (entry) return entry;
      throw new ReacherError('invalid_input', `Unknown tool "${name.slice(0, 100)}"`, {
        hint: `The tools are: ${[...entries.keys()].join(', ')}.`,
      });
    },
    list: (access) =>
      Promise.all(
        [...entries.values()].map(async ({ tool, parameters }) => {
          const reach = await Promise.all(tool.needs.map((port) => drivers[port].describe(access)));
          const description = [tool.description, ...reach].join(' ').trim();
          return { name: tool.name, description, inputSchema: parameters.jsonSchema, annotations: tool.annotations };
        }),
      ),
  };
}
