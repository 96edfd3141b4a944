// A test's own home, project and trace folder, and ways to run bellglass in them.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

export const stage = fileURLToPath(new URL('../..', import.meta.url)).replace(/\/$/, '');
export const bellglass = path.join(stage, 'bin/bellglass');
export const isRoot = process.getuid() === 0;

export const fixture = (name) => path.join(stage, 'fixtures', name);
export const official = (name) =>
  path.join(stage, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);

// A broken guard must reach nothing, so nothing runs where there is more than loopback.
assert.deepEqual(Object.keys(os.networkInterfaces()), ['lo'], 'run these through tests/e2e/run');

export class World {
  constructor(t) {
    this.t = t;
    this.root = fs.mkdtempSync('/tmp/bellglass-world-');
    this.home = path.join(this.root, 'home');
    this.project = path.join(this.home, 'project');
    this.traceFolder = path.join(this.home, '.local/state/bellglass/traces');
    this.env = { PATH: process.env.PATH, HOME: this.home };
    if (process.env.CGROUP) this.env.BELLGLASS_CGROUP = process.env.CGROUP;
    this.children = [];
    fs.mkdirSync(this.project, { recursive: true });
    t.after(async () => {
      for (const child of this.children) child.kill('SIGKILL');
      await Promise.all(this.children.map((child) => child.finished));
      execFileSync('chmod', ['-R', 'u+rwX', this.root]);
      fs.rmSync(this.root, { recursive: true, force: true });
    });
  }

  // Relative names start in the project.
  path(name) {
    return path.resolve(this.project, name);
  }

  write(name, content, mode) {
    const file = this.path(name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    const isData = typeof content === 'string' || Buffer.isBuffer(content);
    fs.writeFileSync(file, isData ? content : JSON.stringify(content, null, 2), { mode });
    return file;
  }

  read(name) {
    return fs.readFileSync(this.path(name), 'utf8');
  }

  // Starts a program. `finished` gives { status, signal, stdout, stderr }.
  spawn(program, args, { env, cwd = this.project } = {}) {
    const child = spawn(program, args, { cwd, env: { ...this.env, ...env } });
    child.output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr']) {
      child[name].setEncoding('utf8').on('data', (text) => (child.output[name] += text));
    }
    child.stdin.on('error', () => {});
    child.finished = new Promise((resolve) => {
      child.on('close', (status, signal) => resolve({ status, signal, ...child.output }));
    });
    this.children.push(child);
    return child;
  }

  // Runs a program to its end.
  program(program, args, { input = '', ...options } = {}) {
    const child = this.spawn(program, args, options);
    child.stdin.end(input);
    return child.finished;
  }

  bellglass(args, options) {
    return this.program(bellglass, args, options);
  }

  traces() {
    const names = fs.existsSync(this.traceFolder) ? fs.readdirSync(this.traceFolder) : [];
    return names
      .filter((name) => name.endsWith('.jsonl.zst'))
      .sort()
      .map((name) => path.join(this.traceFolder, name));
  }

  // A trace's records, by default the latest's, read without bellglass.
  records(trace = this.traces().at(-1)) {
    return jsonLines(execFileSync('zstd', ['-dc', trace], { maxBuffer: 1 << 30 }).toString());
  }
}

export function jsonLines(text) {
  return text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

// Waits for a condition without assuming how long it takes.
export async function eventually(condition, what = String(condition)) {
  for (let tries = 0; tries < 3000; tries++) {
    const value = await condition();
    if (value) return value;
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
  assert.fail(`never came true: ${what}`);
}

export function seededRandom(seed) {
  return () => (seed = (seed * 48271) % 0x7fffffff) / 0x7fffffff;
}
