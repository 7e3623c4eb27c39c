import type { Command } from 'commander';
import { z } from 'zod';
import type { Api } from './client.js';
import { tell } from './terminal.js';

export function pauseCommands(program: Command, api: Api): void {
  program
    .command('pause')
    .description('refuse every call on every replica, and close the browsers')
    .option('--stop-jobs', 'also kill the running jobs')
    .action(async (options: { stopJobs?: boolean }) => {
      const { stoppedJobs } = await api.call('POST', '/pause', options, z.object({ stoppedJobs: z.number() }));
      tell('Paused. Every call is refused until: reacher resume');
      tell(
        options.stopJobs
          ? `Jobs told to stop: ${stoppedJobs}. See how they end with: reacher job list`
          : 'Running jobs go on. Kill them with: reacher pause --stop-jobs',
      );
    });
  program
    .command('resume')
    .description('end a pause')
    .action(async () => {
      await api.call('POST', '/resume', {}, z.unknown());
      tell('Calls are being served.');
    });
}
