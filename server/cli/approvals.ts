import type { Command } from 'commander';
import type { Api } from './client.js';

export function approvalCommands(_program: Command, _api: Api): void {}
