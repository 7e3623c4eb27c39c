import type { Child } from 'hono/jsx';
import { listSignInMethods } from '../../../team/people/sign-in-methods.js';
import type { Visit } from '../../context.js';
import { Facts, When } from '../../display.js';
import { Card } from '../../shell.js';

export async function signInCard(c: Visit, member: string): Promise<Child> {
  const [methods] = await c.var.run(listSignInMethods, { member });
  if (!methods) return null;
  const { password, secondFactor, lastCodeAt, recoveryCodes, issuers } = methods;
  return (
    <Card title="How they sign in">
      <Facts
        of={{
          Password: password ? 'Set' : 'None',
          'Company account': issuers.join(', '),
          'Second factor': secondFactor ? `On, with ${recoveryCodes} of 10 recovery codes left` : 'Off',
          'Last code from the app': secondFactor && <When at={lastCodeAt} />,
        }}
      />
    </Card>
  );
}
