import { readAwsHost } from '../../core/apis/aws-host.js';
import type { Auth } from '../../core/connection-auth.js';
import { isObject } from '../../core/formats/json.js';
import { mediaTypeOf } from '../../core/formats/media-type.js';
import { matchesAnyReading } from './listed.js';
import {
  named,
  type Outgoing,
  parametersIn,
  READ,
  type RequestEffect,
  textOf,
  unambiguousJson,
  write,
} from './request.js';

const READING =
  /^(?:(?:Batch|Admin|Transact)?(?:Describe|Get|List)|Search|Lookup|Filter|Query|Scan|Select|Count|Estimate|Simulate|Validate)(?:[A-Z][A-Za-z\d]*)?$/;
/** Logs Insights has no other way to ask, and a query changes nothing. */
const ALSO_READING = new Set(['logs:StartQuery']);

/** The reading actions whose reply holds a password, a key, a token or a link that signs its holder in. */
const RETURNS_SECRET = [
  /(?:Token|Credentials|Password|PasswordData|SecretValue|PresignedURL|UploadURL|SessionEndpoint|APIKeys?)$/,
  /Credentials(?:For|With)|Tokens?(?:For|From)/,
  /^Get(?:BucketAccessKeys|(?:Instance|Compute)Access(?:Details)?|(?:ThirdParty)?JobDetails|DashboardUrl|DepotUrl)$/,
  /^Get(?:Connections?|ParametersFor\w+|ProcurementPortalPreference|VpnConnectionDeviceSampleConfiguration)$/,
  /^Describe(?:Directories|IdentityProvider|UserPoolClient|VirtualInterfaces|VpnConnections)$/,
];
/** The same for the services that name an operation by its path. */
const SECRET_PATHS: Record<string, string[]> = {
  amplify: ['/apps', '/apps/*', '/apps/*/branches/**'],
  apigateway: ['/apikeys/**', '/usageplans/*/keys/**'],
  awsssoportal: ['/federation/credentials'],
  connect: ['/user/federate/*'],
  datazone: ['/**/credentials', '/v2/domains/*/connections/*'],
  deadline: ['/**/*-roles'],
  'emr-serverless': ['/**/endpoint', '/**/dashboard'],
  'finspace-api': ['/credentials/**'],
  // A function comes with its environment.
  lambda: ['/*/functions', '/*/functions/*', '/*/functions/*/configuration', '/*/functions/*/versions'],
  mediapackage: ['/channels/**'],
  'pca-connector-scep': ['/challengePasswords/*'],
  s3: ['/v20180820/accessgrantsinstance/dataaccess'],
  wickr: ['/networks/*/oidc', '/networks/*/tdf'],
};
/** These take a POST to any path and ignore an action, which therefore proves nothing there. */
const IGNORES_ACTIONS = /^(?:s3|execute-api|lambda|es$|aoss|appsync|aps$)/;
const MAX_BODY_CHARS = 200_000;
const BY_PATH = /^\/service\/[\w.-]+\/operation\/(\w+)$/;

/** The effect of the action that a request names. Undefined where it names none that counts, and its method decides. */
export function awsEffect(request: Outgoing, auth: Auth): RequestEffect | undefined {
  const { url, method } = request;
  const host = readAwsHost(url.hostname);
  const service = host?.service ?? (auth.type === 'aws' ? auth.service : undefined);
  if ((request.body?.length ?? 0) > MAX_BODY_CHARS) {
    return write(`its body is longer than the ${MAX_BODY_CHARS} characters that are read`, 'an unread AWS action');
  }
  const actions = [...new Set(actionsIn(request))];

  const refused = actions.filter((action) => !READING.test(action) && !ALSO_READING.has(`${service}:${action}`));
  if (refused.length > 0) return write(`the AWS action ${named(refused)} is not known to read`, named(refused));
  const secret = actions.filter((action) => RETURNS_SECRET.some((it) => it.test(action)) || decrypts(action, request));
  if (secret.length > 0) return write(`the AWS action ${named(secret)} returns a secret`, named(secret));
  const opensSession = service?.startsWith('s3') && parametersIn(url.query).some(([name]) => name === 'session');
  if (opensSession) return write('the AWS action CreateSession returns a secret', 'CreateSession');
  if (service && Object.hasOwn(SECRET_PATHS, service) && matchesAnyReading(SECRET_PATHS[service] ?? [], [url.path])) {
    return write(`${url.path} returns a secret`);
  }

  const goesByAction = service && !IGNORES_ACTIONS.test(service) && !host?.isResource;
  const isRoot =
    url.path === '/' || BY_PATH.test(url.path) || (service === 'sqs' && /^\/\d{12}\/[\w.-]+$/.test(url.path));
  const isPlain =
    !request.headers['content-encoding'] && !mediaTypeOf(request.headers['content-type']).startsWith('multipart/');
  return actions.length > 0 && method === 'POST' && goesByAction && isRoot && isPlain ? READ : undefined;
}

/** Every place where one of AWS's protocols may find the action, whichever the service speaks. */
function actionsIn(request: Outgoing): string[] {
  const { url, headers } = request;
  // A body is read as a form whatever its label, since a service that speaks forms may do the same.
  const parameters = parametersIn(`${url.query}&${textOf(request)}`);
  const targets = [...Object.entries(headers), ...parameters].flatMap(([name, value]) =>
    /^x-amzn?-target$/i.test(name) ? value : [],
  );
  return [
    ...parameters.filter(([name]) => /^\s*(?:action|operation)\s*$/i.test(name)).map(([, value]) => value),
    ...targets.flatMap((list) => list.split(',')).map((target) => target.slice(target.lastIndexOf('.') + 1)),
    ...(BY_PATH.exec(url.path)?.slice(1) ?? []),
  ];
}

/** Parameter Store returns a SecureString in the clear only when it is asked to. */
function decrypts(action: string, request: Outgoing): boolean {
  if (!/^GetParameter(?:s|sByPath|History)?$/.test(action)) return false;
  const input = unambiguousJson(textOf(request));
  return !isObject(input) || Object.entries(input).some(([key, value]) => /decrypt/i.test(key) && value !== false);
}
