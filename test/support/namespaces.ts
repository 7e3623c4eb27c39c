import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { program } from './programs.ts';

/** Making one takes root, and a container may refuse it even then. */
export const hasNamespaces = Boolean(program('ip')) && spawnSync('unshare', ['--net', 'true']).status === 0;

/**
 * A network of its own with only loopback, joined to nothing of this machine's. It has no name, so it is gone with its
 * last process. `enter` goes before a command that is to run in it.
 */
export async function startNamespace() {
  const holder = spawn('unshare', ['--net', 'sh', '-c', 'echo; exec cat']);
  await once(holder.stdout, 'data');
  const enter = ['nsenter', `--net=/proc/${holder.pid}/ns/net`];
  const ip = (line) => execFileSync(enter[0], [enter[1], program('ip'), ...line.split(' ')]);
  const children = [holder];
  const doors = [];
  ip('link set lo up');

  function run(command, options) {
    children.push(spawn(enter[0], [enter[1], ...command], options));
    return children.at(-1);
  }

  return {
    pid: holder.pid,
    enter,
    ip,
    run,

    /** Joins it to another by a cable of their own. */
    join(other, address, otherAddress) {
      ip(`link add name lower type veth peer name upper netns ${other.pid}`);
      for (const [side, name, its] of [
        [ip, 'lower', address],
        [other.ip, 'upper', otherAddress],
      ]) {
        side(`address add ${its}/30 dev ${name}`);
        side(`link set ${name} up`);
      }
    },

    /** A port of this machine's loopback, each connection to which is served by `command` inside, as inetd would. */
    async door(command) {
      const server = createServer({ pauseOnConnect: true }, (socket) => {
        run(command, { stdio: [socket, socket, 'ignore'] });
        socket.destroy();
      });
      await once(server.listen(0, '127.0.0.1'), 'listening');
      doors.push(server);
      return server.address().port;
    },

    stop() {
      for (const server of doors) server.close();
      for (const child of children) child.kill();
    },
  };
}
