import { expect, test } from 'vitest';
import { signForAws } from '../../../server/reach/http/sign-aws.ts';

const KEYS = { access_key_id: 'AKIDEXAMPLE', secret_access_key: 'secret' };
const sign = (host, target = '/') =>
  signForAws({ method: 'GET', origin: `https://${host}`, target, headers: {} }, { type: 'aws' }, KEYS);

test.each([
  ['bedrock-runtime.us-west-2.amazonaws.com', 'us-west-2/bedrock'],
  ['iot.eu-west-1.amazonaws.com', 'eu-west-1/iot'],
  ['abc-ats.iot.eu-west-1.amazonaws.com', 'eu-west-1/iotdata'],
  ['runtime-v2-lex.eu-west-1.amazonaws.com', 'eu-west-1/lex'],
  ['metering.marketplace.eu-west-1.amazonaws.com', 'eu-west-1/aws-marketplace'],
  ['email-fips.us-east-2.amazonaws.com', 'us-east-2/ses'],
  ['iam.amazonaws.com', 'us-east-1/iam'],
  ['iam.us-gov.amazonaws.com', 'us-gov-west-1/iam'],
  ['ec2.cn-north-1.amazonaws.com.cn', 'cn-north-1/ec2'],
  ['lambda.eu-west-1.api.aws', 'eu-west-1/lambda'],
  ['abc.lambda-url.eu-west-1.on.aws', 'eu-west-1/lambda'],
  ['vpce-1-a.logs.eu-west-1.vpce.amazonaws.com', 'eu-west-1/logs'],
  ['search-a.eu-west-1.es.amazonaws.com', 'eu-west-1/es'],
  ['my.bucket.s3.dualstack.eu-west-1.amazonaws.com', 'eu-west-1/s3'],
  ['bucket.s3-eu-west-1.amazonaws.com', 'eu-west-1/s3'],
  ['eu-west-1.s3.amazonaws.com', 'us-east-1/s3'],
  ['abc.r2.cloudflarestorage.com', 'auto/s3'],
])('%s is signed for %s', async (host, scope) => {
  expect((await sign(host)).headers.authorization).toContain(`/${scope}/aws4_request`);
});

test.each([
  ['/releases/v1+b5.txt?a=b+c', '/releases/v1%2Bb5.txt?a=b+c'],
  ["/a%2b(1)!'*:@=%c3%a9%7E", '/a%2B%281%29%21%27%2A%3A%40%3D%C3%A9~'],
  ['/a//./100%', '/a//./100%25'],
])('the S3 key %s is sent as %s', async (typed, sent) => {
  expect((await sign('bucket.s3.amazonaws.com', typed)).target).toBe(sent);
});
