import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';

/** What each folder of server/ may import, besides itself and core/. These walls are the security design. */
const MAY_IMPORT = {
  'main.ts': 'cli service settings',
  service: 'api auth calls console mcp net policy reach settings store team tools vault',
  settings: 'auth policy',
  mcp: 'auth calls',
  calls: 'policy store',
  reach: 'net policy vault',
  api: 'auth team',
  console: 'auth team',
  cli: 'team:types',
  team: 'policy store vault',
  auth: 'store vault',
};
/** Only store/ speaks to the database, and these folders do no I/O. */
const DATABASE = /^(pg$|drizzle-orm|@electric-sql\/)/;
const PURE = ['core', 'policy', 'tools'];
const IO = /^(node:(fs|https?|net|tls|dns|child_process)\b|undici$)/;
const MAX_FILES = 30;

const IMPORT = /^(?:import|export) (type )?(?:[\w\s{},*$]+ from )?'([^']+)'|\bimport\('([^']+)'\)/gm;
const filesIn = (root) => readdirSync(root, { recursive: true, encoding: 'utf8' }).filter((it) => /\.tsx?$/.test(it));
const folderOf = (file) => file.split('/')[0];

const imports = filesIn('server').flatMap((file) =>
  [...readFileSync(join('server', file), 'utf8').matchAll(IMPORT)].map(([, typesOnly, fixed, dynamic]) => {
    const name = fixed ?? dynamic;
    const path = join(dirname(file), name).replace(/\.js$/, '.ts');
    const target = name.startsWith('.') && (existsSync(join('server', path)) ? path : `${path}x`);
    return { file, name, target, typesOnly };
  }),
);

function isAllowed({ file, name, target, typesOnly }) {
  const from = folderOf(file);
  if (!target) return !(DATABASE.test(name) && from !== 'store') && !(IO.test(name) && PURE.includes(from));
  const to = folderOf(target);
  // No tool builds on another.
  if (to === 'tools' && from === 'tools') return file === 'tools/index.ts' || target.startsWith('tools/support/');
  const allowed = [from, 'core', ...(MAY_IMPORT[from]?.split(' ') ?? [])];
  return allowed.includes(to) || Boolean(typesOnly && allowed.includes(`${to}:types`));
}

test('each folder imports only what it may', () => {
  expect(imports).toContainEqual(expect.objectContaining({ file: 'main.ts', target: 'service/serve.ts' }));
  expect(imports.filter((it) => !isAllowed(it)).map(({ file, name }) => `${file} imports ${name}`)).toEqual([]);
});

test('no files import each other in a circle, types included', () => {
  const circles = [];
  const done = new Set();
  function visit(file, trail) {
    if (trail.includes(file)) circles.push([...trail.slice(trail.indexOf(file)), file].join(' -> '));
    if (done.has(file)) return;
    done.add(file);
    for (const { target } of imports.filter((it) => it.file === file && it.target)) visit(target, [...trail, file]);
  }
  for (const { file } of imports) visit(file, []);
  expect(circles).toEqual([]);
});

test(`no folder holds more than ${MAX_FILES} files`, () => {
  const folders = ['server', 'test'].flatMap((root) => filesIn(root).map((file) => dirname(join(root, file))));
  const crowded = [...new Set(folders)].filter((name) => folders.filter((it) => it === name).length > MAX_FILES);
  expect(crowded).toEqual([]);
});
