// Runs the try-* fixtures inside the sandbox and outside it, and makes poorer hosts to run them on.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import { World, bellglass, eventually, fixture, isRoot } from './world.mjs';

// Each host is a command that bellglass is started through.
export const hinder = (...hindrances) => [fixture('hinder'), ...hindrances, '--'];

// Runs a shell script in a mount namespace of the test's own, and then the command there.
export function afterMounting(script) {
  const asUser = ['--user', '--map-current-user', '--keep-caps'];
  const drop = isRoot ? '' : 'setpriv --inh-caps=-all --ambient-caps=-all';
  const shell = ['sh', '-ec', `${script}; cd "$PWD"; exec ${drop} "$@"`, 'sh'];
  return ['unshare', ...(isRoot ? [] : asUser), '--mount', ...shell];
}

export const hasLandlock = (abi) =>
  execFileSync(fixture('try-kernel'), ['landlock-abi', String(abi)]).toString() === 'ok\n';

// Before Linux 6.6, an overlay on tmpfs cannot remove a folder.
const [major, minor] = os.release().split('.').map(Number);
export const hasStiffOverlay = major * 100 + minor < 606;

// `skip` is for a test's options.
export const kernels = [
  { name: 'this kernel', host: [] },
  { name: 'Linux 5.15', host: hinder('no-landlock', 'old-seccomp') },
  {
    name: 'Landlock ABI 2',
    host: hinder('landlock=2'),
    skip: !hasLandlock(2) && 'this kernel has no Landlock',
  },
];

export const onlyAsRoot = { skip: !isRoot && 'it needs root' };
export const onlyAsUser = { skip: isRoot && 'it needs an ordinary user' };

// Attempts are written { 'VERB OPERAND...': OUTCOME }, where OUTCOME may be a RegExp.
const wordsOf = (attempts) => Object.keys(attempts).flatMap((attempt) => attempt.split(' '));

export const all = (attempts, outcome) => Object.fromEntries(attempts.map((a) => [a, outcome]));

function assertOutcomes(attempts, { stdout, stderr }) {
  const lines = stdout.split('\n');
  const got = Object.entries(attempts).map(([attempt, wanted], i) => [
    attempt,
    wanted.test?.(lines[i]) ? wanted : `${lines[i] || stderr}`,
  ]);
  assert.deepEqual(Object.fromEntries(got), attempts);
}

export class Trial extends World {
  constructor(t, program = 'try-files', host = []) {
    super(t);
    this.fixture = fixture(program);
    this.host = host;
  }

  start(command, options) {
    const [program, ...args] = [...this.host, ...command];
    return this.spawn(program, args, options);
  }

  run(command, options) {
    const child = this.start(command, options);
    child.stdin.end();
    return child.finished;
  }

  confined(flags, command) {
    return [bellglass, 'exec', '--quiet', ...flags, '--', ...command];
  }

  // Asserts the outcomes without a sandbox. A list of attempts must all succeed.
  async outside(attempts) {
    const wanted = Array.isArray(attempts) ? all(attempts, 'ok') : attempts;
    assertOutcomes(wanted, await this.run([this.fixture, ...wordsOf(wanted)]));
  }

  // Asserts the outcomes in a sandbox, and gives bellglass's stderr. `meanwhile` runs at `await`.
  async inside(flags, attempts, meanwhile) {
    const child = this.start(this.confined(flags, [this.fixture, ...wordsOf(attempts)]));
    if (meanwhile) {
      await printed(child, Object.keys(attempts).indexOf('await'));
      await meanwhile(child);
    }
    child.stdin.end('\n');
    const result = await child.finished;
    assertOutcomes(attempts, result);
    assert.equal(result.status, 0, result.stderr);
    return result.stderr;
  }

  // Asserts that bellglass starts nothing, and gives its reason.
  async refusal(flags, options) {
    const result = await this.run(this.confined(flags, ['/bin/echo', 'started']), options);
    assert.deepEqual([result.status, result.stdout], [125, ''], result.stderr);
    return result.stderr;
  }

  symlink(target, name) {
    fs.symlinkSync(target, this.path(name));
  }

  exists(name) {
    return fs.lstatSync(this.path(name), { throwIfNoEntry: false }) !== undefined;
  }

  list(name = '.') {
    return fs.readdirSync(this.path(name), { recursive: true }).sort();
  }

  header() {
    return this.records()[0];
  }
}

export const printed = (child, lines) =>
  eventually(() => child.output.stdout.split('\n').length > lines || child.exitCode !== null);

// All the processes below one, each as { pid, name }.
export function descendants(pid) {
  const children = fs
    .readdirSync(`/proc/${pid}/task`)
    .flatMap((task) => fs.readFileSync(`/proc/${pid}/task/${task}/children`, 'utf8').split(' '))
    .filter(Boolean);
  const nameOf = (child) => fs.readFileSync(`/proc/${child}/comm`, 'utf8').trim();
  return children.flatMap((child) => [{ pid: child, name: nameOf(child) }, ...descendants(child)]);
}
