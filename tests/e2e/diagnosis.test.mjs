// What bellglass says when a server does not start, and that its advice works.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { test } from 'node:test';
import { copy, inHome, link, makeRepository, onPath, output } from './support/layouts.mjs';
import { expectExit } from './support/traces.mjs';
import { World, bellglass, official } from './support/world.mjs';

const run = ['run', '--allow-tool', '*'];
const node = (code) => ['node', '-e', code];
const reading = (file) => node(`fs.readFileSync(${JSON.stringify(file)})`);
const writing = (file) => node(`
  fs.mkdirSync(${JSON.stringify(path.dirname(file))}, { recursive: true });
  fs.writeFileSync(${JSON.stringify(file)}, 'x')`);

// Once stdin closes, a server has only a moment left. So it stays open until an answer or an exit.
async function start(world, command, flags = []) {
  const child = world.spawn(bellglass, [...run, ...flags, '--', ...command]);
  child.stdin.write('{"jsonrpc":"2.0","id":1,"method":"ping"}\n');
  child.stdout.once('data', () => child.stdin.end());
  const { status, stdout, stderr } = await child.finished;
  return { status, stderr, works: status === 0 || stdout.includes('"result"') };
}

async function expectFailure(world, status, command) {
  const result = await start(world, command);
  assert.equal(result.status, status, result.stderr);
  return result;
}

async function expectStart(world, command, flags) {
  const { works, stderr } = await start(world, command, flags);
  assert.ok(works, stderr);
}

// The flags that a failed start offers.
async function advice(world, command, flags) {
  const { works, stderr } = await start(world, command, flags);
  assert.ok(!works, stderr);
  const lines = [...stderr.matchAll(/^ {4}(--[a-z-]+) '?(.*?)'?$/gm)];
  return lines.flatMap((line) => line.slice(1));
}

async function expectCure(world, command, flags) {
  assert.deepEqual(await advice(world, command), flags);
  await expectStart(world, command, flags);
}

test("a failed start is told with the server's status and last lines", async (t) => {
  const code = 'for (let i = 1; i <= 20; i++) console.error(`line ${i}\\x1b[2J`); process.exit(3)';
  const { stderr } = await expectFailure(new World(t), 3, node(code));
  assert.match(stderr, /exited with status 3 before it answered/);
  const quoted = stderr.match(/^ {4}\| .*/gm);
  assert.equal(quoted.length, 8);
  assert.equal(quoted.at(-1), '    | line 20\\x1b[2J');
});

test('stack frames do not crowd the error out of the last lines', async (t) => {
  const { stderr } = await expectFailure(new World(t), 1, ['node', 'absent.js']);
  assert.match(stderr, /^ {4}\| Error: Cannot find module/m);
});

test('a refused file is offered, and a missing one is not', async (t) => {
  const world = new World(t);
  const file = world.write(inHome(world, 'my data/a.json'), '{}');
  await expectCure(world, reading(file), ['--read', file]);
  assert.deepEqual(await advice(world, reading(inHome(world, 'absent'))), []);

  const rulingOn = (target) => world.records().find((record) => record.target === target).allowed;
  assert.equal(rulingOn(inHome(world, 'absent')), false);
  const missing = inHome(world, 'my data/b.json');
  assert.deepEqual(await advice(world, reading(missing), ['--read', path.dirname(file)]), []);
  assert.equal(rulingOn(missing), true);
});

test('a hidden file is offered for what the server wanted of it', async (t) => {
  const world = new World(t);
  const file = world.write('.env', 'KEY=x');
  await expectCure(world, reading(file), ['--read', file]);
  assert.deepEqual(await advice(world, writing(file), ['--write', '.']), ['--write', file]);
  await expectStart(world, writing(file), ['--write', '.', '--write', file]);
});

test('what no flag would open is not offered', async (t) => {
  const world = new World(t);
  const policy = world.write('policy.json', {});
  assert.deepEqual(await advice(world, reading(policy), ['--policy', policy]), []);
  assert.deepEqual(await advice(world, reading(world.traces()[0])), []);
});

test('a write is offered the nearest folder that exists', async (t) => {
  const world = new World(t);
  const folder = path.dirname(world.write(inHome(world, 'logs/old'), ''));
  const code = `fs.writeFileSync('${folder}/new', '')`;
  await expectCure(world, node(code), ['--write', folder]);
  fs.mkdirSync(inHome(world, 'data'));
  const mkdir = ['--read', inHome(world, 'data')];
  const deep = writing(inHome(world, 'data/a/b/c'));
  assert.deepEqual(await advice(world, deep, mkdir), ['--write', inHome(world, 'data')]);
});

test('a home is not offered for one new folder in it, or for a look at it', async (t) => {
  const world = new World(t);
  const folder = inHome(world, '.tool');
  const command = node(`fs.readdirSync('${world.home}'); fs.mkdirSync('${folder}'); throw 1`);
  const { stderr } = await expectFailure(world, 1, command);
  assert.ok(stderr.includes(`grant it with --write:\n    ${folder}\n`), stderr);
  assert.deepEqual(await advice(world, command), []);
});

test('a protected .git is offered whole', async (t) => {
  const world = new World(t);
  makeRepository(world);
  const command = ['git', 'branch', 'side'];
  const flags = await advice(world, command, ['--write', '.']);
  assert.deepEqual(flags, ['--write', world.path('.git')]);
  await expectStart(world, command, ['--write', '.', ...flags]);
});

test("a worktree's repository is offered whole", async (t) => {
  const world = new World(t);
  makeRepository(world);
  const tree = inHome(world, 'tree');
  await world.spawn('git', ['worktree', 'add', tree]).finished;
  const who = ['-c', 'user.name=a', '-c', 'user.email=a@example.test'];
  const command = ['git', ...who, 'commit', '--allow-empty', '-m', 'a'];
  const flags = await advice(world, command, ['--workspace', tree]);
  assert.deepEqual(flags, ['--write', world.path('.git')]);
  await expectStart(world, command, ['--workspace', tree, ...flags]);
});

test('the node_modules behind a wrapper is offered whole', async (t) => {
  const world = new World(t);
  world.write(inHome(world, 'tools/node_modules/b/index.js'), '');
  const main = world.write(inHome(world, 'tools/node_modules/a/index.js'), 'require("b")');
  for (const command of [['env', 'A=1', 'node', main], ['sh', '-c', `node '${main}'`]]) {
    await expectCure(world, command, ['--read', inHome(world, 'tools/node_modules')]);
  }
});

test('a folder among the arguments is offered as it was spelled', async (t) => {
  const world = new World(t);
  const folder = path.dirname(world.write(inHome(world, 'notes/a.txt'), ''));
  for (const named of [folder, link(folder, inHome(world, 'alias'))]) {
    await expectCure(world, ['node', official('filesystem'), named], ['--read', named]);
  }
});

test('a module that the error names is offered', async (t) => {
  const world = new World(t);
  const module = world.write(inHome(world, 'loose/b.mjs'), '');
  const main = world.write(inHome(world, 'loose/a.mjs'), 'import "./b.mjs"');
  await expectCure(world, ['node', main], ['--read', module]);
});

test('a refused host is offered', async (t) => {
  const world = new World(t);
  const server = http.createServer((request, response) => response.end()).listen(0, '127.0.0.1');
  t.after(() => server.close());
  await once(server, 'listening');
  const host = `127.0.0.1:${server.address().port}`;
  await expectCure(world, node(`fetch('http://${host}/')`), ['--allow-host', host]);
  const named = await advice(world, node('fetch("https://api.service.test/")'));
  assert.deepEqual(named, ['--allow-host', 'api.service.test:443']);
});

const unrunnable = [
  ['a name that is not on PATH', 127, /cannot find the command absent.*PATH/s, () => 'absent'],
  ['a path that does not exist', 127, /cannot find the command .*absent/, () => './absent'],
  ['a whole line as one word', 127, /Give each word as an argument/, () => 'node dist/a.js'],
  ['an assignment', 127, /Set a variable with --env/, () => 'KEY=/a'],
  ['a missing interpreter', 127, /cannot find \/absent, which the #! line/, (world) => {
    return world.write('a', '#!/absent\n', 0o755);
  }],
  ['a file without a run bit', 126, /not executable.*chmod/s, (world) => world.write('a', '')],
  ['a folder', 126, /is a folder/, (world) => world.project],
  ['a file that is no program', 126, /#! line/, (world) => world.write('a', 'text', 0o755)],
  ['a script with Windows line ends', 126, /carriage return/, (world) => {
    return world.write('a', '#!/usr/bin/env node\r\n', 0o755);
  }],
  ['a script with a byte-order mark', 126, /byte-order mark before its #! line/, (world) => {
    return world.write('a', '\ufeff#!/bin/sh\n', 0o755);
  }],
];

for (const [name, status, message, make] of unrunnable) {
  test(`${name} exits with ${status}`, async (t) => {
    const world = new World(t);
    const { stderr } = await expectExit(world, status, [...run, '--', make(world)]);
    assert.match(stderr, message);
  });
}

test('an interpreter outside every known layout is offered', async (t) => {
  const world = new World(t);
  const shell = copy('/bin/sh', inHome(world, 'tools/odd'));
  const env = onPath(world, path.dirname(shell));
  for (const line of [shell, '/usr/bin/env odd']) {
    const command = ['--', world.write('a', `#!${line}\necho ran`, 0o755)];
    const { stderr } = await expectExit(world, 126, ['exec', ...command], { env });
    assert.ok(stderr.includes(`--read ${shell}\n`), stderr);
    assert.equal(await output(world, ['--read', shell, ...command], { env }), 'ran');
  }
});

test('a home, a dot-folder or a system folder is not the default workspace', async (t) => {
  const world = new World(t);
  const config = path.dirname(world.write(inHome(world, '.config/client/a'), ''));
  for (const cwd of [world.home, world.root, config, '/', '/etc']) {
    const { stdout, stderr } = await expectExit(world, 0, ['exec', '--', 'ls', '-A'], { cwd });
    assert.equal(stdout, '');
    assert.ok(stderr.includes(`the workspace is empty, because ${cwd} `), stderr);
  }
  const named = ['exec', '--workspace', '.', '--', 'ls'];
  const { stdout, stderr } = await expectExit(world, 0, named, { cwd: config });
  assert.equal(stdout, 'a\n');
  assert.doesNotMatch(stderr, /workspace is empty/);
});
