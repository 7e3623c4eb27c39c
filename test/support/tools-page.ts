import { parametersOf } from '../../server/calls/arguments.ts';
import { viewSchemaOf } from '../../server/calls/shape/view.ts';
import { tools } from '../../server/tools/index.ts';

const cell = (text) => text.replace(/[|*<]/g, '\\$&');

function typeOf({ enum: values, type, anyOf, items, minimum, maximum }) {
  if (anyOf) return anyOf.map(typeOf).join(', ');
  if (values) return values.map((it) => `\`${it}\``).join(', ');
  if (items) return `list of ${items.type}s`;
  const range = minimum !== undefined && maximum !== undefined ? `, ${minimum} to ${maximum}` : '';
  return type + range;
}

function table({ properties, required }, keeps) {
  const rows = Object.entries(properties)
    .filter(([name]) => keeps(name))
    .map(([name, it]) => {
      const fallback = it.default === undefined ? '' : `\`${it.default}\``;
      return [`\`${name}\``, typeOf(it), required?.includes(name) ? 'required' : fallback, cell(it.description ?? '')];
    });
  const lines = [['Parameter', 'Type', 'Default', 'Note'], ['---', '---', '---', '---'], ...rows];
  return lines.map((line) => `| ${line.join(' | ')} |`.replace(/ {2,}/g, ' ')).join('\n');
}

/** Writes what stands between `<!-- schema: NAME -->` and `<!-- end -->` again, from the code. */
export function withSchemas(page) {
  const shared = (name) => name in viewSchemaOf({}).shape;
  return page.replace(/(<!-- schema: (\w+) -->\n).*?(<!-- end -->)/gs, (_, start, name, end) => {
    if (name === 'all') return `${start}${table(parametersOf(tools[0]).jsonSchema, shared)}\n${end}`;
    const tool = tools.find((it) => it.name === name);
    const own = table(parametersOf(tool).jsonSchema, (it) => !shared(it));
    return `${start}> ${cell(tool.description)}\n\n${own}\n${end}`;
  });
}
