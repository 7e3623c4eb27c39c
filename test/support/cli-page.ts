// Writes docs/cli.md from the commands as the program defines them.
import { createProgram } from '../../server/cli/program.ts';

const OPENING = `# The CLI

\`\`\`sh
reacher member add dev@example.com --group oncall    # in a clone, write npx reacher
reacher rule list --host web --json
\`\`\`

This page is generated from the program, and \`--help\` after any command says the same. Every \`list\` takes \`--json\`. A command
that fails exits with 1. [Operations](operations.md#the-cli-and-the-admin-api) tells how to use the CLI from another machine.
`;

const cell = (text) => text.replace(/[|*<]/g, '\\$&');
const code = (text) => `\`${text.replaceAll('|', '\\|')}\``;
const argumentOf = (argument) => {
  const name = argument.name().toUpperCase() + (argument.variadic ? '…' : '');
  return argument.required ? name : `[${name}]`;
};
const optionOf = ({ flags, description }) =>
  `${code(flags.replace(/<(.+)>/, (_, value) => value.toUpperCase()))} ${cell(description)}`;

/** A command that has all the options of an earlier one refers to it. */
function optionsOf(command, earlier) {
  const linesOf = (it) =>
    it.options.filter(({ hidden, long }) => !hidden && !(it.name() === 'list' && long === '--json')).map(optionOf);
  const lines = linesOf(command);
  for (const other of earlier) {
    const shared = linesOf(other).filter((line) => lines.includes(line));
    if (shared.length < 4) continue;
    const lacking = linesOf(other).filter((line) => !lines.includes(line));
    const but = lacking.length ? ` but ${lacking.map((line) => `${/^`[\w-]+/.exec(line)[0]}\``).join(', ')}` : '';
    return [`Those of ${code(other.name())}${but}`, ...lines.filter((line) => !shared.includes(line))];
  }
  return lines;
}

function table(commands) {
  const rows = commands.map((command, index) => {
    const names = [command.parent.parent ? command.parent.name() : [], command.name()].flat();
    const usage = code([...names, ...command.registeredArguments.map(argumentOf)].join(' '));
    const aliases = command.aliases().map((alias) => ` (or ${code(alias)})`);
    const options = optionsOf(command, commands.slice(0, index)).join('<br>');
    return `| ${usage}${aliases.join('')} | ${cell(command.description())} | ${options} |`;
  });
  return ['| Command | Does | Options |', '| --- | --- | --- |', ...rows].join('\n');
}

export function cliPage() {
  const { commands } = createProgram({ version: '0' });
  const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;
  const nouns = commands
    .filter((it) => it.commands.length > 0)
    .map((noun) => `## ${noun.name()}\n\n${sentence(noun.description())}\n\n${table(noun.commands)}\n`);
  const single = table(commands.filter((it) => it.commands.length === 0));
  return [OPENING, `## The service and the team\n\n${single}\n`, ...nouns].join('\n');
}
