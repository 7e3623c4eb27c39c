import { z } from 'zod';
import type { BrowserCommand } from '../../../core/browser/command.js';
import { byText } from './by-text.js';

const messagesSchema = z.array(z.object({ type: z.string().default('error'), text: z.string() }));

/** The field of a reply that holds what a command was asked for. */
const ANSWERS: Record<string, string> = {
  snapshot: 'snapshot',
  read: 'content',
  eval: 'result',
  find: 'text',
  'find nth': 'text',
  'get text': 'text',
  'get html': 'html',
  'get value': 'value',
  'get attr': 'value',
  'get count': 'count',
  'get styles': 'styles',
  'get title': 'title',
};

const FOUND_BY_ATTRIBUTE: Record<string, string> = {
  placeholder: 'placeholder',
  alt: 'alt',
  title: 'title',
  testid: 'data-testid',
};

/** A command as agent-browser must be given it: one or two commands of its own. */
export function stepsOf({ verb, args, flags }: BrowserCommand, picturePath: string): string[][] {
  const [first = '', second = ''] = args;
  if (verb === 'eval') return [['eval', '--base64', Buffer.from(first).toString('base64')]];
  if (verb === 'screenshot') return [['screenshot', ...flags, ...args, picturePath]];
  if (verb === 'find' && first === 'text') {
    const action = args[2] === 'text' ? ['get', 'text'] : [args[2] === 'hover' ? 'hover' : 'click'];
    return [[...action, byText(second, flags.includes('--exact'))]];
  }
  // Its own `find` by an attribute puts the text into a script, where an apostrophe ends the string.
  const attribute = verb === 'find' && FOUND_BY_ATTRIBUTE[first];
  if (attribute) return [['find', 'first', `[${attribute}="${escapeCss(second)}"]`, ...args.slice(2)]];
  if (verb === 'tab new') return [['tab', 'new', ...flags]];
  // Its own `check` clicks by script when the mouse fails, even through a dialog.
  if (verb === 'check' || verb === 'uncheck') return [['click', first]];
  // Its `get url` hangs while a dialog is open.
  if (verb === 'get url' || verb === 'tab list') return [];
  return [[...verb.split(' '), ...args, ...flags]];
}

/** A harmless command that reads the element which this command would act on. */
export function readingOf(command: BrowserCommand): string[][] {
  const { verb, args } = command;
  if (!verb.startsWith('find')) return [['get', 'attr', args[0] ?? '', 'id']];
  return stepsOf({ ...command, args: [...args.slice(0, 2), 'text'] }, '');
}

function escapeCss(text: string): string {
  return text.replace(/["\\\p{Cc}]/gu, (char) => `\\${char.charCodeAt(0).toString(16)} `);
}

/** What a command prints, as readable text. */
export function textOf({ verb, args }: BrowserCommand, result: Record<string, unknown>): string {
  const { lifecycle: _, ...fields } = result;
  const answer = fields[verb === 'is' ? String(args[0]) : (ANSWERS[verb] ?? '')];
  if (typeof fields.unserializable === 'string') return fields.unserializable;
  if (answer !== undefined) return typeof answer === 'string' ? answer : JSON.stringify(answer);
  if (verb === 'get box' || verb === 'dialog status') return JSON.stringify(fields);
  const messages = messagesSchema.safeParse(fields.messages ?? fields.errors).data;
  return messages ? messages.map(({ type, text }) => `[${type}] ${text}`).join('\n') : 'Done';
}
