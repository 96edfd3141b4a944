// Each fence by itself. Elsewhere a second one stands behind it, and would hide its fall.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import {
  Trial,
  afterMounting,
  descendants,
  hasLandlock,
  hinder,
  onlyAsRoot,
  printed,
} from './support/containment.mjs';
import { bellglass, eventually } from './support/world.mjs';

const needsLandlock = (abi) => ({ skip: !hasLandlock(abi) && `it needs Landlock ABI ${abi}` });
const statusOf = (pid) => fs.readFileSync(`/proc/${pid}/status`, 'utf8');

// What a command prints without a sandbox, and in one.
async function bothWays(trial, command, flags = []) {
  const outputs = [];
  for (const words of [command, trial.confined(flags, command)]) {
    const { status, stdout, stderr } = await trial.run(words);
    assert.equal(status, 0, stderr);
    outputs.push(stdout);
  }
  return outputs;
}

// Starts a sandbox that waits, and gives the ids of its processes.
async function idle(trial) {
  const child = trial.start(trial.confined([], ['sh', '-c', 'echo up; read line']));
  await printed(child, 1);
  const processes = descendants(child.pid);
  const [supervisor, init] = processes.filter(({ name }) => name === 'bellglass-super');
  const server = processes.find(({ name }) => name === 'sh');
  return { proxy: child.pid, supervisor: supervisor.pid, init: init.pid, server: server.pid };
}

test('every namespace is new', async (t) => {
  const kinds = ['user', 'mnt', 'pid', 'net', 'uts', 'ipc', 'cgroup'];
  const links = kinds.map((kind) => `/proc/self/ns/${kind}`);
  const outputs = await bothWays(new Trial(t), ['readlink', ...links]);
  const [outside, inside] = outputs.map((text) => text.trim().split('\n'));
  assert.deepEqual(inside.filter((namespace) => outside.includes(namespace)), []);
});

test('the server can regain no capability, and dumps no core', async (t) => {
  const command = ['cat', '/proc/self/status', '/proc/self/limits'];
  const [outside, inside] = await bothWays(new Trial(t), command);
  assert.match(inside, /^CapBnd:\t0+$/m);
  assert.match(inside, /^Max core file size +[01] +[01] /m);
  assert.doesNotMatch(outside, /^CapBnd:\t0+$/m);
});

test('the kernel holds the limit on processes between two polls', async (t) => {
  const flags = ['--limit', 'processes=20'];
  const [, inside] = await bothWays(new Trial(t), ['cat', '/proc/self/limits'], flags);
  assert.match(inside, /^Max processes +22 +22 /m, 'with init, and one that shows an excess');
});

test("root's groups and files are given up", onlyAsRoot, async (t) => {
  const { proxy, supervisor, server } = await idle(new Trial(t, 'hog', ['setpriv', '--groups=7']));
  assert.match(statusOf(proxy), /^Groups:\t7 $/m);
  assert.match(statusOf(server), /^Groups:\s*$/m);
  assert.match(statusOf(supervisor), /^Uid:\t0\t0\t0\t65534\nGid:\t0\t0\t0\t65534$/m);
});

test('the supervisor and the server each lead a session', async (t) => {
  const { proxy, supervisor, server } = await idle(new Trial(t));
  const leads = (pid) => new RegExp(`^NSsid:\\t${pid}\\b`, 'm').test(statusOf(pid));
  assert.deepEqual([proxy, supervisor, server].map(leads), [false, true, true]);
});

test('what the client left open stops at the proxy', async (t) => {
  const trial = new Trial(t, 'hog', ['sh', '-c', 'exec "$@" 9<../secret', 'sh']);
  const secret = trial.write('../secret', 'secret');
  const { proxy, supervisor } = await idle(trial);
  const holds = (pid) =>
    fs
      .readdirSync(`/proc/${pid}/fd`)
      .some((fd) => fs.readlinkSync(`/proc/${pid}/fd/${fd}`) === secret);
  assert.deepEqual([proxy, supervisor].map(holds), [true, false]);
});

// A process that runs would also notice that its parent's pipe has closed.
for (const [name, parent] of [['supervisor', 'proxy'], ['init', 'supervisor']]) {
  test(`even a stopped ${name} dies with its parent`, async (t) => {
    const pids = await idle(new Trial(t));
    const state = () => {
      try {
        return statusOf(pids[name]).match(/^State:\t(.)/m)[1];
      } catch {
        return 'X';
      }
    };
    process.kill(Number(pids[name]), 'SIGSTOP');
    try {
      await eventually(() => state() === 'T');
      process.kill(Number(pids[parent]), 'SIGKILL');
      await eventually(() => 'ZX'.includes(state()));
    } finally {
      if (state() === 'T') process.kill(Number(pids[name]), 'SIGKILL');
    }
  });
}

test('each mount has its flags, and follows none of the host', async (t) => {
  const sharing = 'mount --bind ../other ../shown/below; mount --make-shared ../shown/below';
  const trial = new Trial(t, 'hog', afterMounting(sharing));
  for (const folder of ['other', 'shown/below', 'live']) trial.write(`../${folder}/file`, '');
  const flags = ['--read', '../shown', '--write', '../live'];
  const [outside, inside] = await bothWays(trial, ['cat', '/proc/self/mountinfo'], flags);
  assert.match(outside, /shown\/below rw\S* shared:/);

  const mounts = inside.trim().split('\n').map((line) => line.split(' ').slice(4));
  const lacking = (flag) =>
    mounts.filter(([, options]) => !options.split(',').includes(flag)).map(([place]) => place);
  assert.deepEqual(lacking('nosuid'), []);
  assert.deepEqual(lacking('nodev').filter((place) => !/^\/dev\/(?!shm)/.test(place)), []);
  const own = ['/dev/pts', '/dev/shm', '/sandbox/home', '/tmp', '/var/tmp'];
  assert.deepEqual(lacking('ro').sort(), [...own, trial.project, trial.path('../live')].sort());
  assert.deepEqual(mounts.filter(([, , propagation]) => propagation !== '-'), []);
});

test("bellglass's own programs are read-only in a write grant", async (t) => {
  const trial = new Trial(t);
  fs.cpSync(path.dirname(bellglass), trial.path('bin'), { recursive: true });
  const programs = trial.list('bin').map((name) => `bin/${name}`);
  const attempts = [...programs, 'bin'].flatMap((name) => ['rename', name, `${name}.moved`]);
  const command = ['exec', '--write', '.', '--', trial.fixture, 'write', 'bin/new', ...attempts];
  const { stdout, stderr } = await trial.program(trial.path('bin/bellglass'), command);
  assert.equal(stdout, `ok\n${'EBUSY\n'.repeat(4)}`, stderr);
});

test('the filter looks at what a call asks for', async (t) => {
  const [NETLINK_SOCK_DIAG, ADDR_NO_RANDOMIZE, NEW_LISTENER] = [4, 0x40000, 8];
  const harmless = { 'netlink 0': 'ok', 'personality 0': 'ok', 'filter 0': 'EFAULT' };
  const outcomes = [
    [`netlink ${NETLINK_SOCK_DIAG}`, /^(ok|EPROTONOSUPPORT)$/, 'EPERM'],
    [`personality ${ADDR_NO_RANDOMIZE}`, 'ok', 'EPERM'],
    [`filter ${NEW_LISTENER}`, 'EFAULT', 'EPERM'],
    ['call memfd_create', 'EINVAL', 'ENOSYS'],
  ];
  const column = (index) => Object.fromEntries(outcomes.map((row) => [row[0], row[index]]));
  const trial = new Trial(t, 'try-kernel');
  await trial.outside({ ...harmless, ...column(1) });
  await trial.inside([], { ...harmless, ...column(2) });
});

// Landlock's rights reach all that lies below a folder, so this grant must lie outside /tmp.
const inMnt = fs.existsSync('/mnt') ? needsLandlock(2) : { skip: 'there is no /mnt to mount over' };

test('Landlock refuses a write that a read-only mount lets through', inMnt, async (t) => {
  const elsewhere = afterMounting('mount --bind ../shown /mnt');
  const trial = new Trial(t, 'try-files', [...elsewhere, ...hinder('no-landlock')]);
  trial.write('../shown/file', '');
  await trial.program('mkfifo', ['../shown/fifo']);
  const reader = fs.openSync(trial.path('../shown/fifo'), 'r+');
  t.after(() => fs.closeSync(reader));
  await trial.inside(['--read', '/mnt'], { 'write /mnt/fifo': 'ok' });
  trial.host = elsewhere;
  await trial.inside(['--read', '/mnt'], { 'write /mnt/fifo': 'EACCES' });
});

test('Landlock refuses a signal to init', needsLandlock(6), async (t) => {
  await new Trial(t, 'try-kernel', hinder('no-landlock')).inside([], { 'signal 1 0': 'ok' });
  await new Trial(t, 'try-kernel').inside([], { 'signal 1 0': 'EPERM' });
});
