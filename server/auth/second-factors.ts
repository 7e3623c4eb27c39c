import { randomBytes } from 'node:crypto';
import { ReacherError } from '../core/errors.js';
import type { Member } from '../core/member.js';
import type { CreateLimiter, Vault } from '../core/services.js';
import type { AuditWriter } from '../store/audit/writer.js';
import type { Db } from '../store/engine/db.js';
import {
  deleteSecondFactor,
  insertSecondFactor,
  replaceRecoveryCodes,
  secondFactorOf,
  spendRecoveryCode,
  spendStep,
} from '../store/second-factors.js';
import { deleteOtherSessions, deleteToken, renameToken } from '../store/tokens.js';
import { hashToken } from '../vault/tokens.js';
import { openCookie, sealCookie } from './sealed-cookie.js';
import { changeAccount, type Proof, type Session } from './sessions.js';
import { base32, provisioningUri, stepOf } from './totp.js';

const RECOVERY_CODES = 10;

/** A secret that the member has been shown and has not confirmed. Only their browser keeps it. */
export interface Draft {
  cookie: string;
  key: string;
  uri: string;
}

/** An authenticator app, with recovery codes. Wherever an enrolled member gives `code`, it may be either. */
export interface SecondFactors {
  isOn(member: Member): Promise<boolean>;
  /** The draft in `cookie` if it is this session's, or else a new one. */
  draft(session: Session, cookie: string | undefined): Draft;
  /** Returns the recovery codes, this once. */
  enrol(session: Session, cookie: string | undefined, code: string, address: string): Promise<string[]>;
  /** The proof replaces the session that owed the code. */
  check(session: Session, code: string, address: string): Promise<Proof>;
  renewRecoveryCodes(session: Session, code: string, address: string): Promise<string[]>;
  remove(session: Session, code: string, address: string): Promise<void>;
}

interface Dependencies {
  db: Db;
  vault: Vault;
  audit: AuditWriter;
  createLimiter: CreateLimiter;
}

export function createSecondFactors({ db, vault, audit, createLimiter }: Dependencies): SecondFactors {
  // From anywhere, since only someone who has the password gets this far. A new enrolment starts a new count.
  const limiters = [
    createLimiter({ name: 'totp-burst', what: 'wrong codes', points: 5, seconds: 300 }),
    createLimiter({ name: 'totp-day', what: 'wrong codes', points: 30, seconds: 24 * 3600 }),
  ];

  function drafted(session: Session, cookie: string | undefined): Buffer | undefined {
    const hex = openCookie(vault, cookie, ['totp-draft', session.id]);
    return hex === undefined ? undefined : Buffer.from(hex, 'hex');
  }

  async function spend(member: Member, sealed: Uint8Array, code: string): Promise<'totp' | 'recovery' | undefined> {
    const step = stepOf(vault.open(sealed, ['totp', member.id]), tidy(code), Date.now());
    if (step !== undefined) return (await spendStep(db, member.id, step)) ? 'totp' : undefined;
    return (await spendRecoveryCode(db, member.id, recoveryHash(member, code))) ? 'recovery' : undefined;
  }

  async function check({ id, member }: Session, code: string, address: string): Promise<Proof> {
    const factor = await secondFactorOf(db, member.id);
    if (!factor) throw new ReacherError('conflict', 'You have no second factor');
    const enrolment = hashToken(Buffer.from(factor.sealed).toString('hex'));
    for (const limiter of limiters) await limiter.take(enrolment);
    const how = await spend(member, factor.sealed, code);
    if (!how) {
      const refused = { kind: 'signin', action: 'signin.totp', outcome: 'refused' } as const;
      await audit.append({ ...refused, member: member.email, detail: { address } });
      throw wrongCode();
    }
    for (const limiter of limiters) await limiter.refund(enrolment);
    return { member, how, holds: (tx) => deleteToken(tx, id) };
  }

  return {
    check,
    isOn: async ({ id }) => (await secondFactorOf(db, id)) !== undefined,
    draft(session, cookie) {
      const secret = drafted(session, cookie) ?? randomBytes(20);
      return {
        cookie: sealCookie(vault, secret.toString('hex'), ['totp-draft', session.id]),
        key: base32(secret),
        uri: provisioningUri(secret, session.member.email),
      };
    },
    async enrol(session, cookie, code, address) {
      const { member } = session;
      const secret = drafted(session, cookie);
      if (!secret) throw new ReacherError('invalid_input', 'That key has expired', { hint: 'Scan this new one.' });
      const lastStep = stepOf(secret, tidy(code), Date.now());
      if (lastStep === undefined) throw wrongCode();
      const { codes, recoveryHashes } = newRecoveryCodes(member);
      const row = { memberId: member.id, sealed: vault.seal(secret, ['totp', member.id]), lastStep, recoveryHashes };
      await changeAccount({ db, audit }, { session, action: 'totp.enrol', address }, async (tx) => {
        if (!(await insertSecondFactor(tx, row)))
          throw new ReacherError('conflict', 'You have a second factor already');
        await deleteOtherSessions(tx, member.id, session.id);
        await renameToken(tx, session.id, 'totp');
      });
      return codes;
    },
    async renewRecoveryCodes(session, code, address) {
      await check(session, code, address);
      const { codes, recoveryHashes } = newRecoveryCodes(session.member);
      await changeAccount({ db, audit }, { session, action: 'totp.recovery_codes', address }, (tx) =>
        replaceRecoveryCodes(tx, session.member.id, recoveryHashes),
      );
      return codes;
    },
    async remove(session, code, address) {
      await check(session, code, address);
      await changeAccount({ db, audit }, { session, action: 'totp.remove', address }, async (tx) => {
        await deleteSecondFactor(tx, session.member.id);
        // One that still owed a code would otherwise be let in.
        await deleteOtherSessions(tx, session.member.id, session.id);
      });
    },
  };
}

/** Apps and people group a code with spaces or dashes, and some keyboards type wide digits. */
function tidy(code: string): string {
  return code
    .normalize('NFKC')
    .replace(/[\s\p{Pd}\p{Cf}]/gu, '')
    .toLowerCase();
}

/** A code has 80 random bits, so a fast hash is enough. Its alphabet has the letters that 0, 1 and 8 look like. */
function recoveryHash({ id }: Member, code: string): string {
  return hashToken(`${id} ${tidy(code).replaceAll('0', 'o').replaceAll('1', 'l').replaceAll('8', 'b')}`);
}

function newRecoveryCodes(member: Member): { codes: string[]; recoveryHashes: string[] } {
  const codes = Array.from({ length: RECOVERY_CODES }, () =>
    base32(randomBytes(10))
      .toLowerCase()
      .replace(/.{4}(?!$)/g, '$&-'),
  );
  return { codes, recoveryHashes: codes.map((code) => recoveryHash(member, code)) };
}

function wrongCode(): ReacherError {
  return new ReacherError('unauthenticated', 'That code is wrong, or was already used', {
    hint: "Wait for the app's next code. If that fails too, check the phone's clock.",
  });
}
