// Runs steps of the static fixture, tests/fixtures/tracee.c, and gives what a tracer recorded.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { World, bellglass, eventually, fixture } from './world.mjs';

export const tracee = fixture('tracee');

// Why the bpf tracer cannot be tried here. A program that the kernel rejects fails the suite.
function bpfObstacle() {
  const { stdout } = spawnSync(bellglass, ['doctor', '--json'], { cwd: '/' });
  const check = JSON.parse(stdout).checks.find(({ name }) => name === 'bpf-tracer');
  return !check.ok && !check.recovery.includes('report') && check.recovery;
}
export const noBpf = bpfObstacle();

export const words = (steps) => steps.join(' , ').split(' ');
export const resultsIn = (stderr) =>
  [...stderr.matchAll(/^= (\w+)$/gm)].map(([, text]) => (/^\d/.test(text) ? Number(text) : text));
export const brief = ({ name, kind, target, source }) =>
  [name, kind, target, source].filter(Boolean);
export const targets = (calls) => calls.map(({ target }) => target);
export const total = (gaps) => gaps.reduce((sum, { lost }) => sum + lost, 0);

export class Traced extends World {
  constructor(t, tracer) {
    super(t);
    this.tracer = tracer;
  }

  start(steps, { flags = [], host = [] } = {}) {
    const trace = `${this.root}/traces/${this.children.length}.jsonl.zst`;
    fs.mkdirSync(`${this.root}/traces`, { recursive: true });
    const options = ['--quiet', '--tracer', this.tracer, '--trace', trace, ...flags];
    const [program, ...args] = [...host, bellglass, 'exec', ...options, '--', tracee];
    const child = this.spawn(program, [...args, ...words(steps)]);
    child.trace = trace;
    child.passed = (count) => eventually(() => resultsIn(child.output.stderr).length >= count);
    return child;
  }

  // What the fixture saw, and the records of what it did after its own exec.
  async outcome(child) {
    child.stdin.end();
    const { status, stderr } = await child.finished;
    assert.equal(status, 0, stderr);
    const records = this.records(child.trace);
    const [start, ...calls] = records.filter(({ type }) => type === 'syscall');
    assert.equal(start.target, tracee);
    const gaps = records.filter(({ type }) => type === 'gap');
    return { header: records[0], start, calls, gaps, results: resultsIn(stderr), stderr };
  }

  // The same for a run that must lose nothing.
  async run(steps, options) {
    const outcome = await this.outcome(this.start(steps, options));
    assert.deepEqual(outcome.gaps, []);
    return outcome;
  }

  // Each row is a step, and the kind, target and source of its record if it has one.
  async expect(rows, options) {
    const outcome = await this.run(rows.map(([step]) => step), options);
    const recorded = rows
      .map(([step, ...record], i) => ({ step, record, result: outcome.results[i] }))
      .filter(({ record }) => record.length > 0);
    assert.deepEqual(
      outcome.calls.map(brief),
      recorded.map(({ step, record }) => [/^(?:thread |child )*(\w+)/.exec(step)[1], ...record]),
    );
    assert.deepEqual(
      outcome.calls.map(({ result }) => result),
      recorded.map(({ result }) => (this.tracer === 'bpf' ? result : undefined)),
    );
    return outcome;
  }
}

export function supervisorOf({ pid }) {
  return Number(fs.readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ')[0]);
}

// The fixture's first step is `getpid` and its second `await`. The rest run without a supervisor.
export async function withSupervisorStopped(child, steps) {
  await child.passed(1);
  const pid = supervisorOf(child);
  process.kill(pid, 'SIGSTOP');
  try {
    await eventually(() => /^State:\tT/m.test(fs.readFileSync(`/proc/${pid}/status`, 'utf8')));
    child.stdin.write('\n');
    await child.passed(2 + steps);
  } finally {
    process.kill(pid, 'SIGCONT');
  }
}
