import type { IncomingMessage, ServerResponse } from 'node:http';
import type Provider from 'oidc-provider';
import { errors, type Interaction } from 'oidc-provider';
import type { AuditLog } from '../core/audit.js';
import { ReacherError } from '../core/errors.js';
import type { Member } from '../core/member.js';
import type { Db } from '../store/engine/db.js';
import { vouchedUntil } from '../store/identities.js';
import { updateOauth } from '../store/oauth.js';
import { hashToken } from '../vault/tokens.js';
import { LOOPBACK_HOSTS, SCOPE } from './resource.js';

interface NodeRequest {
  incoming: IncomingMessage;
  outgoing: ServerResponse;
}

export interface ConsentRequest {
  /** Chosen by the client itself, so it proves nothing. */
  clientName: string;
  /** The host that serves the client's metadata document, which does prove something. */
  publisher?: string;
  /** Where the code will be sent. */
  redirectHost: string;
  redirectsLocally: boolean;
}

/** The step of an authorization where a signed-in member says yes or no. */
export interface Consents {
  read(request: NodeRequest): Promise<ConsentRequest>;
  /** Returns the URL where the authorization goes on. */
  answer(request: NodeRequest, member: Member, allowed: boolean): Promise<string>;
}

interface Dependencies {
  provider: Provider;
  db: Db;
  audit: AuditLog;
  companyDays: number | undefined;
}

export function createConsents({ provider, db, audit, companyDays }: Dependencies): Consents {
  async function interactionOf({ incoming, outgoing }: NodeRequest): Promise<Interaction> {
    return provider.interactionDetails(incoming, outgoing).catch((error: unknown) => {
      if (!(error instanceof errors.SessionNotFound)) throw error;
      throw new ReacherError('not_found', 'This request to connect has expired, or began in another browser', {
        hint: 'Go back to the app and connect again.',
      });
    });
  }

  async function describe({ params }: Interaction): Promise<ConsentRequest> {
    const client = await provider.Client.find(String(params.client_id));
    const redirect = new URL(String(params.redirect_uri));
    const isWeb = /^https?:$/.test(redirect.protocol);
    return {
      clientName: client?.clientName?.replace(/\p{C}/gu, '').trim().slice(0, 80) || 'An unnamed app',
      publisher: URL.parse(String(params.client_id))?.host,
      redirectHost: isWeb ? redirect.host : `${redirect.protocol}//${redirect.host}`,
      redirectsLocally: !isWeb || LOOPBACK_HOSTS.includes(redirect.hostname),
    };
  }

  async function grant({ params }: Interaction, member: Member, client: string): Promise<string> {
    const clientId = String(params.client_id);
    const granted = new provider.Grant({ accountId: member.id, clientId });
    granted.addOIDCScope(String(params.scope));
    for (const resource of [params.resource].flat()) granted.addResourceScope(String(resource), SCOPE);
    const expiresAt = await vouchedUntil(db, member.id, companyDays);
    const grantId = await granted.save();
    await updateOauth(db, 'Grant', hashToken(grantId), { client, expiresAt });
    return grantId;
  }

  return {
    read: async (request) => describe(await interactionOf(request)),
    async answer(request, member, allowed) {
      const interaction = await interactionOf(request);
      const { clientName, publisher, redirectHost } = await describe(interaction);
      const client = `${clientName} (${publisher ?? redirectHost})`;
      const outcome = allowed ? 'ok' : 'refused';
      await audit.append({
        kind: 'signin',
        action: 'consent',
        member: member.email,
        client,
        target: redirectHost,
        outcome,
      });
      const result = allowed
        ? {
            login: { accountId: member.id, remember: false },
            consent: { grantId: await grant(interaction, member, client) },
          }
        : { error: 'access_denied', error_description: 'The member declined' };
      return provider.interactionResult(request.incoming, request.outgoing, result);
    },
  };
}
