import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import ssh2 from 'ssh2';

async function listen(onSocket) {
  const sockets = new Set();
  const track = (socket) => {
    sockets.add(socket);
    return socket.on('error', () => {}).on('close', () => sockets.delete(socket));
  };
  const server = createServer((socket) => onSocket(track(socket), track));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const cut = () => {
    for (const socket of sockets) socket.destroy();
  };
  return {
    port: server.address().port,
    sockets,
    cut,
    async stop() {
      cut();
      await once(server.close(), 'close');
    },
  };
}

/**
 * An SSH server that runs nothing, for what a real sshd cannot be made to do. Like Tailscale SSH it takes the `none`
 * method. Replace `authenticate(context)` or `exec(accept, reject)` at any time; `commands` records each command line.
 */
export async function startScriptedSsh({ banner = undefined, ident = undefined } = {}) {
  const script = {
    commands: [],
    authenticate: (context) => context.accept(),
    exec(accept) {
      const channel = accept().resume();
      channel.exit(0);
      channel.end();
    },
  };
  const hostKeys = [ssh2.utils.generateKeyPairSync('ed25519').private];
  const server = new ssh2.Server({ hostKeys, banner, ident }, (client) => {
    client.on('error', () => {}).on('authentication', (context) => script.authenticate(context));
    client.on('session', (open) =>
      open().on('exec', (accept, reject, { command }) => {
        script.commands.push(command);
        script.exec(accept, reject);
      }),
    );
  });
  return Object.assign(script, await listen((socket) => server.injectSocket(socket)));
}

/** A network in front of a loopback port. `cut` resets its connections, and `freeze` has them go silent. */
export async function startRelay(port) {
  const relay = await listen((near, track) => {
    const far = track(connect(port, '127.0.0.1')).on('error', () => near.destroy());
    near.pipe(far).pipe(near);
  });
  const freeze = () => {
    for (const socket of relay.sockets) socket.unpipe().pause();
  };
  return { ...relay, freeze };
}

/**
 * tailscaled's SOCKS5 port (RFC 1928). It records each IPv4 destination, and connects those in `routes` to a loopback
 * port. Its reply and the server's greeting leave in one packet, as they can on a real one.
 */
export async function startSocks(routes) {
  const asked = [];
  const proxy = await listen(async (near, track) => {
    await once(near, 'data');
    near.write(Buffer.of(5, 0));
    const [request] = await once(near, 'data');
    const destination = `${request.subarray(4, 8).join('.')}:${request.readUInt16BE(8)}`;
    asked.push(destination);
    const reply = (status) => Buffer.of(5, status, 0, 1, 0, 0, 0, 0, 0, 0);
    if (!routes[destination]) return near.end(reply(4));
    const far = track(connect(routes[destination], '127.0.0.1'));
    const [greeting] = await once(far, 'data');
    near.write(Buffer.concat([reply(0), greeting]));
    near.pipe(far).pipe(near);
  });
  return { ...proxy, asked };
}
