// A world with a network of its own, in which every address belongs to network-remote.mjs.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { World, bellglass, eventually, isRoot, stage } from './world.mjs';

// These count as public. They lie in blocks that exist to swallow stray traffic (RFC 7534).
export const PUBLIC = '192.175.48.1';
export const PUBLIC_V6 = '2620:4f:8000::1';
export const PRIVATE = '10.77.0.1';
export const PROXY_PASSWORD = 'dummy@hunter';

const assigned = [PUBLIC, PUBLIC_V6, PRIVATE, '169.254.77.1', 'fd77::1'];
assigned.push('64:ff9b::a4d:1', '2002:a4d:1::1');

// What each name resolves to, and how that is dialled.
export const privateNames = {
  'loopback.test': ['127.0.0.1', '127.0.0.1:7'],
  'loopback6.test': ['::1', '[::1]:7'],
  'private.test': [PRIVATE, `${PRIVATE}:7`],
  'link.test': ['169.254.77.1', '169.254.77.1:7'],
  'unique.test': ['fd77::1', '[fd77::1]:7'],
  'mapped.test': ['::ffff:a4d:1', `${PRIVATE}:7`],
  'nat64.test': ['64:ff9b::a4d:1', '[64:ff9b::a4d:1]:7'],
  'six-to-four.test': ['2002:a4d:1::1', '[2002:a4d:1::1]:7'],
};

const publicNames = ['api.test', 'other.test', 'slow.test', 'wild.test', 'a.b.wild.test'];
const zone = {
  ...Object.fromEntries(publicNames.map((name) => [name, [PUBLIC]])),
  ...Object.fromEntries(Object.entries(privateNames).map(([name, [address]]) => [name, [address]])),
  'six.test': [PUBLIC_V6],
  'mixed.test': ['127.0.0.1', PRIVATE, PUBLIC],
};

const setup = `
  PATH=$PATH:/usr/sbin:/sbin
  ip link set lo up
  for address in ${assigned.join(' ')}; do ip address add $address dev lo; done
  for file in resolv.conf nsswitch.conf; do mount --bind "$ETC/$file" /etc/$file; done
  [ ! -d /run/nscd ] || mount -t tmpfs none /run/nscd
  exec "$@"`;

const ownUser = isRoot ? [] : ['--user', '--map-current-user', '--keep-caps'];
const sameUser = isRoot ? [] : ['--user', '--preserve-credentials'];

// Why a program cannot be used, or false.
export const lacks = (program, flag = '--version') =>
  spawnSync(program, [flag]).status !== 0 && `${program} is not installed`;

export const obstacle =
  lacks('openssl', 'version') ||
  (!fs.existsSync('/proc/net/if_inet6') && 'the kernel has no IPv6') ||
  (!fs.existsSync('/etc/resolv.conf') && 'there is no /etc/resolv.conf to mount over') ||
  (!fs.existsSync('/etc/nsswitch.conf') && 'there is no /etc/nsswitch.conf to mount over');

// What the scripts of `inside` and `outside` may use.
const prelude = `
  import dns from 'node:dns/promises';
  import { once } from 'node:events';
  import net from 'node:net';
  import tls from 'node:tls';
  const print = (value) => console.log(JSON.stringify(value));
  const orCode = (promise) => promise.catch((error) => error.code);
  const get = (url) => fetch(url).then((reply) => reply.text());
  const open = (host, port) => net.connect({ host, port, allowHalfOpen: true });
  const readAll = (socket) => new Promise((resolve) => {
    let text = '';
    socket.on('data', (bytes) => (text += bytes)).on('end', () => resolve(text));
    socket.on('error', (error) => resolve(error.code === 'EPIPE' ? 'ECONNRESET' : error.code));
  });
  const ask = (host, port, text = 'ping') => {
    const socket = open(host, port);
    socket.write(text);
    return readAll(socket.once('data', () => socket.end()));
  };`;

export const script = (code) => [process.execPath, '--input-type=module', '-e', prelude + code];
export const allow = (hosts) => hosts.flatMap((host) => ['--allow-host', host]);

function printed({ status, stdout, stderr }) {
  assert.equal(status, 0, stderr);
  return JSON.parse(stdout);
}

export class Network extends World {
  static async start(t) {
    const network = new Network(t);
    network.makeCertificates();
    await network.startRemote();
    return network;
  }

  makeCertificates() {
    const [caKey, key, cert] = ['ca.key', 'key', 'cert'].map((name) => path.join(this.root, name));
    const ca = this.write(path.join(this.root, 'trust/ca.pem'), '');
    const request = (...args) => {
      const common = 'req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256';
      execFileSync('openssl', [...common.split(' '), ...args], { stdio: 'pipe' });
    };
    request('-subj', '/CN=CA', '-keyout', caKey, '-out', ca, '-addext', 'keyUsage=keyCertSign');
    request(
      ...['-subj', '/CN=remote', '-keyout', key, '-out', cert, '-CA', ca, '-CAkey', caKey],
      ...['-addext', 'subjectAltName=DNS:api.test,DNS:other.test,DNS:far.test'],
      ...['-addext', 'basicConstraints=CA:FALSE'],
    );
    this.certificate = { key, cert };
    const variables = ['NODE_EXTRA_CA_CERTS', 'CURL_CA_BUNDLE', 'SSL_CERT_FILE'];
    for (const name of variables) this.env[name] = ca;
    this.trust = ['--read', ca, ...variables.flatMap((name) => ['--env', name])];
  }

  async startRemote() {
    const etc = path.join(this.root, 'etc');
    this.write(path.join(etc, 'resolv.conf'), 'nameserver 127.0.0.1\nsearch .\noptions timeout:30');
    this.write(path.join(etc, 'nsswitch.conf'), 'hosts: files dns\n');
    this.log = this.write(path.join(this.root, 'log'), '');
    const settings = { zone, log: this.log, origin: PUBLIC, credentials: `me:${PROXY_PASSWORD}` };
    this.remote = this.spawn(
      'unshare',
      [
        ...[...ownUser, '--net', '--mount', 'sh', '-ec', setup, 'sh', process.execPath],
        path.join(stage, 'e2e/support/network-remote.mjs'),
        JSON.stringify({ ...settings, ...this.certificate }),
      ],
      { env: { ETC: etc } },
    );
    await eventually(() => this.remote.output.stdout || this.remote.exitCode !== null);
    assert.equal(this.remote.output.stdout, 'ready\n', this.remote.output.stderr);
  }

  // Starts a command on this network.
  join(command, options) {
    const enter = ['--target', String(this.remote.pid), ...sameUser, '--net', '--mount'];
    return this.spawn('nsenter', [...enter, 'env', '-C', this.project, ...command], options);
  }

  confine(flags, command, options) {
    return this.join([bellglass, 'exec', ...flags, '--', ...command], options);
  }

  // These two run JavaScript, with and without the sandbox, and give what it printed.
  async inside(hosts, code, options) {
    const flags = [...allow(hosts), ...this.trust];
    return printed(await this.confine(flags, script(code), options).finished);
  }

  async outside(code) {
    return printed(await this.join(script(code)).finished);
  }

  // The lines of one kind in the remote's log, without that first word.
  seen(kind) {
    const lines = fs.readFileSync(this.log, 'utf8').split('\n');
    return lines
      .filter((line) => line.startsWith(`${kind} `))
      .map((line) => line.slice(kind.length + 1));
  }

  forget() {
    fs.truncateSync(this.log);
  }

  // The latest trace's `net` records of one kind.
  net(kind) {
    return this.records().filter((record) => record.type === 'net' && record.kind === kind);
  }

  // The same as lines: the target, then "refused" and the reason where they apply.
  rulings(kind) {
    return this.net(kind).map(({ target, allowed, reason }) =>
      [target, allowed ? '' : 'refused', reason].filter(Boolean).join(' '),
    );
  }
}
