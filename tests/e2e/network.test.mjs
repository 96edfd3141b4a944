// The gateway: what a confined command can reach, what it cannot, and what is recorded.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { test } from 'node:test';
import {
  Network,
  PRIVATE,
  PROXY_PASSWORD,
  PUBLIC,
  PUBLIC_V6,
  allow,
  lacks,
  obstacle,
  privateNames,
  script,
} from './support/network.mjs';
import { connect } from './support/sdk.mjs';
import { World, eventually, isRoot } from './support/world.mjs';

const python = '/usr/bin/python3';
const proxyUrl = `http://me:${encodeURIComponent(PROXY_PASSWORD)}@${PRIVATE}:3128`;

function networkTest(name, body, skip = false) {
  test(name, { skip: obstacle || skip }, async (t) => body(await Network.start(t), t));
}

// Reaching allowed hosts

const clients = {
  fetch: [script(`process.stdout.write(await get('https://api.test/'))`), false],
  curl: [['curl', '-sS', 'https://api.test/'], lacks('curl')],
  python: [
    [python, '-c', `import urllib.request as u; print(u.urlopen('https://api.test/').read())`],
    lacks(python),
  ],
};

for (const [name, [command, skip]] of Object.entries(clients)) {
  networkTest(
    `${name} reaches an allowed host, and checks its certificate itself`,
    async (network) => {
      const flags = allow(['api.test:443']);
      const trusting = await network.confine([...flags, ...network.trust], command).finished;
      assert.match(trusting.stdout, /hello api\.test/, trusting.stderr);
      assert.deepEqual(network.rulings('resolve'), ['api.test']);
      assert.deepEqual(network.rulings('connect'), ['api.test:443']);

      const wary = await network.confine(flags, command).finished;
      assert.notEqual(wary.status, 0);
      assert.match(wary.stderr, /certificate/i);
    },
    skip,
  );
}

networkTest('a raw socket is recorded with its address and byte counts', async (network) => {
  const code = `print(await readAll(open('api.test', 9).end(Buffer.alloc(5000000))))`;
  assert.equal(await network.inside(['api.test:9'], code), '5000000');
  const [[start], [end]] = [network.net('connect'), network.net('close')];
  assert.deepEqual([start.target, start.address], ['api.test:9', `${PUBLIC}:9`]);
  assert.deepEqual([end.connection, end.sent, end.received], [start.connection, 5000000, 7]);
  assert.equal(end.reason, undefined);
});

networkTest('bytes arrive unchanged in both directions at once', async (network) => {
  const code = `
    const text = '{' + (await import('node:crypto')).randomBytes(8000000).toString('hex');
    const echoes = [1, 2, 3].map(() => readAll(open('api.test', 7).end(text)));
    print((await Promise.all(echoes)).map((echo) => echo === text));`;
  assert.deepEqual(await network.inside(['api.test:7'], code), [true, true, true]);
});

networkTest('a remote may speak first, and still listen after its own end', async (network) => {
  const code = `
    const socket = open('api.test', 25);
    print(await readAll(socket));
    socket.end('QUIT');`;
  assert.equal(await network.inside(['api.test:25'], code), '220 ready\r\n');
  await eventually(() => network.seen('heard').includes('QUIT'));
});

networkTest('a pattern covers the names below it, and not itself', async (network) => {
  const code = `print([await ask('a.b.wild.test', 7), await ask('wild.test', 7)])`;
  assert.deepEqual(await network.outside(code), ['ping', 'ping']);
  assert.deepEqual(await network.inside(['*.wild.test:7'], code), ['ping', 'ENOTFOUND']);
});

networkTest('allowed addresses and IPv6 hosts are reached as they are', async (network) => {
  const hosts = ['127.0.0.1', '::1', PUBLIC, PUBLIC_V6, PRIVATE, 'six.test'];
  const rules = hosts.map((host) => (net.isIPv6(host) ? `[${host}]:7` : `${host}:7`));
  await network.inside(
    rules,
    `for (const host of ${JSON.stringify(hosts)}) await ask(host, 7); print(0)`,
  );
  assert.deepEqual(network.seen('echo'), [...hosts.slice(0, -1), PUBLIC_V6]);
  assert.deepEqual(network.rulings('connect'), rules);
});

networkTest("localhost leads to the host's service on either family", async (network) => {
  const code = `print([
    await ask('127.0.0.1', 8), await ask('::1', 8), await get('http://localhost'),
  ])`;
  const replies = await network.inside(['localhost:8', '127.0.0.1:80'], code);
  assert.deepEqual(replies, ['ping', 'ping', 'hello localhost']);
});

networkTest("the server's own listeners keep working", async (network) => {
  const code = `
    for (const port of [7007, 9009]) {
      const server = net.createServer((socket) => socket.resume().end('own')).unref();
      await once(server.listen(port, '127.0.0.1'), 'listening');
    }
    print([
      await ask('localhost', 7007), await ask('localhost', 9009), await ask('api.test', 7007),
    ]);`;
  const replies = await network.inside(['api.test:7007', 'localhost:80', '*.wild.test:443'], code);
  assert.deepEqual(replies, ['own', 'own', 'ping']);
});

networkTest('a slow look-up holds up no other connection', async (network) => {
  const code = `
    const slow = ask('slow.test', 7);
    await get('http://api.test/after-slow-query');
    await get('http://api.test/release');
    print(await slow);`;
  assert.equal(await network.inside(['slow.test:7', 'api.test:80'], code), 'ping');
  assert.deepEqual(network.seen('dns').filter((line) => line === 'slow.test A').length, 1);
});

// Refusals

networkTest('a name outside the list is recorded, and no query leaves', async (network) => {
  const code = `print([await ask('other.test', 7), await orCode(dns.resolveTxt('data.invalid'))])`;
  assert.equal((await network.outside(code))[0], 'ping');
  assert.ok(network.seen('dns').includes('data.invalid other'));

  for (const hosts of [[], ['api.test:7']]) {
    network.forget();
    assert.deepEqual(await network.inside(hosts, code), ['ENOTFOUND', 'ENOTFOUND']);
    assert.deepEqual(network.seen('dns'), []);
    assert.deepEqual(network.rulings('resolve'), [
      'other.test refused host-not-authorized',
      'data.invalid refused host-not-authorized',
    ]);
  }
});

networkTest('the resolver answers over TCP, also after junk', async (network) => {
  const code = `
    const idle = Array.from({ length: 40 }, () => open('127.0.0.53', 53).on('error', () => {}));
    await Promise.all(idle.map((socket) => once(socket, 'connect')));
    await readAll(open('127.0.0.53', 53).end('\\0\\x03bad'));
    const query = (name) => '\\0\\x1aid\\x01\\0\\0\\x01\\0\\0\\0\\0\\0\\0\\x03' + name
      + '\\x04test\\0\\0\\x01\\0\\x01';
    const socket = open('127.0.0.53', 53).setEncoding('hex');
    print(await readAll(socket.end(query('not') + query('api'))));
    process.exit();`;
  assert.match(
    await network.inside(['api.test:7'], code),
    /^001a69648583.*002a69648580.*7f4d0001$/,
  );
  assert.deepEqual(network.rulings('resolve'), [
    'not.test refused host-not-authorized',
    'api.test',
  ]);
});

networkTest('a flood of names under a pattern ends in a recorded refusal', async (network) => {
  const code = `
    const results = new Set();
    for (let i = 0; results.size < 2 && i < 5000; i++) {
      results.add(await orCode(dns.resolve4(i + '.wild.test').then(() => 'found')));
    }
    print([...results]);`;
  assert.deepEqual(await network.inside(['*.wild.test:7'], code), ['found', 'ESERVFAIL']);
  assert.match(network.rulings('resolve').at(-1), /too-many-names$/);
  assert.deepEqual(network.seen('dns'), []);
});

networkTest('other ports and addresses are out of reach', async (network) => {
  const code = `print([
    await ask('api.test', 7), await ask('${PUBLIC}', 7), await ask('127.0.0.1', 7),
    await ask('api.test', 25), await ask('127.0.0.1', 25),
  ])`;
  const greeting = '220 ready\r\n';
  assert.deepEqual(await network.outside(code), ['ping', 'ping', 'ping', greeting, greeting]);
  assert.deepEqual(await network.inside(['api.test:80', '*.wild.test:25'], code), [
    ...['ECONNREFUSED', 'ENETUNREACH', 'ECONNREFUSED', 'ECONNRESET', 'ECONNRESET'],
  ]);
  assert.deepEqual(network.rulings('connect'), [
    'api.test:25 refused host-not-authorized',
    '127.0.0.1:25 refused host-not-authorized',
  ]);
});

networkTest('a name with a private address needs a rule for that address', async (network) => {
  const names = Object.keys(privateNames);
  const rules = names.map((name) => `${name}:7`);
  const addresses = Object.values(privateNames).map(([, dialled]) => dialled);
  const code = `
    const replies = new Set();
    for (const name of ${JSON.stringify(names)}) replies.add(await ask(name, 7));
    print([...replies]);`;
  assert.deepEqual(await network.inside([...rules, ...addresses], code), ['ping']);

  network.forget();
  assert.deepEqual(await network.inside([...rules, `${PRIVATE}:9`], code), ['ECONNRESET']);
  assert.deepEqual(network.seen('echo'), []);
  assert.deepEqual(
    network.rulings('connect'),
    rules.map((rule) => `${rule} refused private-address`),
  );
  assert.deepEqual(
    network.net('connect').map((record) => record.address),
    addresses,
  );
});

networkTest('a name is resolved once, and only a checked address is dialled', async (network) => {
  assert.equal(await network.inside(['mixed.test:7'], `print(await ask('mixed.test', 7))`), 'ping');
  assert.deepEqual(network.seen('dns').sort(), ['mixed.test A', 'mixed.test other']);
  assert.deepEqual(network.seen('echo'), [PUBLIC]);
});

networkTest('a ClientHello for another host is refused, whole or in records', async (network) => {
  // A real hello is caught on a listener of the script's own, and sent on to the echo service.
  const code = `
    async function helloFor(servername) {
      const catcher = net.createServer().listen(0, '127.0.0.1');
      await once(catcher, 'listening');
      tls.connect({ ...catcher.address(), host: '127.0.0.1', servername }).on('error', () => {});
      const [socket] = await once(catcher, 'connection');
      return (await once(socket, 'data'))[0];
    }
    const cut = (hello) =>
      Buffer.from([...hello.subarray(5)].flatMap((byte) => [22, 3, 1, 0, 1, byte]));
    const echoed = [];
    for (const hello of [await helloFor('api.test'), await helloFor('other.test')]) {
      for (const bytes of [hello, cut(hello)]) {
        echoed.push((await ask('api.test', 7, bytes)) !== 'ECONNRESET');
      }
    }
    print(echoed);
    process.exit();`;
  assert.deepEqual(await network.outside(code), [true, true, true, true]);
  assert.deepEqual(await network.inside(['api.test:7'], code), [true, true, false, false]);
  const refusals = network.rulings('connect').filter((line) => line !== 'api.test:7');
  assert.deepEqual(refusals, Array(2).fill('other.test:7 refused host-mismatch'));
  const stopped = network.net('close').filter((record) => record.reason === 'host-mismatch');
  assert.deepEqual(
    stopped.map((record) => record.sent),
    [0, 0],
  );
});

networkTest('an HTTP request for another host is refused, first or later', async (network) => {
  const code = `
    const request = (host) => 'GET / HTTP/1.1\\r\\nHost: ' + host + '\\r\\n\\r\\n';
    const first = await ask('api.test', 80, request('other.test'));
    const socket = open('api.test', 80);
    socket.write(request('api.test'));
    await once(socket, 'data');
    socket.write(request('other.test'));
    print([first, await readAll(socket.once('data', () => socket.end()))]);`;
  await network.outside(code);
  assert.deepEqual(network.seen('request'), ['other.test/', 'api.test/', 'other.test/']);

  network.forget();
  assert.deepEqual(await network.inside(['api.test:80'], code), ['ECONNRESET', 'ECONNRESET']);
  assert.deepEqual(network.seen('request'), ['api.test/']);
  assert.ok(network.rulings('connect').includes('other.test:80 refused host-mismatch'));
});

// Failures and bounds

const gapsOf = (network) =>
  network.records().flatMap((record) => (record.type === 'gap' ? [record.reason] : []));

networkTest('a failure resets the connection, and the record says why', async (network) => {
  const hosts = ['missing.test:7', 'api.test:12', 'api.test:10'];
  const code = `print([
    await ask('missing.test', 7), await ask('api.test', 12), await ask('api.test', 10),
  ])`;
  assert.deepEqual(await network.inside(hosts, code), Array(3).fill('ECONNRESET'));
  assert.deepEqual(network.rulings('connect'), [
    'missing.test:7 name-not-found',
    'api.test:12 connection-refused',
    'api.test:10',
  ]);
  assert.deepEqual(network.rulings('close'), ['api.test:10 connection-reset']);
});

networkTest('connections are bounded, and those left open are reported', async (network, t) => {
  const code = `
    for (let i = 0; i < 256; i++) await once(open('127.0.0.1', 11), 'data');
    print(String(await orCode(once(open('127.0.0.1', 11), 'data'))));
    process.exit();`;
  assert.equal(await network.outside(code), 'held');
  assert.equal(await network.inside(['127.0.0.1:11'], code), 'ECONNRESET');
  assert.equal(network.rulings('connect').at(-1), '127.0.0.1:11 too-many-connections');
  if (gapsOf(network).includes('gateway-killed')) {
    t.skip('this host is too slow to end 256 connections in the time that the gateway has');
    return;
  }
  assert.deepEqual(
    network.net('close').map((record) => record.received),
    Array(256).fill(4),
  );
});

networkTest('a look-up that never ends is reported when the sandbox does', async (network) => {
  const code = `await once(open('slow.test', 7), 'connect'); print(0); process.exit();`;
  await network.inside(['slow.test:7'], code);
  assert.deepEqual(network.rulings('connect'), ['slow.test:7 sandbox-ended']);
});

// The host's own proxy

networkTest("the host's proxy is used, and its password is not recorded", async (network) => {
  const code = `print([
    await get('https://far.test/'), await ask('far.test', 25), await get('https://api.test/'),
    await ask('localhost', 7), process.env.HTTPS_PROXY ?? 'unset',
  ])`;
  const hosts = ['far.test:443', 'far.test:25', 'api.test:443', 'localhost:7'];
  const env = { HTTPS_PROXY: proxyUrl, NO_PROXY: 'api.test' };
  assert.deepEqual(await network.inside(hosts, code, { env }), [
    ...['hello far.test', '220 by proxy\r\n', 'hello api.test', 'ping', 'unset'],
  ]);
  assert.deepEqual(network.seen('proxy'), ['far.test:443', 'far.test:25']);
  assert.equal(network.net('connect')[0].address, `${PRIVATE}:3128`);
  assert.doesNotMatch(JSON.stringify(network.records()), /hunter/);
});

networkTest('a proxy that fails is not bypassed, and lifts no refusal', async (network) => {
  const cases = [
    [proxyUrl, 'api.test', 'proxy-refused'],
    [`http://me:wrong@${PRIVATE}:3128`, 'api.test', 'proxy-authentication'],
    [`http://${PRIVATE}:12`, 'api.test', 'proxy-unreachable'],
    [`socks5://${PRIVATE}:3128`, 'api.test', 'proxy-unsupported'],
    [proxyUrl, 'private.test', 'refused private-address'],
  ];
  for (const [url, host, ruling] of cases) {
    const code = `print(await ask('${host}', 7))`;
    assert.equal(
      await network.inside([`${host}:7`], code, { env: { https_proxy: url } }),
      'ECONNRESET',
    );
    assert.deepEqual(network.rulings('connect'), [`${host}:7 ${ruling}`]);
  }
  assert.deepEqual(network.seen('proxy'), ['api.test:7', 'api.test:7']);
  assert.deepEqual(network.seen('echo'), []);
});

// The gateway's process

function statusOf(pid) {
  try {
    const lines = fs.readFileSync(`/proc/${pid}/status`, 'utf8').trim().split('\n');
    return Object.fromEntries(lines.map((line) => line.split(/:\s*/)));
  } catch {
    return undefined;
  }
}

function gatewayOf(bellglassPid) {
  return fs
    .readdirSync('/proc')
    .map(statusOf)
    .filter((status) => status?.Name === 'bellglass-net')
    .find((status) => statusOf(status.PPid)?.PPid === String(bellglassPid));
}

async function idleGateway(network, hosts) {
  const child = network.confine(allow(hosts), ['sh', '-c', 'echo up; read line']);
  await eventually(() => child.output.stdout);
  return { child, gateway: gatewayOf(child.pid) };
}

networkTest('the gateway holds no privilege and none of the pipes', async (network, t) => {
  for (const hosts of [[], ['api.test:7']]) {
    const { gateway } = await idleGateway(network, hosts);
    assert.deepEqual([gateway.NoNewPrivs, gateway.Seccomp], ['1', '2']);
    assert.match(gateway.CapPrm + gateway.CapEff + gateway.CapAmb, /^0+$/);
    assert.doesNotMatch(gateway.Uid, /\b0\b/);

    await t.test('descriptors', { skip: !isRoot && 'only root may list them' }, () => {
      const folder = `/proc/${gateway.Pid}/fd`;
      const held = (fd) => fs.readlinkSync(`${folder}/${fd}`);
      assert.deepEqual([0, 1, 2].map(held), Array(3).fill('/dev/null'));
      const others = fs.readdirSync(folder).filter((fd) => fd > 2 && fd !== '5');
      for (const fd of others) assert.match(held(fd), /^(socket|anon_inode):/);
    });
  }
});

networkTest('even a stopped gateway dies with the supervisor', async (network) => {
  const { gateway } = await idleGateway(network, ['api.test:7']);
  process.kill(Number(gateway.Pid), 'SIGSTOP');
  await eventually(() => statusOf(gateway.Pid).State.startsWith('T'));
  process.kill(Number(gateway.PPid), 'SIGKILL');
  await eventually(() => /^[ZX]/.test(statusOf(gateway.Pid)?.State ?? 'X'));
});

networkTest('a gateway that hangs does not hold up the exit, and leaves a gap', async (network) => {
  const { child, gateway } = await idleGateway(network, []);
  process.kill(Number(gateway.Pid), 'SIGSTOP');
  child.stdin.end('\n');
  assert.equal((await child.finished).status, 0);
  assert.equal(statusOf(gateway.Pid), undefined);
  assert.deepEqual(gapsOf(network), ['gateway-killed']);

  const sound = await idleGateway(network, []);
  sound.child.stdin.end('\n');
  await sound.child.finished;
  assert.deepEqual(gapsOf(network), []);
});

test('net records fall inside the tool call that caused them', async (t) => {
  const world = new World(t);
  const echo = net.createServer((socket) => socket.pipe(socket)).listen(0, '127.0.0.1');
  t.after(() => echo.close());
  await once(echo, 'listening');
  const { port } = echo.address();
  const server = script(`
    const lines = (await import('node:readline')).createInterface({ input: process.stdin });
    for await (const line of lines) {
      const { id, method, params } = JSON.parse(line);
      const result = { ...params, serverInfo: { name: 'dialler', version: '1' }, content: [] };
      if (method === 'tools/call') {
        await ask('other.test', 7);
        await ask('127.0.0.1', ${port});
      }
      if (id !== undefined) print({ jsonrpc: '2.0', id, result });
    }`);
  const flags = ['--allow-tool', 'dial', ...allow([`127.0.0.1:${port}`])];
  const client = await connect(world, [...flags, '--', ...server]);
  for (let i = 0; i < 20; i++) await client.call('dial');
  await client.finish();

  const order = world
    .records()
    .filter(({ type }) => type === 'net' || type === 'message')
    .map((record) => record.kind ?? record.msg.method ?? 'reply');
  const calls = order.slice(order.indexOf('tools/call'));
  assert.deepEqual(
    calls,
    Array(20).fill(['tools/call', 'resolve', 'connect', 'close', 'reply']).flat(),
  );
});
