import type { BrowserDriver, BrowserPlan, BrowserPort } from './browser.js';
import type { Driver } from './driver.js';
import type { GithubPlan, GithubPort } from './github.js';
import type { HttpDriver, HttpPlan, HttpPort } from './http.js';
import type { NoteRequest, NotesPort } from './notes.js';
import type { FilePlan, JobPlan, SshDriver, SshPlan, SshPort } from './ssh.js';
import type { TailnetPlan, TailnetPort } from './tailnet.js';

export interface Ports {
  http: HttpPort;
  github: GithubPort;
  notes: NotesPort;
  ssh: SshPort;
  tailnet: TailnetPort;
  browser: BrowserPort;
}
export type PortName = keyof Ports;

export interface Plans {
  http: HttpPlan;
  github: GithubPlan;
  notes: NoteRequest;
  ssh: SshPlan | JobPlan | FilePlan;
  tailnet: TailnetPlan;
  browser: BrowserPlan;
}

/** What a tool means to ask of each port. */
export type Plan = Partial<Plans>;

/** The drivers as the pipeline sees them. */
export type Drivers = { [Name in PortName]: Driver<Plans[Name], Ports[Name]> };

/** The drivers with what they offer to administration, such as testing a host. */
export interface Reach extends Drivers {
  http: HttpDriver;
  ssh: SshDriver;
  browser: BrowserDriver;
}
