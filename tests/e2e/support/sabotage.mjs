// Runs a command many times from the same files, while the host fails at another call each time.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { bellglass, fixture, seededRandom } from './world.mjs';

// For each fault and command. `make soak` sets it.
const STRIKES = Number(process.env.SOAK);
const FAULTS = 'write full-disk short commit read start fence memory kill'.split(' ');
const PATIENCE_MS = 60000;
const KILLED = 137;

// Without what differs from one run to the next.
export const steady = (text) =>
  text
    .replace(/\d{8}T\d{9}Z-[0-9a-f]{8}/g, 'ID')
    .replace(/\d{4}-\d\d-\d\d[T ][\d:.]+Z?/g, 'TIME')
    .replace(/[0-9a-f]{16,}/g, 'HASH');

// Numbers the calls from 1 and picks some: first one of each sort, and then a second of each.
function choose(calls, count, aim) {
  const [seen, random] = [new Map(), seededRandom(2026)];
  const rank = (call) => {
    const sort = steady(call).replace(/\d+/g, '');
    return seen.set(sort, (seen.get(sort) ?? 0) + 1).get(sort);
  };
  const aimed = aim ? calls.findIndex((call) => aim.test(call)) + 1 : 0;
  return calls
    .map((call, place) => ({ call, n: place + 1, lot: random() }))
    .sort((a, b) => a.lot - b.lot)
    .map(({ call, n }) => ({ n, rank: n === aimed ? 0 : rank(call) }))
    .sort((a, b) => a.rank - b.rank)
    .slice(0, count)
    .map(({ n }) => n);
}

function filesIn(folder, files = new Map()) {
  for (const entry of fs.readdirSync(folder, { withFileTypes: true })) {
    const file = path.join(folder, entry.name);
    if (entry.isDirectory()) filesIn(file, files);
    else if (entry.isFile()) files.set(file, fs.readFileSync(file, 'latin1'));
  }
  return files;
}

// A trial has:
//   args, input            the command, which follows `program`
//   status                 how it ends on a sound host
//   work(result)           what it has achieved. With that status, it must equal a sound host's
//   admits(result)         whether it has said, in some way of its own, that its work is not whole
//   always(result, sound)  asserts what must hold however it ends
//   changes                a pattern of the files that it may change; all others must stay
//   brief                  the faults that strike it, once each, when STRIKES is not set
//   aim                    a pattern of a call that is struck first, where it has shown a fault
export class Sabotage {
  constructor(world, trial) {
    const usual = { program: bellglass, status: 0, changes: /^$/, admits() {}, always() {} };
    Object.assign(this, { world }, usual, trial);
    this.log = path.join(world.root, 'calls');
    this.saved = path.join(world.root, 'saved');
    this.before = filesIn(world.home);
    fs.cpSync(world.home, this.saved, { recursive: true, preserveTimestamps: true });
  }

  async strike(fault, n) {
    const { world } = this;
    const reset = 'chmod -R u+rwX "$0" && rm -r "$0" && cp -a "$1" "$0" && cd "$2" && shift 2';
    const preload = fault === 'memory' ? [`LD_PRELOAD=${fixture('scarce.so')}`] : [];
    const saboteur = [fixture('saboteur'), fault, n, this.log];
    const command = ['env', ...preload, ...saboteur, this.program, ...this.args];
    const places = [world.home, this.saved, world.project];
    const child = world.spawn('sh', ['-c', `${reset} && exec "$@"`, ...places, ...command]);
    child.stdin.end(this.input);
    const timer = setTimeout(() => child.kill('SIGKILL'), PATIENCE_MS);
    const result = await child.finished;
    clearTimeout(timer);
    world.children.pop();
    return { ...result, fault, calls: fs.readFileSync(this.log, 'utf8').split('\n').slice(0, -1) };
  }

  async judge(result, sound) {
    const { status, fault, stdout, stderr } = result;
    assert.equal(result.signal, null, 'it hangs');
    const after = filesIn(this.world.home);
    for (const [file, content] of this.before)
      assert.ok(this.changes.test(file) || after.get(file) === content, `${file} has changed`);

    if (status === this.status && !this.admits(result)) {
      const work = await this.work(result);
      const claim = `it claims work that it has not done: ${JSON.stringify(work)}`;
      assert.ok(isDeepStrictEqual(work, sound), claim);
    } else if (!(fault === 'kill' && status === KILLED) && !this.admits(result)) {
      assert.notEqual(fault, 'short', 'a short read or write is no failure');
      assert.ok([3, 10, 12, 64, 125, 126, 127].includes(status), `the status is ${status}`);
      assert.match(stderr + stdout, /^bellglass: |"error":|"INVALID"/m, 'it does not say why');
    }
    await this.always(result, sound);
  }

  // Gives a line for each strike that the command does not bear.
  async sweep(faults = STRIKES ? FAULTS : this.brief) {
    const [complaints, counts] = [[], []];
    for (const fault of faults) {
      const calm = await this.strike(fault, 0);
      assert.equal(calm.status, this.status, calm.stdout + calm.stderr);
      const sound = await this.work(calm);
      const hasMark = calm.calls.some((call) => this.aim?.test(call) ?? true);
      assert.ok(STRIKES || hasMark, `${fault} has nothing to strike`);
      const chosen = fault === 'short' ? [1] : choose(calm.calls, STRIKES || 1, this.aim);
      counts.push(`${fault} ${chosen.length}/${calm.calls.length}`);
      for (const n of chosen) {
        const result = await this.strike(fault, n);
        await this.judge(result, sound).catch((error) => {
          const said = `${result.status}: ${(result.stderr + result.stdout).slice(0, 300)}`;
          complaints.push(`${fault} ${n}, ${result.calls[n - 1]}: ${error.message}\n${said}`);
        });
      }
    }
    this.world.t.diagnostic(`struck: ${counts.join(', ')}`);
    return complaints;
  }
}
