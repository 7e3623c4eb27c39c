import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchDir } from '../support/loopback.ts';

const ADDRESS = '127.0.0.1:9090';

const UNTIL = `const look = () => fetch(process.argv[1])
  .then((response) => response.json())
  .then(({ data }) => data.result[0].value)
  .catch(() => setTimeout(look, 250));
look()`;

/** A real Prometheus on the loopback of a network namespace. It scrapes `target` there, and has one `alert`. */
export function startPrometheus(namespace, { target, alert }) {
  if (spawnSync('prometheus', ['--version']).error) {
    throw new Error('These tests need prometheus on PATH. conda-forge has it.');
  }
  const dir = scratchDir();
  const settings = {
    global: { scrape_interval: '1s', evaluation_interval: '1s' },
    rule_files: ['alerts.yml'],
    scrape_configs: [{ job_name: 'app', static_configs: [target] }],
  };
  writeFileSync(join(dir, 'prometheus.yml'), JSON.stringify(settings));
  writeFileSync(join(dir, 'alerts.yml'), JSON.stringify({ groups: [{ name: 'app', rules: [alert] }] }));
  const server = namespace.run(['prometheus', `--web.listen-address=${ADDRESS}`], { cwd: dir, stdio: 'ignore' });
  const [origin, exited] = [`http://${ADDRESS}`, once(server, 'exit')];

  return {
    origin,
    /** Waits, without Reacher, until `query` has a result. */
    async until(query) {
      const url = `${origin}/api/v1/query?${new URLSearchParams({ query })}`;
      const [code] = await once(namespace.run([process.execPath, '-e', UNTIL, url], { timeout: 60_000 }), 'exit');
      if (code !== 0) throw new Error(`Prometheus has no result for ${query}`);
    },
    async stop() {
      server.kill('SIGKILL');
      await exited;
      rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}
