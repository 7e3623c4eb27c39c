import type { Child, FC } from 'hono/jsx';
import type { ByField } from '../../../core/fields.js';
import type { Host } from '../../../core/host.js';
import { href } from '../../context.js';
import { Field, Select } from '../../forms/fields.js';
import { Action } from '../../forms/form.js';
import { itemsOf, type Values } from '../../forms/sent.js';

const SYSTEMS = [
  ['posix', 'Linux, macOS or BSD'],
  ['windows', 'Windows'],
] as const;

const ALGORITHMS = [
  ['false', 'Current ones only'],
  ['true', 'Weak ones too, for old equipment'],
] as const;

export const hostOf = ({
  address,
  port = '22',
  login = '',
  os,
  tags,
  via = '',
  description = '',
  legacyAlgorithms = 'false',
}: Values): ByField<Omit<Host, 'name'>> => ({
  address,
  port,
  login,
  os,
  tags: itemsOf(tags),
  via,
  description,
  legacyAlgorithms,
});

export const valuesOf = (host: Host): ByField<Omit<Host, 'name'>, string> => ({
  address: host.address,
  port: String(host.port),
  login: host.login ?? '',
  os: host.os,
  tags: host.tags.join(', '),
  via: host.via ?? '',
  description: host.description ?? '',
  legacyAlgorithms: String(host.legacyAlgorithms),
});

const INPUTS: ByField<Omit<Host, 'name'>, Child> = {
  address: <Field label="Address" name="address" placeholder="web-1.example.com" required />,
  port: <Field label="Port" name="port" placeholder="22" inputmode="numeric" />,
  login: <Field label="Default login" name="login" placeholder="such as deploy" />,
  os: <Select label="System" name="os" options={SYSTEMS} />,
  tags: <Field label="Tags" name="tags" placeholder="prod, web" />,
  via: <Field label="Reached through" name="via" placeholder="a bastion's name" />,
  description: <Field label="Description" name="description" placeholder="what Claude should know" />,
  legacyAlgorithms: <Select label="Algorithms" name="legacyAlgorithms" options={ALGORITHMS} />,
};

export const HostFields: FC<{ isNew?: boolean }> = ({ isNew }) => (
  <div class="fields">
    {isNew && <Field label="Name" name="name" placeholder="web-1" required />}
    {Object.values(INPUTS)}
  </div>
);

export const HostKey: FC<{ name: string; fingerprint: string | null; offered: string | null }> = ({
  name,
  fingerprint,
  offered,
}) => (
  <div class="stack">
    <span>{fingerprint ? <code>{fingerprint}</code> : <span class="muted">Not yet: pinned at first use</span>}</span>
    {offered && (
      <div class="notice bad stack">
        <p>
          It now shows <code>{offered}</code>, and is refused. Accept that only if you know why it changed.
        </p>
        <Action to={href`/hosts/${name}/pin`} fields={{ key: offered, offered: 'true' }} danger>
          Accept the new key
        </Action>
      </div>
    )}
  </div>
);

export const addressOf = ({ login, address, port, via }: Host): string =>
  `${login ? `${login}@` : ''}${address}:${port}${via ? ` via ${via}` : ''}`;
