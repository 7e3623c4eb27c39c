import { isKnown } from '../../command/command.js';
import { type Catalogue, type Entry, type Given, NAMES, type Objection, valuesMatch, valuesOf } from '../entry.js';

const list: Entry = {
  options: '-alqs -fn= --all --latest --last= --quiet --size --filter= --format= --no-trunc --digests',
  operands: 'names',
};
const logs: Entry = {
  options: '-ft -n= --follow --timestamps --tail= --since~ --until~ --no-color --no-log-prefix',
  operands: 'names',
};
const stats: Entry = { options: '-a --all --no-stream --no-trunc --format=', operands: 'names' };
const described: Entry = { options: '-f= --format=', operands: 'names' };
const inspect: Entry = { options: '-s -f= --format= --type= --size', operands: 'names', check: checkTemplate };
const events: Entry = { options: '-f= --filter= --format= --since~ --until~' };
// Further operands are options for ps.
const top: Entry = { operands: /^\S*$/ };

const compose: Entry = {
  before: '-p= -f< --project-name= --file< --profile= --project-directory= --ansi=',
  commands: withLocalFiles({
    ps: { options: '-aq --all --quiet --services --status= --filter= --format= --no-trunc', operands: 'names' },
    'ls images version': { options: '-aq --all --quiet --short --format=', operands: 'names' },
    'top port': NAMES,
    logs,
    stats,
    // The whole configuration has the values of `.env` in it.
    config: {
      options: '-q --quiet --services --volumes --images --profiles --networks',
      needs: '--quiet --services -q --volumes --images --profiles --networks',
    },
  }),
};

/** Compose clones a file that is named like a repository, and one that comes from a pipe may include such a file. */
function withLocalFiles(commands: Catalogue): Catalogue {
  const check = (given: Given): Objection => valuesMatch(given, '-f --file', /^(?!=?github\.com\/).*\.ya?ml$/);
  return Object.fromEntries(Object.entries(commands).map(([names, entry]) => [names, { ...entry, check }]));
}

/** No option that names another daemon is listed, nor `history`, which shows an image's environment and build arguments. */
export const CONTAINERS: Catalogue = {
  'docker podman': {
    commands: {
      'ps images': list,
      'version info': described,
      'port diff': NAMES,
      logs,
      stats,
      top,
      inspect,
      events,
      compose,
      container: { commands: { 'ls list ps': list, 'port diff': NAMES, logs, stats, top, inspect } },
      image: { commands: { 'ls list': list, inspect } },
      'network volume': { commands: { 'ls list': list, inspect: described } },
      system: { commands: { df: { options: '-v --verbose --format=' }, info: described, events } },
      'service stack node': { commands: { 'ls ps services': list, logs } },
      context: { commands: { 'ls show': {} } },
    },
  },
  'docker-compose': compose,
  crictl: {
    commands: {
      'ps pods images stats': { options: '-aq -o= --all --quiet --name= --state= --namespace=', operands: 'names' },
      // `info` prints the passwords of the runtime's registries.
      version: {},
      logs: { options: '-fpt --follow --previous --timestamps --tail= --since=', operands: 'names' },
    },
  },
};

/** The whole object, which `.` and `$` stand for, and the parts of it that hold the environment. */
const SHOWS_ENVIRONMENT = /Env|Spec|(?<![\w)])\.(?!\w)|\$(?![a-z])|(?<!Host|Log)Config(?!\.[A-Z])/;

function checkTemplate(given: Given): Objection {
  const templates = valuesOf(given, '-f --format');
  const narrow = templates.every(
    ({ shape }) => isKnown(shape) && shape.includes('{{') && !SHOWS_ENVIRONMENT.test(shape),
  );
  if (templates.length > 0 && narrow) return undefined;
  return "`inspect` prints a container's environment, unless `--format` picks other fields, as `{{json .State}}` does";
}
