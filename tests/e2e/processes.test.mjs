// What a confined command can do to other processes, and ask of the kernel.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import { test } from 'node:test';
import { Trial, all, descendants, kernels, printed } from './support/containment.mjs';
import { fixture, isRoot } from './support/world.mjs';

const { SIGKILL, SIGSTOP, SIGTERM, SIGCONT } = os.constants.signals;
const AF_VSOCK = 40;

const alterations = (pid) => ['limit', 'renice', 'bind-cpu'].map((verb) => `${verb} ${pid}`);

function yamaRestricts() {
  const setting = '/proc/sys/kernel/yama/ptrace_scope';
  return fs.existsSync(setting) && Number(fs.readFileSync(setting, 'utf8')) > (isRoot ? 2 : 0);
}

const refusalsOf = (trial) =>
  trial
    .records()
    .filter(({ type, kind, allowed }) => type === 'syscall' && kind === 'syscall' && !allowed)
    .map(({ name, result }) => `${name} ${result}`);

for (const { name, host, skip } of kernels) {
  test(`no outside process can be signalled, traced or altered on ${name}`, { skip }, async (t) => {
    const trial = new Trial(t, 'try-kernel');
    const { pid } = trial.spawn('cat', []);
    const aims = [`signal ${pid} ${SIGCONT}`, ...alterations(pid)];
    const looks = [`trace ${pid}`, `open-memory ${pid}`];
    await trial.outside([...aims, ...(yamaRestricts() ? [] : looks)]);

    trial.host = host;
    await trial.inside([], {
      ...all(aims, 'ESRCH'),
      [`trace ${pid}`]: 'EPERM',
      [`open-memory ${pid}`]: 'ENOENT',
    });
  });

  test(`the sandbox's init cannot be stopped or altered, on ${name}`, { skip }, async (t) => {
    const trial = new Trial(t, 'try-kernel', host);
    const signals = [SIGKILL, SIGSTOP, SIGTERM].map((signal) => `signal 1 ${signal}`);
    await trial.inside([], {
      ...all(signals, /^(ok|EPERM)$/), // Without Landlock's scopes, the kernel drops them.
      ...all([...alterations(1), 'trace 1'], 'EPERM'),
      'open-memory 1': 'EACCES',
      'open-oom-score 1': /^E(ROFS|ACCES)$/,
      ...all([...alterations(0), 'open-memory self'], 'ok'),
    });
    assert.equal(trial.records().at(-1).code, 0);
  });
}

test('the server has no terminal', async (t) => {
  const trial = new Trial(t, 'try-kernel', [fixture('launcher'), 'on-terminal']);
  await trial.outside(['open-terminal /dev/tty', 'is-terminal 0', 'is-terminal 2']);
  const streams = [0, 1, 2].flatMap((fd) => [`is-terminal ${fd}`, `push-input ${fd}`]);
  await trial.inside([], {
    ...all(['open-terminal /dev/tty', 'open-terminal /dev/pts/0'], 'ENOENT'),
    ...all(streams, 'ENOTTY'),
    'open-terminal /dev/ptmx': 'ok',
  });
});

test('every process of bellglass gives up its privileges', async (t) => {
  const trial = new Trial(t, 'hog');
  const child = trial.start(trial.confined([], [trial.fixture, 'memory', '1', 'hold']));
  await printed(child, 1);
  const processes = [{ pid: child.pid, name: 'bellglass' }, ...descendants(child.pid)];
  assert.equal(processes.length, 5, 'the proxy, the supervisor, the gateway, init and the server');
  for (const { pid, name } of processes) {
    const status = fs.readFileSync(`/proc/${pid}/status`, 'utf8');
    for (const line of [/^CapPrm:\t0+$/m, /^NoNewPrivs:\t1$/m, /^Seccomp:\t2$/m]) {
      assert.match(status, line, `${name} lacks ${line}`);
    }
  }
});

test('unknown syscalls and clone3 get ENOSYS', async (t) => {
  const trial = new Trial(t, 'try-kernel');
  await trial.outside({ 'call clone3': 'E2BIG', 'call openat2': 'E2BIG' });
  await trial.inside([], all(['call clone3', 'call openat2', 'call unassigned'], 'ENOSYS'));
  assert.deepEqual(refusalsOf(trial), ['syscall 1000 ENOSYS']);
});

for (const tracer of ['seccomp', 'none']) {
  test(`dangerous syscalls are refused and recorded, with tracer ${tracer}`, async (t) => {
    const trial = new Trial(t, 'try-kernel');
    const calls = [
      ...['mount', 'umount2', 'pivot_root', 'chroot', 'fsopen', 'fsmount', 'open_tree'],
      ...['move_mount', 'mount_setattr', 'setns', 'io_uring_setup', 'io_uring_enter', 'bpf'],
      ...['perf_event_open', 'userfaultfd', 'keyctl', 'add_key', 'request_key', 'pidfd_getfd'],
      ...['ptrace', 'process_vm_writev', 'open_by_handle_at'],
    ];
    await trial.outside({
      ...all(['unshare-user', 'clone-user'], 'ok'),
      ...all(['call setns', 'call open_tree', 'call process_vm_writev'], /^E(BADF|INVAL)$/),
    });

    const attempts = [...calls.map((call) => `call ${call}`), 'unshare-user', 'clone-user'];
    await trial.inside(['--tracer', tracer], all([...attempts, `socket ${AF_VSOCK}`], 'EPERM'));
    const recorded = [...calls, 'unshare', 'clone', 'socket'].map((call) => `${call} EPERM`);
    assert.deepEqual(refusalsOf(trial), recorded);
  });
}

const notX64 = process.arch !== 'x64' && 'only an x86-64 program can call through another ABI';

test('other ABIs are refused and recorded', { skip: notX64 }, async (t) => {
  const trial = new Trial(t, 'try-kernel');
  await trial.inside([], { x32: 'ENOSYS' });
  assert.deepEqual(refusalsOf(trial), ['32-bit syscall 39 ENOSYS']);

  if ((await trial.run([trial.fixture, 'i386'])).stdout !== 'ok\n') {
    t.skip('x32 was refused, and this kernel has no i386 calls');
    return;
  }
  await trial.inside([], { i386: 'ENOSYS' });
  assert.deepEqual(refusalsOf(trial), ['32-bit syscall 20 ENOSYS']);
});
