/** What the name of an AWS endpoint says. */
export interface AwsHost {
  /** The name that requests are signed with. */
  service: string;
  region: string | undefined;
  /** Whether it names a customer's bucket, gateway or cluster, and not the service's own API. */
  isResource: boolean;
}

const SUFFIX = /\.(?:amazonaws\.com(?:\.cn)?|(?:api|on)\.aws)$/;
const REGION = /^[a-z]{2,4}(?:-[a-z]+)+-\d+$/;
const OWN_PREFIX = /^(?:api|streams|query|ingest|metering|entitlement)?$/;

/** The endpoints that AWS's SDKs sign with a name other than their last label. The first match wins. */
const SIGNING_NAMES: [endpoint: RegExp, service: string][] = [
  [/(?:^|\.)s3-object-lambda$/, 's3-object-lambda'],
  [/(?:^|\.)s3-outposts$/, 's3-outposts'],
  [/(?:^|\.)s3express-[\w-]+$/, 's3express'],
  [/(?:^|\.)s3(?:-[\w-]+)?$/, 's3'],
  [/^acm-acme$/, 'acm'],
  [/^aos$/, 'es'],
  [/^arc-recovery-control-config$/, 'route53-recovery-control-config'],
  [/^arc-region-switch-control-plane$/, 'arc-region-switch'],
  [/^agent-registry-control$/, 'agent-registry'],
  [/^appconfigdata$/, 'appconfig'],
  [/^appstream2$/, 'appstream'],
  [/\.appsync-api$/, 'appsync'],
  [/^aps-workspaces$/, 'aps'],
  [/^bedrock-agentcore-control$/, 'bedrock-agentcore'],
  [/^bedrock-(?:runtime|(?:agent|data-automation)(?:-runtime)?)$/, 'bedrock'],
  [/^cassandra-streams$/, 'cassandra'],
  [/-chime$/, 'chime'],
  [/^cloudhsmv2$/, 'cloudhsm'],
  [/^cloudsearchdomain$/, 'cloudsearch'],
  [/^cloudwatch-omni$/, 'cloudwatch'],
  [/^contact-lens$/, 'connect'],
  [/^data-signer$/, 'signer'],
  [/^efs$/, 'elasticfilesystem'],
  [/^(?:email|mail-manager)$/, 'ses'],
  [/^eventsv2$/, 'events'],
  [/^forecastquery$/, 'forecast'],
  [/^git-codecommit$/, 'codecommit'],
  [/^greengrass-ats\.iot$/, 'greengrass'],
  [/^iam-toolbox$/, 'iam'],
  [/^api\.(?:tunneling\.iot|iot-tunneling)$/, 'IoTSecuredTunneling'],
  [/\.jobs\.iot$/, 'iot-jobs-data'],
  [/\.iot$/, 'iotdata'],
  [/^ivsrealtime$/, 'ivs'],
  [/^kafka-api$/, 'kafka'],
  [/\.lambda-url$/, 'lambda'],
  [/-v2-lex$/, 'lex'],
  [/^maps\.geo$/, 'geo-maps'],
  [/^places\.geo$/, 'geo-places'],
  [/^routes\.geo$/, 'geo-routes'],
  [/(?:^|[.-])marketplace$/, 'aws-marketplace'],
  [/^memory-db$/, 'memorydb'],
  [/^migrationhub-config$/, 'mgh'],
  [/^mturk-requester-sandbox$/, 'mturk-requester'],
  [/^oidc$/, 'sso-oauth'],
  [/^participant\.connect$/, 'execute-api'],
  [/^partnercentral-prm$/, 'partnercentral'],
  [/^personalize-(?:events|runtime)$/, 'personalize'],
  [/^pinpoint$/, 'mobiletargeting'],
  [/^portal\.sso$/, 'awsssoportal'],
  [/^queue$/, 'sqs'],
  [/^(?:search|streams)-dynamodb$/, 'dynamodb'],
  [/^servicecatalog-appregistry$/, 'servicecatalog'],
  [/^sms-voice\.pinpoint$/, 'sms-voice'],
  [/^sync-states$/, 'states'],
  [/^timestream-(?:query|ingest)$/, 'timestream'],
  [/^transcribestreaming$/, 'transcribe'],
  [/^wellarchitected-agent$/, 'wellarchitected'],
];

/** Undefined for a host that is not AWS's. */
export function readAwsHost(hostname: string): AwsHost | undefined {
  if (!SUFFIX.test(hostname)) return undefined;
  const labels = hostname
    .replace(SUFFIX, '')
    .replace(/^vpce-[^.]+\.(.*)\.vpce$|\.vpce$/, '$1')
    .replace(/\.(?:dualstack|global)\b|-fips\b/g, '')
    .split('.');
  const region = takeRegion(labels);
  const endpoint = labels.join('.');
  const service = SIGNING_NAMES.find(([pattern]) => pattern.test(endpoint))?.[1] ?? labels.at(-1) ?? '';
  return { service, region, isResource: !OWN_PREFIX.test(labels.slice(0, -1).join('.')) };
}

/** The region comes last, or as in `NAME.REGION.es` before the service. Before `s3` stands a bucket, whatever its name. */
function takeRegion(labels: string[]): string | undefined {
  const last = labels.at(-1) ?? '';
  if (/^s3(?:-|$)/.test(last)) return REGION.test(last.slice(3)) ? last.slice(3) : undefined;
  if (last === 'us-gov') return labels.pop() && (takeRegion(labels) ?? 'us-gov-west-1');
  const index = [-1, -2].find((at) => REGION.test(labels.at(at) ?? ''));
  return index === undefined ? undefined : labels.splice(index, 1)[0];
}
