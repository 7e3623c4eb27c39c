import { z } from 'zod';
import { ReacherError } from '../../core/errors.js';
import { addAuthorityKey, authorityKeys, deleteAuthorityKey } from '../../store/ssh-authority.js';
import { type Context, change, query } from '../operation.js';
import { nothing } from '../subject.js';

const keySchema = z.object({ publicKey: z.string(), fingerprint: z.string(), createdAt: z.date() });
const authoritySchema = keySchema.extend({
  previous: keySchema.nullable().describe('During a rotation: the older key, which logins still use too'),
});

async function authorityOf({ db, reach }: Context): Promise<z.infer<typeof authoritySchema>> {
  const [current, previous = null] = (await authorityKeys(db)).map(({ sealed, createdAt }) => ({
    ...reach.ssh.authority.describe(sealed),
    createdAt,
  }));
  if (!current) throw new Error('The SSH authority has no key');
  return { ...current, previous };
}

export const showSshAuthority = query({
  name: 'ssh_ca.show',
  summary: "The public key of the team's SSH certificate authority, which is made if there is none",
  route: 'GET /ssh-ca',
  who: 'admin',
  input: nothing,
  output: authoritySchema,
  async read(context) {
    const { db, reach, record } = context;
    const isNew =
      (await authorityKeys(db)).length === 0 && (await addAuthorityKey(db, 1, reach.ssh.authority.generate()));
    const authority = await authorityOf(context);
    if (isNew) await record({ action: 'ssh_ca.create', target: authority.fingerprint });
    return authority;
  },
});

export const rotateSshAuthority = change({
  name: 'ssh_ca.rotate',
  summary: 'Give the SSH authority a new key; logins use the previous one too until it is retired',
  route: 'POST /ssh-ca/rotate',
  who: 'admin',
  input: nothing,
  output: authoritySchema,
  async change(context) {
    const [current, previous] = await authorityKeys(context.db);
    if (previous) {
      throw new ReacherError('conflict', 'The last rotation is not finished', {
        hint: 'Once every host trusts the current key, run: reacher ssh-ca --retire',
      });
    }
    await addAuthorityKey(context.db, (current?.generation ?? 0) + 1, context.reach.ssh.authority.generate());
    const result = await authorityOf(context);
    return { result, target: result.fingerprint, detail: { previous: result.previous?.fingerprint } };
  },
});

export const retireSshAuthority = change({
  name: 'ssh_ca.retire',
  summary: "Finish a rotation: delete the SSH authority's previous key",
  route: 'POST /ssh-ca/retire',
  who: 'admin',
  input: nothing,
  output: authoritySchema,
  async change(context) {
    const [, previous] = await authorityKeys(context.db);
    if (!previous) {
      throw new ReacherError('conflict', 'The SSH authority has no previous key', {
        hint: 'A rotation begins with: reacher ssh-ca --rotate',
      });
    }
    await deleteAuthorityKey(context.db, previous.generation);
    return {
      result: await authorityOf(context),
      target: context.reach.ssh.authority.describe(previous.sealed).fingerprint,
    };
  },
});
