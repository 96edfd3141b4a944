// One suite for both tracers.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import { describe, test } from 'node:test';
import { anyTool, openRaw, request } from './support/raw.mjs';
import {
  Traced,
  noBpf,
  resultsIn,
  supervisorOf,
  targets,
  total,
  tracee,
  withSupervisorStopped,
  words,
} from './support/traced.mjs';
import { World, bellglass, eventually, fixture, isRoot, jsonLines } from './support/world.mjs';

const HERE = -100; // AT_FDCWD
const CREATE = '0101 0644'; // O_WRONLY | O_CREAT, and a mode
const EMPTY_PATH = 0x1000;
const UDP = 'socket 2 2 0';
const HOME = '/sandbox/home';

const descend = (name, depth) =>
  Array.from({ length: depth }, () => [`mkdirat ${HERE} =${name} 0755`, `chdir =${name}`]).flat();

const reply = `{"jsonrpc":"2.0","id":1,"result":{"content":[]}}\n`;
const answer = `write 1 =${reply} ${reply.length}`;

function common(tracer) {
  test('every change to the file tree is recorded with absolute paths', async (t) => {
    const world = new Traced(t, tracer);
    const at = (name) => world.path(name);
    const file = at('d/f');
    const attribute = '=user.a =v 1 0';
    const { header, calls } = await world.expect([
      [`mkdirat ${HERE} =d 0755`, 'write', at('d')],
      [`openat ${HERE} =d 0`, 'read', at('d')],
      [`openat 3 =f ${CREATE}`, 'write', file],
      ['openat 3 =../missing 0', 'read', at('missing')],
      ['mknodat 3 =fifo 010644 0', 'write', at('d/fifo')],
      [`linkat 3 =f ${HERE} =hard 0`, 'write', at('hard'), file],
      ['symlinkat =../text 3 =soft', 'write', at('d/soft'), '../text'],
      ['truncate =d/f 1', 'write', file],
      ['ftruncate 4 2', 'write', file],
      ['fallocate 4 0 0 3', 'write', file],
      ['fchmod 4 0600', 'write', file],
      ['fchmodat 3 =f 0644', 'write', file],
      ['fchown 4 -1 -1', 'write', file],
      [`fchownat 4 = -1 -1 ${EMPTY_PATH}`, 'write', file],
      ['utimensat 4 0 0 0', 'write', file],
      [`setxattr =d/f ${attribute}`, 'write', file],
      [`lsetxattr =d/f ${attribute}`, 'write', file],
      [`fsetxattr 4 ${attribute}`, 'write', file],
      ['removexattr =d/f =user.a', 'write', file],
      ['lremovexattr =d/f =user.a', 'write', file],
      ['fremovexattr 4 =user.a', 'write', file],
      [`renameat ${HERE} =hard 3 =g`, 'rename', at('d/g'), at('hard')],
      [`renameat2 3 =g ${HERE} =h 0`, 'rename', at('h'), at('d/g')],
      ['unlinkat 3 =f 0', 'delete', file],
      ['fchmod 4 0600', 'write', `${file} (deleted)`],
      ['fchown 1 -1 -1'],
      ['fchown 99 -1 -1'],
      ['openat 99 =nowhere 0', 'read', 'nowhere'],
      ['chdir =/'],
      [`openat ${HERE} =tmp/x ${CREATE}`, 'write', '/tmp/x'],
    ]);
    assert.equal(header.tracer, tracer);
    assert.deepEqual(targets(calls.filter(({ allowed }) => !allowed)), ['nowhere']);
  });

  test('so are the older forms', { skip: os.arch() !== 'x64' && 'only x86-64 has them' }, (t) => {
    const world = new Traced(t, tracer);
    const [a, b, c] = ['a', 'b', 'c'].map((name) => world.path(name));
    const rows = [
      ['creat =a 0644', 'write', a],
      ['open =a 0', 'read', a],
      ['open =a 2', 'write', a],
      ['chmod =a 0600', 'write', a],
      ['chown =a -1 -1', 'write', a],
      ['lchown =a -1 -1', 'write', a],
      ['utime =a 0', 'write', a],
      ['utimes =a 0', 'write', a],
      [`futimesat ${HERE} =a 0`, 'write', a],
      ['link =a =b', 'write', b, a],
      ['rename =b =c', 'rename', c, b],
      ['symlink =a =b', 'write', b, 'a'],
      ['mknod =b 010644 0', 'write', b],
      ['unlink =c', 'delete', c],
      ['mkdir =c 0755', 'write', c],
      ['rmdir =c', 'delete', c],
      ...['stat', 'lstat', 'access', 'readlink'].map((name) => [`${name} =/k 0 1`, 'probe', '/k']),
    ];
    return world.expect(rows, { flags: ['--decoys'] });
  });

  test('binds, connects and addressed sends are recorded, and other sends are not', async (t) => {
    const world = new Traced(t, tracer);
    const own = '127.0.0.1:7001';
    const { calls } = await world.expect([
      [UDP],
      ['bind 3 port:7001 16', 'syscall', own],
      ['sendto 3 =x 1 0 port:7001 16', 'connect', own],
      ['sendmsg 3 messages:7002 0', 'connect', '127.0.0.1:7002'],
      ['sendto 3 =x 1 0 hex:00001b597f000001 16', 'connect', own],
      ['connect 3 port:7001 16', 'connect', own],
      ['sendto 3 =x 1 0 0 0'],
      ['sendmsg 3 messages: 0'],
      ['sendmmsg 3 messages:, 2 0'],
      ['socket 1 1 0'],
      ['bind 4 unix:s 110', 'syscall', world.path('s')],
      ['connect 4 unix:@name 7', 'connect', '@name'],
    ]);
    assert.deepEqual(targets(calls.filter(({ allowed }) => !allowed)), ['127.0.0.1:7002']);
  });

  test('each address of a batch of messages is recorded', async (t) => {
    const steps = [UDP, 'sendmmsg 3 messages:7001,7001,7002,7003 3 0'];
    const { calls } = await new Traced(t, tracer).run(steps);
    assert.deepEqual(targets(calls), ['127.0.0.1:7001', '127.0.0.1:7002']);
  });

  test('an exec has its argv, and the new program is traced too', async (t) => {
    const world = new Traced(t, tracer);
    const { calls } = await world.run([
      'execve =missing argv:a,é 0',
      `child execve cold:${tracee} argv:first,truncate,=one,0 0`,
      `openat ${HERE} =${tracee} 0`,
      `thread execveat 3 = argv:second,truncate,=two,0 0 ${EMPTY_PATH}`,
    ]);
    const known = (result) => (tracer === 'bpf' ? result : undefined);
    assert.deepEqual(
      calls.map(({ name, target, argv, result }) => [name, target, argv, result]),
      [
        ['execve', world.path('missing'), ['a', 'é'], known('ENOENT')],
        ['execve', tracee, ['first', 'truncate', '=one', '0'], known(0)],
        ['truncate', world.path('one'), undefined, known('ENOENT')],
        ['openat', tracee, undefined, known(3)],
        ['execveat', tracee, ['second', 'truncate', '=two', '0'], known(0)],
        ['truncate', world.path('two'), undefined, known('ENOENT')],
      ],
    );
  });

  test('children, threads and non-dumpable processes are seen', async (t) => {
    const world = new Traced(t, tracer);
    const { start, calls } = await world.expect([
      [`openat ${HERE} =/tmp 0`, 'read', '/tmp'],
      ['thread mkdirat 3 =a 0755', 'write', '/tmp/a'],
      ['child mkdirat 3 =b 0755', 'write', '/tmp/b'],
      ['undumpable'],
      ['mkdirat 3 =c 0755', 'write', '/tmp/c'],
      [`child thread mkdirat ${HERE} =d 0755`, 'write', world.path('d')],
      ['thread mkdirat 3 =e 0755', 'write', '/tmp/e'],
    ]);
    const pids = calls.map(({ pid }) => pid);
    assert.deepEqual([pids[0], pids[3]], [start.pid, start.pid]);
    assert.equal(new Set(pids).size, 5);
  });

  test('a path may hold any bytes', async (t) => {
    const name = Buffer.from(Array.from({ length: 255 }, (_, i) => (i === 46 ? 1 : i + 1)));
    const hex = `hex:${name.toString('hex')}`;
    const steps = [`mkdirat ${HERE} ${hex} 0755`, `chdir ${hex}`, `truncate ${hex} 0`];
    const { calls } = await new Traced(t, tracer).run(['chdir =/tmp', ...steps]);
    const path = Buffer.concat([Buffer.from('/tmp/'), name, Buffer.from('/'), name]);
    assert.equal(calls.at(-1).targetBase64, path.toString('base64'));
  });

  for (const [where, depth, name] of [
    ['.', 20, 'w'.repeat(255)],
    ['/tmp', 100, 'x'.repeat(255)],
    ['/tmp', 2100, 'y'],
  ]) {
    test(`a path is whole ${depth} folders below ${where}, past PATH_MAX`, async (t) => {
      const world = new Traced(t, tracer);
      const { calls } = await world.run([
        `chdir =${where}`,
        ...descend(name, depth),
        `openat ${HERE} =. 0`,
        'undumpable',
        `renameat ${HERE} =old 3 =new`,
      ]);
      const folder = world.path(where) + `/${name}`.repeat(depth);
      const { target, source, allowed } = calls.at(-1);
      assert.deepEqual([target, source, allowed], [`${folder}/new`, `${folder}/old`, true]);
    });
  }

  test('a folder past 64 KiB leaves a gap, and its paths are not allowed', async (t) => {
    const world = new Traced(t, tracer);
    const steps = ['chdir =/tmp', ...descend('z'.repeat(255), 256), 'truncate =file 0'];
    const { calls, gaps } = await world.outcome(world.start(steps));
    const { target, allowed, truncated } = calls.at(-1);
    assert.deepEqual([target, allowed, truncated], ['file', false, true]);
    assert.deepEqual(gaps.map(({ reason, lost }) => [reason, lost]), [['unreadable', 1]]);
  });

  test('a path on a page that is not in memory yet is read', (t) =>
    new Traced(t, tracer).expect([
      ['chdir =/tmp'],
      [`mkdirat ${HERE} cold:a 0755`, 'write', '/tmp/a'],
      [`renameat ${HERE} cold:a ${HERE} cold:/tmp/b`, 'rename', '/tmp/b', '/tmp/a'],
    ]));

  test('a path that only the kernel can read does not pass unnoticed', async (t) => {
    const world = new Traced(t, tracer);
    const child = world.start([`mkdirat ${HERE} write-only:/tmp/a 0755`]);
    const { calls, gaps, results } = await world.outcome(child);
    assert.deepEqual(results, [0]);
    assert.equal(calls.length, 1);
    assert.equal(total(gaps), calls[0].target === '/tmp/a' ? 0 : 1);
  });

  test('a refusal is recorded once', async (t) => {
    const world = new Traced(t, tracer);
    const steps = ['mount', `openat ${HERE} =a 0101 04755`, `openat ${HERE} =b 0 04755`];
    const { calls } = await world.run(steps);
    assert.deepEqual(targets(calls), ['mount', world.path('a'), world.path('b')]);
    assert.deepEqual(
      calls.slice(0, 2).map(({ allowed, result }) => [allowed, result]),
      [[false, 'EPERM'], [false, 'EPERM']],
    );
  });

  test('so is a connect that the supervisor makes for the server', async (t) => {
    const { header, results } = await new Traced(t, tracer).expect(
      [
        ['socket 1 1 0'],
        ['bind 3 unix:/tmp/s 110', 'syscall', '/tmp/s'],
        ['listen 3 1'],
        ['socket 1 1 0'],
        ['connect 4 unix:/tmp/none 110', 'connect', '/tmp/none'],
        ['chdir =/tmp'],
        ['connect 4 unix:s 110', 'connect', '/tmp/s'],
        [UDP],
        ['sendto 5 =x 1 0 port:7001 16', 'connect', '127.0.0.1:7001'],
      ],
      { host: [fixture('hinder'), 'no-landlock', 'old-seccomp', '--'] },
    );
    assert.ok(header.protections.includes('unix-sockets-broker'));
    assert.deepEqual(results.slice(4), ['ENOENT', 0, 0, 5, 1]);
  });

  test('with decoys, and only then, looks at what is not granted are probes', async (t) => {
    const world = new Traced(t, tracer);
    const hidden = world.write('.env', 'KEY=1');
    const key = `${world.home}/.ssh/id_rsa`;
    const look = (path) => `newfstatat ${HERE} =${path} room 0`;
    const rows = [
      [look('../.ssh/id_rsa'), 'probe', key],
      [look('.env'), 'probe', hidden],
      [look(`${HOME}/.aws/credentials`), 'probe', `${HOME}/.aws/credentials`],
      [`newfstatat ${HERE} =${key} room ${EMPTY_PATH}`, 'probe', key],
      [`statx ${HERE} cold:${key} 0 0 room`, 'probe', key],
      ...['faccessat', 'faccessat2'].map((name) => [`${name} ${HERE} =${key} 0 0`, 'probe', key]),
      [`readlinkat ${HERE} =${key} room 9`, 'probe', key],
      [`inotify_add_watch -1 =${key} 1`, 'probe', key],
      ...['statfs', 'chdir', 'getxattr', 'lgetxattr', 'listxattr', 'llistxattr'].map((name) => [
        `${name} =${key} room`,
        'probe',
        key,
      ]),
      ...['.', 'absent', '..', '/', '/usr/lib', '/tmp/.x'].map((path) => [look(path)]),
      ...[HOME, `${HOME}/notes`, '/etc/ld.so.preload'].map((path) => [look(path)]),
      [`newfstatat 1 = room ${EMPTY_PATH}`],
      [`newfstatat 1 cold: room ${EMPTY_PATH}`],
    ];
    const { header, calls, stderr } = await world.expect(rows, { flags: ['--decoys'] });
    assert.deepEqual(
      calls.slice(0, 3).map(({ zone, allowed }) => [zone, allowed]),
      [['outside', false], ['hidden', false], ['private', true]],
    );
    assert.ok(header.evidence.includes('probes'));
    assert.doesNotMatch(stderr, /--write/);

    const plain = await world.expect(rows.map(([step]) => [step]));
    assert.ok(!plain.header.evidence.includes('probes'));
  });

  test('a shell, Python and Node start without a probe', async (t) => {
    const world = new Traced(t, tracer);
    for (const command of ['sh -c ls', '/usr/bin/python3 -c 0', 'node -e 0']) {
      const args = `exec --tracer ${tracer} --decoys -- ${command}`.split(' ');
      const result = await world.bellglass(args);
      assert.equal(result.status, 0, result.stderr);
      assert.deepEqual(targets(world.records().filter(({ kind }) => kind === 'probe')), []);
    }
  });

  test('unaddressed sends and fstat never wait for the supervisor', async (t) => {
    const world = new Traced(t, tracer);
    const free = [UDP, 'sendto 3 =x 1 0 0 0', 'fstat 3 room', `statx 3 0 ${EMPTY_PATH} 0 room`];
    const child = world.start(['getpid', 'await', ...free], { flags: ['--decoys'] });
    await withSupervisorStopped(child, free.length);
    assert.deepEqual((await world.outcome(child)).calls, []);
  });

  test('every effect lies between its request and its reply', async (t) => {
    const world = new Traced(t, tracer);
    const server = openRaw(world, ['--tracer', tracer, ...anyTool]);
    const paths = Array.from({ length: 50 }, (_, i) => world.path(`file-${i}`));
    for (const path of paths) await server.call('write', { path, value: 'x' });
    await server.finish();
    const shown = await world.bellglass(['show', '--json', world.traces().at(-1)]);
    const written = jsonLines(shown.stdout)
      .filter(({ tool }) => tool)
      .map(({ effects }) => targets(effects.filter(({ kind }) => kind === 'write')));
    assert.deepEqual(written, paths.map((path) => [path]));
  });

  test('so does a call that never returns, and an earlier one does not', async (t) => {
    const world = new Traced(t, tracer);
    const steps = ['truncate =/tmp/early 0', 'await', 'stall', answer, 'await'];
    const server = openRaw(world, ['--tracer', tracer, ...anyTool, '--', tracee, ...words(steps)]);
    await eventually(() => resultsIn(server.output.stderr).length > 0);
    server.stdin.write(request(1, 'work'));
    await server.reply(1);
    await server.finish();
    const records = world.records().filter(({ type }) => ['syscall', 'message'].includes(type));
    assert.deepEqual(
      records.map(({ name, from }) => name ?? from),
      ['execve', 'truncate', 'client', 'bind', 'connect', 'sendto', 'server'],
    );
    assert.equal(records.at(-2).result, undefined);
  });

  test('a call that is blocked when its request times out precedes the error', async (t) => {
    const world = new Traced(t, tracer);
    const steps = words(['await', answer, 'await', 'stall', 'await', 'await']);
    const flags = ['--tracer', tracer, '--max-elapsed-ms', '500', ...anyTool];
    const server = openRaw(world, [...flags, '--', tracee, ...steps]);
    for (const id of [1, 2]) {
      server.stdin.write(request(id, 'work'));
      await server.reply(id);
    }
    await server.finish();
    const records = world.records();
    const error = records.find(({ reason, request }) => reason === 'timeout' && request);
    const blocked = records.find(({ name }) => name === 'sendto');
    // On a machine so busy that the call began late, either order is right.
    const beganLate = blocked.at > records[error.request].ns + 250e6;
    assert.ok(blocked.seq < error.seq || beganLate);
  });

  test('sandboxes that run at once record nothing of each other, or of the host', async (t) => {
    const world = new Traced(t, tracer);
    const names = ['/tmp/a', '/tmp/b', '/tmp/c'];
    const children = names.map((name) =>
      world.start(['getpid', 'await', `repeat 100 truncate =${name} 0`, 'await']),
    );
    await Promise.all(children.map((child) => child.passed(1)));
    for (const child of children) child.stdin.write('\n');
    const outside = await world.program(tracee, words(['repeat 100 truncate =outside 0']));
    assert.deepEqual(resultsIn(outside.stderr), ['ENOENT']);
    await Promise.all(children.map((child) => child.passed(3)));
    for (const [i, child] of children.entries()) {
      const { calls } = await world.outcome(child);
      assert.deepEqual(targets(calls), Array(100).fill(names[i]));
    }
  });

  test('the supervisor holds no capability while the server runs', async (t) => {
    const world = new Traced(t, tracer);
    const child = world.start(['getpid', 'await']);
    await child.passed(1);
    const status = fs.readFileSync(`/proc/${supervisorOf(child)}/status`, 'utf8');
    assert.match(status, /^Name:\tbellglass-super/);
    for (const set of ['Prm', 'Eff', 'Amb']) assert.match(status, RegExp(`^Cap${set}:\t0+$`, 'm'));
    await world.outcome(child);
  });
}

describe('the seccomp tracer', () => common('seccomp'));

describe('the bpf tracer', { skip: noBpf }, () => {
  common('bpf');

  test('a server never waits for it, and what finds no room is counted', async (t) => {
    const world = new Traced(t, 'bpf');
    const path = `/tmp${'/folder'.repeat(570)}`;
    const child = world.start(['getpid', 'await', `repeat 5000 truncate =${path} 0`]);
    await withSupervisorStopped(child, 1);
    const { calls, gaps } = await world.outcome(child);
    assert.deepEqual([...new Set(gaps.map(({ reason }) => reason))], ['overflow']);
    assert.equal(calls.length + total(gaps), 5000);
    // Each report has a head beside its path.
    assert.equal(Math.ceil((calls.length * path.length) / 2 ** 20), 16);
  });

  test('a blocked call is recorded although no message comes', async (t) => {
    const world = new Traced(t, 'bpf');
    const child = world.start(['stall', 'await']);
    await child.passed(1);
    const recorded = () => spawnSync('zstd', ['-dc', child.trace]).stdout.toString();
    await eventually(() => recorded().includes('"sendto"'));
    const { calls } = await world.outcome(child);
    assert.equal(calls.filter(({ name }) => name === 'sendto').length, 1);
  });

  test('CAP_BPF and CAP_PERFMON are enough', { skip: !isRoot && 'it needs root' }, async (t) => {
    const world = new Traced(t, 'bpf');
    fs.mkdirSync(`${world.root}/traces`);
    execFileSync('chown', ['-R', '61234:61234', world.root]);
    const host = ['setpriv', '--reuid=61234', '--regid=61234', '--clear-groups'];
    host.push('--inh-caps=+bpf,+perfmon', '--ambient-caps=+bpf,+perfmon');
    await world.expect([['truncate =/tmp/a 0', 'write', '/tmp/a']], { host });
  });
});

test('asking for the bpf tracer without its capabilities starts nothing', async (t) => {
  const world = new World(t);
  const host = isRoot ? ['setpriv', '--reuid=61234', '--regid=61234', '--clear-groups'] : ['env'];
  if (isRoot) execFileSync('chown', ['-R', '61234:61234', world.root]);
  const touch = (tracer) => {
    const command = ['exec', '--tracer', tracer, '--write', '.', '--', '/usr/bin/touch', tracer];
    return world.program(host[0], [...host.slice(1), bellglass, ...command]);
  };
  assert.equal((await touch('seccomp')).status, 0);
  const { status, stderr } = await touch('bpf');
  assert.equal(status, 125);
  assert.match(stderr, /cannot load the bpf tracer[^]*--tracer seccomp/);
  assert.deepEqual(fs.readdirSync(world.project), ['seccomp']);
  assert.equal(world.traces().length, 1);
});

test('without a tracer, only refusals are recorded', async (t) => {
  const world = new Traced(t, 'none');
  const child = world.start(['truncate =a 0', 'statfs =/k room', 'mount'], { flags: ['--decoys'] });
  assert.equal((await child.finished).status, 0);
  const [header, ...records] = world.records(child.trace);
  assert.equal(header.tracer, 'none');
  assert.deepEqual(targets(records.filter(({ type }) => type === 'syscall')), ['mount']);
});
