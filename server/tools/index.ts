import type { Tool } from '../core/tool.js';
import * as browser from './browser.js';
import * as fetchExternal from './fetch-external.js';
import * as gistKb from './gist-kb.js';
import * as githubSearch from './github-search.js';
import * as sshExec from './ssh-exec.js';
import * as tailscaleStatus from './tailscale-status.js';

export const tools: readonly Tool[] = [sshExec, tailscaleStatus, fetchExternal, githubSearch, gistKb, browser];
