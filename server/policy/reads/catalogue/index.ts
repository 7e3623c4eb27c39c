import { byName } from '../entry.js';
import { ARCHIVES } from './archives.js';
import { CERTIFICATES } from './certificates.js';
import { CONTAINERS } from './containers.js';
import { DISKS } from './disks.js';
import { FILES } from './files.js';
import { GIT } from './git.js';
import { KUBERNETES } from './kubernetes.js';
import { NETWORK } from './network.js';
import { PACKAGES } from './packages.js';
import { SERVICES } from './services.js';
import { SHELL } from './shell.js';
import { SYSTEM } from './system.js';
import { TEXT } from './text.js';

/** The programs of a POSIX host that are known to read, by name. */
export const PROGRAMS = byName({
  ...SHELL,
  ...FILES,
  ...TEXT,
  ...ARCHIVES,
  ...SYSTEM,
  ...DISKS,
  ...NETWORK,
  ...SERVICES,
  ...PACKAGES,
  ...CERTIFICATES,
  ...GIT,
  ...CONTAINERS,
  ...KUBERNETES,
});
