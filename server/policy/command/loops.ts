import { type For, forEachChild, type SyntaxNode } from 'unbash';
import type { Command } from './command.js';
import { expandWord } from './posix-words.js';

/** The body is judged once for each value, so the values of a longer loop are left unknown. */
const MAX_LOOP = 24;

/** Tells the commands in a loop what values its variable takes. */
export function bindLoop(node: For, body: Command[], home: string): void {
  // An inner loop may leave another value in the variable, and a script has variables of its own.
  if (body.length > MAX_LOOP || hasLoopInside(node)) return;
  const loop = { name: node.name.value, values: (node.wordlist ?? []).flatMap((word) => expandWord(word, home)) };
  if (loop.values.length === 0 || loop.values.length > MAX_LOOP) return;
  const inScript = ({ wrapper }: Command): boolean => Boolean(wrapper && (wrapper.script || inScript(wrapper.command)));
  for (const command of body) if (!inScript(command)) command.loop = loop;
}

function hasLoopInside(parent: SyntaxNode): boolean {
  let found = false;
  forEachChild(parent, (child) => {
    found ||= child.type === 'For' || child.type === 'Select' || hasLoopInside(child);
  });
  return found;
}
