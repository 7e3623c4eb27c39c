import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createProgram } from '../../server/cli/program.ts';

const read = (path) => readFileSync(path, 'utf8');
const manifest = JSON.parse(read('package.json'));

test('every dependency is used by the server', () => {
  const files = readdirSync('server', { recursive: true }).filter((file) => /\.tsx?$/.test(file));
  const source = files.map((file) => read(`server/${file}`)).join('\n');
  const isUsed = (name) => new RegExp(`(from |import\\(|resolve\\()['\`]${name}['/]`).test(source);
  expect(Object.keys(manifest.dependencies).filter((name) => !isUsed(name))).toEqual([]);
});

test('the lock file matches the manifest, and ties no package to a registry', () => {
  const { packages } = JSON.parse(read('package-lock.json'));
  const { version, dependencies, devDependencies } = packages[''];
  expect({ ...manifest, version, dependencies, devDependencies }).toEqual(manifest);
  expect(Object.keys(packages).filter((path) => packages[path].resolved)).toEqual([]);
});

test('--help explains every command and option', () => {
  const all = (command) => [command, ...command.commands.flatMap(all)];
  const unexplained = all(createProgram({ version: manifest.version, serve() {} })).flatMap((command) => [
    ...(command.description() ? [] : [command.name()]),
    ...command.options.filter(({ description }) => !description).map(({ flags }) => `${command.name()} ${flags}`),
  ]);
  expect(unexplained).toEqual([]);
});
