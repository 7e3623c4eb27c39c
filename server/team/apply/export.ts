import { Document, isScalar, visit } from 'yaml';
import { z } from 'zod';
import { ReacherError } from '../../core/errors.js';
import { MAX_TEXT_BYTES, MAX_TEXT_SIZE } from '../../core/formats/file-text.js';
import { credentialLabels } from '../../store/credentials.js';
import { inChange } from '../../store/engine/revision.js';
import { allPins } from '../../store/host-keys.js';
import { allHosts } from '../../store/hosts.js';
import { allGroups, allMembers } from '../../store/members.js';
import { readSwitches } from '../../store/switches.js';
import { type Context, query } from '../operation.js';
import { writeRule } from '../rules/rule-input.js';
import { nothing } from '../subject.js';
import { teamConnections } from './connections.js';
import { type Entry, writeConnection, writeHost, writeKey, writeMember } from './entries.js';
import { teamRules } from './rules.js';

export const exportTeam = query({
  name: 'team.export',
  summary: 'Give the team as the YAML that team.apply reads; it holds no secret',
  route: 'GET /export',
  who: 'admin',
  input: nothing,
  output: z.object({ yaml: z.string() }),
  async read(context) {
    // Taking a turn among the changes keeps the sections in step with each other.
    const team = await inChange(context.db, (db) => sectionsOf({ ...context, db }));
    const document = new Document(team, { aliasDuplicateObjects: false });
    visit(document, {
      Seq(_, list) {
        list.flow = list.items.every(isScalar);
      },
    });
    const yaml = document.toString({ lineWidth: 0, flowCollectionPadding: false });
    if (Buffer.byteLength(yaml) <= MAX_TEXT_BYTES) return { yaml };
    throw new ReacherError('too_large', `The team's file would be larger than the ${MAX_TEXT_SIZE} that apply takes`, {
      hint: 'A backup has no such limit: reacher backup FILE',
    });
  },
});

async function sectionsOf(context: Context): Promise<Entry> {
  const { db } = context;
  const pins = (await allPins(db)).filter(({ via }) => via === 'registered');
  const keys = new Map(pins.map(({ name, key }) => [name, writeKey(key)]));
  const shared = (await credentialLabels(db, 'connection')).filter(({ memberId }) => !memberId).map(({ name }) => name);
  return {
    team: await readSwitches(db),
    groups: (await allGroups(db)).map(({ name }) => name),
    members: (await allMembers(db)).map(writeMember),
    connections: (await teamConnections(context)).map((connection) => ({
      ...writeConnection(connection),
      credential: shared.includes(connection.name) ? { env: variableFor(connection.name) } : undefined,
    })),
    hosts: (await allHosts(db)).map((host) => ({ ...writeHost(host), key: keys.get(host.name) })),
    rules: (await teamRules(db))
      .map(writeRule)
      .sort((a, b) => JSON.stringify(a).localeCompare(JSON.stringify(b), 'en')),
  };
}

/** No two names get the same variable, or one API's secret would be sent to another. */
function variableFor(connection: string): string {
  const escaped = connection.replace(/[._]|-(?=[-._])/g, (char) => `__${char.charCodeAt(0).toString(16)}`);
  return `CREDENTIAL_${escaped.replaceAll('-', '_').toUpperCase()}`;
}
