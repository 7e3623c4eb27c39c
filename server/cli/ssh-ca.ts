import type { Command } from 'commander';
import { z } from 'zod';
import { ReacherError } from '../core/errors.js';
import { AUTHORITY_FILE, sshdLines } from '../core/formats/sshd-config.js';
import type { Api } from './client.js';
import { print, tell } from './terminal.js';

const keySchema = z.object({ publicKey: z.string(), fingerprint: z.string() });
const authoritySchema = keySchema.extend({ previous: keySchema.nullable() });

export function sshAuthorityCommand(program: Command, api: Api): void {
  program
    .command('ssh-ca')
    .description("print the public key of the team's SSH certificate authority, for TrustedUserCAKeys")
    .option('--rotate', 'first make a new key; logins use the previous one too until it is retired')
    .option('--retire', 'first delete the previous key, once every host trusts the new one')
    .action(async ({ rotate, retire }: { rotate?: boolean; retire?: boolean }) => {
      if (rotate && retire) throw new ReacherError('invalid_input', 'Give --rotate or --retire');
      const { publicKey, previous } = await (rotate || retire
        ? api.call('POST', rotate ? '/ssh-ca/rotate' : '/ssh-ca/retire', {}, authoritySchema)
        : api.call('GET', '/ssh-ca', {}, authoritySchema));
      print(publicKey);
      if (retire) tell('Retired the previous key. See that every host still lets you in: reacher host test "*"');
      else if (previous) {
        tell(`Logins also use the previous key, ${previous.fingerprint}.`);
        tell(`Put the new one in its place in ${AUTHORITY_FILE} on each host, then run: reacher ssh-ca --retire`);
      } else {
        tell(`Save it as ${AUTHORITY_FILE} on each host. End sshd_config with these lines, and reload sshd:`);
        tell(sshdLines('LOGIN'));
      }
    });
}
