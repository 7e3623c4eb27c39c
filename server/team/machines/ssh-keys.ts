import { z } from 'zod';
import { credentialBinding } from '../../core/credential.js';
import { ReacherError } from '../../core/errors.js';
import { sshKeyLabel } from '../../core/host.js';
import { emailSchema } from '../../core/member.js';
import { deleteCredentials, saveCredential } from '../../store/credentials.js';
import { change, query } from '../operation.js';
import { removed, subjectOf } from '../subject.js';

const whose = z.object({ member: emailSchema.optional() });

const keySchema = z.object({
  member: z.string(),
  publicKey: z.string(),
  fingerprint: z.string(),
  source: z.enum(['generated', 'imported', 'environment']),
});

export const showSshKey = query({
  name: 'ssh_key.show',
  summary: "A member's public key, which is made if they have none",
  route: 'GET /ssh-keys/:member',
  who: 'member',
  input: whose,
  output: keySchema,
  async read(context, input) {
    const member = await subjectOf(context, input.member);
    return { member: member.email, ...(await context.reach.ssh.keyOf(member)) };
  },
});

export const importSshKey = change({
  name: 'ssh_key.import',
  summary: "Replace a member's key with a private key that has no passphrase",
  route: 'PUT /ssh-keys/:member',
  who: 'member',
  input: whose.extend({ privateKey: z.string().max(16_384) }).strict(),
  output: keySchema,
  async change(context, input) {
    const member = await subjectOf(context, input.member);
    const { privateKey, ...key } = await context.reach.ssh.readKey(input.privateKey, member);
    const label = sshKeyLabel(member.id, 'imported');
    await saveCredential(context.db, { ...label, sealed: context.vault.seal(privateKey, credentialBinding(label)) });
    return { result: { member: member.email, ...key }, target: member.email, detail: { fingerprint: key.fingerprint } };
  },
});

export const removeSshKey = change({
  name: 'ssh_key.remove',
  summary: "Delete a member's stored key; a new one is made when they next need one",
  route: 'DELETE /ssh-keys/:member',
  who: 'member',
  input: whose,
  output: removed,
  async change(context, input) {
    const { id, email } = await subjectOf(context, input.member);
    const count = await deleteCredentials(context.db, { kind: 'ssh', memberId: id });
    if (count === 0) throw new ReacherError('not_found', `No key is stored for ${email}`);
    return { result: { removed: email }, target: email };
  },
});
