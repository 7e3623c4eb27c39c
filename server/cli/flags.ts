import { type Command, Option } from 'commander';
import type { ByField } from '../core/fields.js';

interface Flag {
  usage: string;
  help: string;
  /** Gathers the values of a flag that may be repeated. */
  gather?: (value: string, earlier?: string[]) => string[];
  /** The heading in `--help` of this flag and those after it. */
  heading?: string;
}

/** A flag for each field of an operation's input, so that a field without one fails to compile. */
export type Flags<Input> = ByField<Input, Flag>;

export function addFlags(command: Command, flags: Record<string, Flag>): Command {
  for (const { usage, help, gather, heading } of Object.values(flags)) {
    if (heading) command.optionsGroup(heading);
    const option = new Option(usage, help);
    command.addOption(gather ? option.argParser(gather) : option);
  }
  return command;
}

/** The values that the command was given, under the names of their fields. */
export function fieldsOf(command: Command, flags: Record<string, Flag>): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(flags).map(([field, { usage }]) => [
      field,
      command.getOptionValue(new Option(usage).attributeName()),
    ]),
  );
}
