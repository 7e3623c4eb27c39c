import { readdirSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join, parse, resolve, sep } from 'node:path';
import type { Command } from 'commander';
import { ReacherError } from '../core/errors.js';
import { inFile } from '../core/formats/file-text.js';
import { visible } from '../core/formats/text.js';
import { importedSchema } from '../core/team-file.js';
import type { Api } from './client.js';
import { printDifferences, tellChanges } from './differences.js';
import { print, readText } from './terminal.js';

type Related = Map<string, { name: string; text: string }[]>;

export function hostImportCommand(host: Command, api: Api): void {
  host
    .command('import')
    .description('register the hosts of a file, all or nothing; it grants and removes nothing')
    .option('--ssh-config <file>', 'such as ~/.ssh/config, with the files that it includes')
    .option('--ansible <file>', 'an inventory in INI or YAML, with the group_vars and host_vars beside it')
    .option('--dry-run', 'show the difference, and change nothing')
    .action(async ({ sshConfig, ansible, dryRun }: { sshConfig?: string; ansible?: string; dryRun?: boolean }) => {
      const file = sshConfig ?? ansible;
      if (!file || (sshConfig && ansible))
        throw new ReacherError('invalid_input', 'Give --ssh-config FILE or --ansible FILE');
      if (statSync(file, { throwIfNoEntry: false })?.isDirectory()) {
        throw new ReacherError('invalid_input', `${file} is a directory`, {
          hint: 'Give one file in it at a time, such as its hosts. The files that it draws on are found beside it.',
        });
      }
      try {
        const text = await readText(file);
        const related = await (sshConfig ? includedBy(text, dirname(file), new Map()) : variablesIn(dirname(file)));
        const input = {
          format: sshConfig ? 'ssh-config' : 'ansible',
          text,
          related: Object.fromEntries(related),
          dryRun,
        };
        const { differences, omissions } = await api.call('POST', '/host-imports', input, importedSchema);
        printDifferences(differences);
        for (const { what, why } of omissions) print(visible(`! not imported: ${what}: ${why}`));
        tellChanges(differences, dryRun);
      } catch (error) {
        throw inFile(file, error);
      }
    });
}

/** ssh looks for a relative path in ~/.ssh. A config that was copied elsewhere has its files beside it. */
async function includedBy(text: string, dir: string, related: Related): Promise<Related> {
  const { directivesOf } = await import('../core/formats/ssh-config.js');
  for (const pattern of directivesOf(text).flatMap(({ keyword, words }) => (keyword === 'include' ? words : []))) {
    if (related.has(pattern)) continue;
    const path = pattern.replace(/^(~|%d|\$\{HOME\})(?=[\\/])/, homedir());
    const places = isAbsolute(path) ? [path] : [resolve(dir, path), resolve(homedir(), '.ssh', path)];
    const files = await readAll(places.map(filesMatching).find((found) => found.length > 0) ?? []);
    related.set(pattern, files);
    for (const { name, text: inner } of files) {
      await includedBy(inner, dir, related).catch((error: unknown) => Promise.reject(inFile(name, error)));
    }
  }
  return related;
}

async function variablesIn(dir: string): Promise<Related> {
  const related: Related = new Map();
  for (const folder of ['group_vars', 'host_vars']) {
    for (const entry of entriesOf(join(dir, folder))) {
      const path = join(dir, folder, entry);
      const inside = entriesOf(path).filter((it) => /^[^.]+(\.(ya?ml|json))?$/.test(it));
      const key = `${folder}/${basename(entry).replace(/\.(ya?ml|json)$/, '')}`;
      const files = await readAll([path, ...inside.map((it) => join(path, it))].filter(isFile));
      related.set(key, [...(related.get(key) ?? []), ...files]);
    }
  }
  return related;
}

function readAll(paths: string[]): Promise<{ name: string; text: string }[]> {
  return Promise.all(paths.map(async (name) => ({ name, text: await readText(name) })));
}

/** Node 20 has no glob. */
function filesMatching(pattern: string): string[] {
  const { root } = parse(pattern);
  let found = [root];
  for (const part of pattern.slice(root.length).split(sep)) {
    const source = part
      .replace(/[.+^${}()|\\]/g, '\\$&')
      .replaceAll('*', '.*')
      .replaceAll('?', '.');
    const namesIn = (dir: string): string[] =>
      /[*?]|\[.+\]/.test(part) ? entriesOf(dir).filter((name) => new RegExp(`^${source}$`).test(name)) : [part];
    found = found.flatMap((dir) => namesIn(dir).map((name) => join(dir, name)));
  }
  return found.filter(isFile);
}

function entriesOf(dir: string): string[] {
  const isFolder = statSync(dir, { throwIfNoEntry: false })?.isDirectory();
  return isFolder
    ? readdirSync(dir)
        .filter((name) => !name.startsWith('.'))
        .sort()
    : [];
}

function isFile(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
}
