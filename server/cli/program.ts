import { Command, CommanderError } from 'commander';
import { loggable, ReacherError } from '../core/errors.js';
import { visible } from '../core/formats/text.js';
import { applyCommands } from './apply.js';
import { approvalCommands } from './approvals.js';
import { auditCommands } from './audit.js';
import { connectionCommands } from './connections.js';
import { dataCommands } from './data.js';
import { type DoctorDependencies, doctorCommand } from './doctor.js';
import { fileCommands } from './files.js';
import { hostCommands } from './hosts.js';
import { memberCommands } from './members.js';
import { noteCommands } from './notes.js';
import { pauseCommands } from './pause.js';
import { ruleCommands } from './rules.js';
import { siteLoginCommands } from './site-logins.js';
import { switchCommands } from './switches.js';
import { tell } from './terminal.js';
import { tokenCommands } from './tokens.js';

const COMMANDS = [
  memberCommands,
  tokenCommands,
  connectionCommands,
  hostCommands,
  siteLoginCommands,
  ruleCommands,
  approvalCommands,
  auditCommands,
  noteCommands,
  fileCommands,
  switchCommands,
  pauseCommands,
];

interface Dependencies extends DoctorDependencies {
  version: string;
  serve(): Promise<void>;
  restore(file: string): Promise<number>;
  variable(name: string): string | undefined;
}

export function createProgram(dependencies: Dependencies): Command {
  const { api, version, serve, restore, variable } = dependencies;
  const program = new Command('reacher')
    .description("One MCP URL that lets a team's Claude reach its machines, APIs, notes and a browser.")
    .version(version)
    .exitOverride()
    .showHelpAfterError('Add --help to see the usage.');
  program.command('serve').description('run the service; the other commands talk to it').action(serve);
  for (const add of COMMANDS) add(program, api);
  dataCommands(program, api, restore);
  applyCommands(program, api, variable);
  doctorCommand(program, dependencies);
  return program;
}

/** Runs one command, and words its failure. Resolves to the exit code. */
export async function runProgram(args: string[], dependencies: Dependencies): Promise<number> {
  try {
    await createProgram(dependencies).parseAsync(args, { from: 'user' });
    return 0;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode;
    // A message may quote a host or an API, whose escape codes a terminal would obey.
    tell(
      visible(error instanceof ReacherError ? [error.message, error.hint ?? []].flat().join('\n') : loggable(error)),
    );
    return 1;
  }
}
