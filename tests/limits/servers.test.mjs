// The limits that need a real server and much work, each at its figure and with one `more`.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';
import { audit, callsOf, tracesOf } from '../e2e/support/audit.mjs';
import { Project } from '../e2e/support/evaluations.mjs';
import { expectExit } from '../e2e/support/traces.mjs';
import { World } from '../e2e/support/world.mjs';

const KIB = 1024;
const MIB = KIB * KIB;

// It lists tools.json, 16 tools or more to a page. A tool whose name starts with "crash" ends it.
const server = `
const tools = JSON.parse(require('fs').readFileSync('tools.json'));
const size = Math.max(16, tools.length >> 3);
require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const start = Number(params?.cursor ?? 0);
  const nextCursor = start + size < tools.length ? String(start + size) : undefined;
  if (params?.name?.startsWith('crash')) process.exit(1);
  const result = {
    initialize: { protocolVersion: '2025-11-25', capabilities: { tools: {} }, serverInfo: {} },
    'tools/list': { tools: tools.slice(start, start + size), nextCursor },
    'tools/call': { content: [] },
  }[method];
  const error = result ? undefined : { code: -32601, message: 'no' };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result, error }));
});`;
const command = ['--', 'node', 'server.cjs'];

// Each definition has `size` bytes, if that is given.
const toolsOf = (count, size, stem = 'get') =>
  Array.from({ length: count }, (_, i) => {
    const tool = { name: `${stem}_${i}`, title: '', inputSchema: { type: 'object' } };
    return { ...tool, title: ' '.repeat(size ? size - JSON.stringify(tool).length : 0) };
  });

function serving(t, tools) {
  const world = new World(t);
  world.write('server.cjs', server);
  world.write('tools.json', JSON.stringify(tools));
  return world;
}

test('tools are pinned up to each bound, and the policy then loads', async (t) => {
  const named = (size) => [{ name: 'n'.repeat(size) }];
  const bounds = [
    [toolsOf(4096 - 1), toolsOf(4096), /would have over 4,096 entries/],
    [toolsOf(8, MIB), [...toolsOf(7, MIB), ...toolsOf(1, MIB + 1, 'last')], /8 MiB of them/],
    [named(512), named(513), /has more than 512 bytes/],
    [undefined, toolsOf(4097), /more than 4,096 tools/],
  ];
  const policy = { target: 'node', targetArgs: ['server.cjs'], tools: ['*'] };
  for (const [most, past, refusal] of bounds) {
    const world = serving(t, past);
    world.write('p.json', policy);
    assert.match((await expectExit(world, 12, ['policy', 'pin', 'p.json'])).stderr, refusal);
    assert.deepEqual(JSON.parse(world.read('p.json')), policy);
    if (!most) continue;
    world.write('tools.json', JSON.stringify(most));
    await expectExit(world, 0, ['policy', 'pin', 'p.json']);
    await expectExit(world, 0, ['policy', 'check', 'p.json']);
    assert.equal(JSON.parse(world.read('p.json')).tools.length, 1 + most.length);
  }
});

test('init takes a list of tools up to a count and a size', async (t) => {
  // The list's own commas count too.
  for (const [most, size] of [[10000], [64, MIB - 1]]) {
    for (const more of [0, 1]) {
      const world = serving(t, toolsOf(most + more, size));
      const args = ['init', 'e', '--allow-tool=get_0', ...command];
      const { stderr } = await expectExit(world, more ? 12 : 0, args);
      assert.equal(/more than 10,000 tools, or 64 MiB of them[^]*--from/.test(stderr), more === 1);
    }
  }
});

test('an audit calls tools up to a count and a size, and is then no pass', async (t) => {
  for (const [most, size] of [[4096], [16, MIB]]) {
    const world = serving(t, toolsOf(most + 1, size));
    const result = await audit(world, command);
    const called = new Set(callsOf(world, result).map(({ msg }) => msg.params.name));
    assert.deepEqual([called.size, called.has(`get_${most}`)], [most, false]);
    assert.notEqual(result.verdict, 'PASS');
    if (size) assert.equal(result.unexercised.length, 1);
    else assert.match(result.notSeen.join(), /more tools than this table holds/);
  }
});

test('an audit gives its server up after 32 starts', async (t) => {
  for (const more of [0, 1]) {
    const world = serving(t, toolsOf(32 - 1 + more, undefined, 'crash'));
    const result = await audit(world, command);
    assert.equal(tracesOf(result).length, 32);
    const said = JSON.stringify(result);
    assert.equal(said.includes('given up: it has been started too often'), more === 1);
  }
});

// Runs a script with a `write` grant on `out`, and gives the trace's records of one type.
async function confine(t, script) {
  const world = new World(t);
  fs.mkdirSync(world.path('out'));
  await expectExit(world, 0, ['exec', '--write', 'out', '--', 'bash', '-ec', script(world)]);
  const records = world.records();
  return (wanted) => records.filter(({ type }) => type === wanted);
}

test("a program's arguments are whole up to their size", async (t) => {
  for (const more of [0, 1]) {
    const size = 128 * KIB - 1 - '/bin/true\0\0'.length + more;
    const all = await confine(t, () => `/bin/true "$(printf %0${size}d 0)"`);
    const { argv, truncated } = all('syscall').find((call) => call.argv?.[0] === '/bin/true');
    assert.equal(truncated, more ? true : undefined);
    if (!more) assert.equal(argv[1].length, size);
  }
});

test('files in write grants have digests up to their size', async (t) => {
  const script = `truncate -s ${256 * MIB - 1} out/a; echo >out/b; echo >out/c`;
  const all = await confine(t, () => script);
  assert.deepEqual(all('change').map(({ digest }) => digest !== undefined), [true, true, false]);
});

// Each path counts with 64 bytes beside it, and the one that passes the bound is still kept.
test('paths in write grants are listed up to their size, and the rest is a gap', async (t) => {
  const all = await confine(t, (world) => {
    const folder = world.path('out') + `/${'f'.repeat(200)}`.repeat(9);
    execFileSync('mkdir', ['-p', folder]);
    const digits = 2 * KIB - 64 - `${folder}/`.length;
    return `cd ${folder}; for i in {1..4098}; do printf -v name %0${digits}d $i; : >$name; done`;
  });
  assert.equal(all('change').length, 4097);
  assert.deepEqual(all('gap').map(({ reason, lost }) => [reason, lost]), [['changes-unlisted', 1]]);
});

function study(t, script, tasks) {
  const harness = { command: ['./agent', '{prompt}', '{mcpConfig}'] };
  const project = new Project(t, { answer: 'echo forty-two' }, { harness, tasks });
  project.write('agent', `#!/bin/sh\n${script}\n`, 0o755);
  return project;
}

// The server cannot start, so that a plan which is taken makes no attempt.
test('lift plans attempts up to their count', async (t) => {
  for (const more of [0, 1]) {
    const checks = [{ output: 'a' }];
    const task = (_, i) => ({ id: `t${i}`, prompt: 'p', runs: i < 50 ? 1000 : 1, checks });
    const project = study(t, '', Array.from({ length: 50 + more }, task));
    project.write('start', 'exit 1');
    const { stderr } = await project.expect(more ? 64 : 12, ['lift', '--trust']);
    assert.match(stderr, more ? /more than 100000 attempts[^]*--task/ : /server ended/);
  }
});

test('a check reads an output or a file up to its size', async (t) => {
  const checks = [{ output: '^start' }, { file: 'made', matches: '^start' }];
  for (const more of [0, 1]) {
    const script = `echo start >made; truncate -s ${64 * MIB + more} made; cat made`;
    const project = study(t, script, [{ id: 't', prompt: 'p', runs: 1, checks }]);
    const { stdout } = await project.bellglass(['lift', '--trust', '--json']);
    const wanted = { passed: 1 - more, counted: 1, notChecked: more };
    const [task] = JSON.parse(stdout).tasks;
    assert.deepEqual(task.checks.map(({ arms }) => arms.baseline), [wanted, wanted]);
  }
});
