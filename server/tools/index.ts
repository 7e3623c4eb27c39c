import type { Tool } from '../core/tool.js';
import * as browser from './browser.js';
import * as fetchExternal from './fetch-external.js';
import * as gistKb from './gist-kb.js';
import * as githubSearch from './github-search.js';
import * as sshExec from './ssh-exec.js';
import * as tailscaleStatus from './tailscale-status.js';

const modules: object[] = [sshExec, tailscaleStatus, fetchExternal, githubSearch, gistKb, browser];

export const tools: readonly Tool[] = modules.filter((module): module is Tool => 'handler' in module);
