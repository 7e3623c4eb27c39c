import { isKnown } from '../../command/command.js';
import { quoted } from '../../command/quoted.js';
import { type Catalogue, type Given, NAMES, notSpelledOut, type Objection, valuesMatch, valuesOf } from '../entry.js';

const SELECT = '-A -l= --all-namespaces --selector= --field-selector= --chunk-size=';
const PRINT = '-o= --output= --no-headers --sort-by= --template= --show-managed-fields';

/** A context is one that the account's own configuration holds. Another server, configuration or identity is not listed. */
export const KUBERNETES: Catalogue = {
  kubectl: {
    options: '-n= --namespace= --context= --request-timeout=',
    commands: {
      get: {
        options: `${SELECT} ${PRINT} -w -L= --watch --watch-only --label-columns= --show-labels --show-kind --ignore-not-found
          --raw=`,
        operands: 'names',
        check: checkResources,
      },
      describe: { options: `${SELECT} --show-events`, operands: 'names', check: checkResources },
      logs: {
        options: `-fp -cl= --all-containers --all-pods --container= --follow --ignore-errors --limit-bytes= --max-log-requests=
          --prefix --previous --selector= --since= --since-time~ --tail= --timestamps`,
        operands: 'names',
      },
      top: { options: `${SELECT} --containers --no-headers --sort-by= --sum`, operands: 'names' },
      events: { options: `${SELECT} ${PRINT} -w --watch --for= --types=`, check: checkResources },
      rollout: { commands: { 'status history': { options: '-w --watch --revision= --timeout=', operands: 'names' } } },
      auth: { commands: { 'can-i': { options: '-Aq --list --all-namespaces', operands: 'names' }, whoami: {} } },
      config: { commands: { 'current-context get-contexts get-clusters': NAMES, view: { options: '--minify' } } },
      explain: { options: '--recursive --api-version=', operands: 'names' },
      'api-resources api-versions': { options: '-o= --api-group= --namespaced --verbs= --no-headers' },
      version: { options: '-o= --output= --client --short' },
      'cluster-info': {},
    },
  },
  // A release's values and manifest hold its secrets, and so does `status` as JSON or YAML.
  helm: {
    options: '-n= --namespace= --kube-context=',
    commands: {
      'list ls': {
        options: `-aAdqr -fmlo= --all --all-namespaces --date --reverse --short --deployed --failed --pending --superseded
          --uninstalled --filter= --max= --selector= --output=`,
      },
      status: { options: '--revision= --show-desc --show-resources', operands: 'names' },
      'history hist': { options: '-o= --max= --output=', operands: 'names' },
      get: { commands: { metadata: { options: '-o= --revision= --output=', operands: 'names' } } },
      'repo plugin': { commands: { 'list ls': {} } },
      search: { commands: { repo: { options: '-l --versions --version=', operands: 'names' } } },
      version: { options: '--short' },
    },
  },
};

function checkResources(given: Given): Objection {
  const unsure = given.operands.find((word) => !isKnown(word.shape) && !valuesOf(given, '--raw').includes(word));
  if (unsure) return notSpelledOut(unsure);
  const secret = given.operands.find(({ shape }) => /(^|,)\s*secrets?\s*($|[,./])/i.test(shape));
  if (secret) return `${quoted(secret.text)} holds secrets`;
  return (
    // Such a format prints the file that it names.
    valuesMatch(given, '-o --output', /^(?!=?[\w-]*file)/i) ??
    valuesMatch(given, '--raw', /^\/(healthz|livez|readyz|version|metrics)(\?verbose)?$/)
  );
}
