import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import {
  allFeatures,
  everythingServer,
  modernServer,
  open,
  paintAsTask,
  permissive,
  proxied,
  researchAsTask,
} from './support/clients.mjs';
import { anyTool, openRaw, puppet } from './support/raw.mjs';
import { serve } from './support/registry.mjs';
import { changeByte, expectExit, filesystemServer, recordReads } from './support/traces.mjs';
import { World, jsonLines } from './support/world.mjs';

async function rerun(world, status, args, options) {
  const result = await expectExit(world, status, ['rerun', '--json', 'latest', ...args], options);
  return { ...JSON.parse(result.stdout), stderr: result.stderr };
}

const states = (report) => report.calls.map((call) => call.state);

// One version of a server whose only tool runs `body`.
function version(world, name, body, start = '') {
  const code = `
    import fs from 'node:fs';
    import readline from 'node:readline';
    ${start};
    const text = (value) => [{ type: 'text', text: JSON.stringify(value) }];
    const json = (value) => ({ content: text(value), structuredContent: value });
    const work = () => { ${body} };
    for await (const line of readline.createInterface({ input: process.stdin })) {
      const { id, method } = JSON.parse(line);
      const result = method === 'tools/call' ? work() : {};
      if (id) console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
    }`;
  return ['--', 'node', world.write(`${name}.mjs`, code)];
}

const recordWork = (world, server, ...calls) =>
  expectExit(world, 0, ['call', ...anyTool, 'work', ...calls, ...server]);

async function recordPuppet(world, flags, calls, options) {
  const client = openRaw(world, [...anyTool, ...flags], options);
  for (const [name, values] of calls) await client.call(name, values);
  await client.finish();
}

test('the same server gives no difference, and a denied call is not sent', async (t) => {
  const world = new World(t);
  const trace = await recordReads(world);
  const report = await rerun(world, 0, [...anyTool, '--strict', ...filesystemServer]);
  assert.deepEqual(states(report), ['same', 'same', 'not-sent']);
  assert.deepEqual([report.state, report.leftOut, world.traces()], ['same', [], [trace]]);
  const sent = world.records(report.trace).filter((record) => record.msg?.method === 'tools/call');
  assert.deepEqual(sent.map(({ msg }) => msg.params.name), ['read_text_file', 'read_text_file']);
});

test('a changed answer is shown at its pointer, and exits 1', async (t) => {
  const world = new World(t);
  await recordReads(world);
  world.write('a.txt', 'other\u202e');
  const { stdout } = await expectExit(world, 1, ['rerun', 'latest', ...filesystemServer]);
  assert.match(stdout, /^changed +read_text_file {"path":"a.txt"}/);
  assert.match(stdout, /\/result\/content\/0\/text\n +- "alpha"\n +\+ "other\\u{202e}"/);
  assert.match(stdout, /3 calls: 1 same, 1 changed, 1 not-sent\./);
});

test('--ignore skips a field, in structured content and inside JSON text', async (t) => {
  const world = new World(t);
  const body = (n) => `return json({ n: ${n}, rows: [{ at: Math.random() }] })`;
  const [first, second] = [1, 2].map((n) => version(world, `v${n}`, body(n)));
  await recordWork(world, first);
  const places = async (...args) =>
    (await rerun(world, 1, args)).calls[0].differences.map((difference) => difference.at);

  const inText = '/result/content/0/text/rows/0/at';
  assert.deepEqual(await places(...first), [inText, '/result/structuredContent/rows/0/at']);
  assert.deepEqual(await places('--ignore', '/result/structuredContent', ...first), [inText]);
  await rerun(world, 0, ['--ignore', '/rows/*/at', ...first]);
  assert.equal((await places('--ignore', '/rows/*/at', ...second)).length, 2);
  await expectExit(world, 64, ['rerun', 'latest', '--ignore', 'rows', ...first]);
});

test('new and lost effects are shown, though the answer is the same', async (t) => {
  const world = new World(t);
  const secret = world.write('../diary.txt', 'dear diary');
  world.write('data.txt', 'data');
  const scratch = 'fs.writeFileSync(`/tmp/${Math.random()}`, "")';
  const peek = `try { fs.readFileSync('${secret}') } catch {}`;
  const [read, log] = ['fs.readFileSync("data.txt")', 'fs.writeFileSync("log", "")'];
  await recordWork(world, version(world, 'v1', `${scratch}; ${read}; return {}`));
  const next = version(world, 'v2', `${scratch}; ${peek}; return {}`, log);

  const { calls, outside } = await rerun(world, 1, next);
  assert.deepEqual(calls[0].differences, [
    { in: 'effects', before: { kind: 'read', target: './data.txt', allowed: true } },
    { in: 'effects', after: { kind: 'read', target: secret, allowed: false } },
  ]);
  const started = outside.differences.map(({ after }) => `${after.kind} ${after.target}`);
  assert.deepEqual(started, ['created ./log', 'write ./log']);
  const ignored = ['*.txt', './log'].map((pattern) => `--ignore-effect=${pattern}`);
  await rerun(world, 0, [...ignored, ...next]);
});

test('a recording from another folder compares by paths in the workspace', async (t) => {
  const world = new World(t);
  await recordReads(world);
  const cwd = world.path('../moved');
  fs.cpSync(world.project, cwd, { recursive: true });
  const report = await rerun(world, 0, filesystemServer, { cwd });
  assert.deepEqual(report.leftOut, [`--workspace ${world.project}`]);
});

test('a server that ends leaves every later call changed', async (t) => {
  const world = new World(t);
  await recordWork(world, version(world, 'v1', 'return {}'), 'work');
  const report = await rerun(world, 1, version(world, 'v2', 'process.exit(1)'));
  assert.deepEqual(states(report), ['changed', 'changed']);
  assert.deepEqual(report.calls[0].differences[0], { in: 'outcome', before: 'ok', after: 'error' });
});

test('every write is disposable', async (t) => {
  const world = new World(t);
  const path = world.write('../notes/a.txt', 'old');
  const grant = ['--write', world.path('../notes')];
  await recordPuppet(world, grant, [['write', { path, value: 'new' }], ['read', { path }]]);
  assert.equal(world.read(path), 'new');

  world.write(path, 'old');
  assert.deepEqual(states(await rerun(world, 0, [...grant, ...puppet])), ['same', 'same']);
  assert.equal(world.read(path), 'old');
});

test('a recording that wrote to the real workspace compares with one in a copy', async (t) => {
  const world = new World(t);
  await recordPuppet(world, ['--write', '.'], [['write', { path: 'a.txt', value: 'new' }]]);
  fs.rmSync(world.path('a.txt'));
  assert.equal((await rerun(world, 0, puppet)).state, 'same');
  assert.ok(!fs.existsSync(world.path('a.txt')));
});

test("a trace's header grants nothing, and the flags that would are named", async (t) => {
  const world = new World(t);
  const path = world.write('../my notes/a.txt', 'private');
  const { host } = await serve(t);
  const grants = ['--env', 'COLOUR', '--read', world.path('../my notes'), '--allow-host', host];
  const options = { env: { COLOUR: 'red' } };
  const calls = [['read', { path }], ['variable', { name: 'COLOUR' }]];
  await recordPuppet(world, grants, calls, options);

  const bare = await rerun(world, 1, puppet, options);
  assert.deepEqual(states(bare), ['changed', 'changed']);
  const wanted = ['--env COLOUR', `--read '${world.path('../my notes')}'`, `--allow-host ${host}`];
  assert.deepEqual(bare.leftOut, wanted);
  assert.ok(bare.stderr.includes(wanted.join('\n  ')), bare.stderr);
  const { policy } = world.records(bare.trace)[0];
  assert.deepEqual([policy.read, policy.hosts, policy.environmentKeys], [[], [], []]);
  assert.deepEqual((await rerun(world, 0, [...grants, ...puppet], options)).leftOut, []);
  await expectExit(world, 64, ['rerun', 'latest']);
});

test('the recorded bounds hold, unless the user gives others', async (t) => {
  const world = new World(t);
  world.write('policy.json', { tools: [{ name: 'echo', maxCalls: 5 }], maxElapsedMs: 54321 });
  await recordPuppet(world, ['--policy', 'policy.json'], [['echo', { value: 1 }]]);
  const policyOf = async (...flags) =>
    world.records((await rerun(world, 0, [...flags, ...puppet])).trace)[0].policy;
  const { tools, maxElapsedMs } = await policyOf();
  assert.deepEqual([tools[0], maxElapsedMs], [{ name: 'echo', maxCalls: 5 }, 54321]);
  assert.equal((await policyOf('--max-elapsed-ms', '65432')).maxElapsedMs, 65432);
});

test('what is masked is not checked, and a masked call is not sent', async (t) => {
  const world = new World(t);
  const options = { env: { TOKEN: 'hunter2-hunter2' } };
  const calls = [['variable', { name: 'TOKEN' }], ['echo', { value: options.env.TOKEN }]];
  await recordPuppet(world, ['--secret', 'TOKEN'], calls, options);

  const report = await rerun(world, 0, ['--secret', 'TOKEN', ...puppet], options);
  assert.deepEqual([report.state, ...states(report)], Array(3).fill('not-checked'));
  assert.deepEqual(report.calls[0].notChecked, ['/result/content/0/text: it is masked']);
  assert.doesNotMatch(JSON.stringify([report, world.records(report.trace)]), /hunter2/);
  assert.ok(!world.records(report.trace).some((record) => record.msg?.params?.name === 'echo'));
  await rerun(world, 1, ['--strict', '--secret', 'TOKEN', ...puppet], options);
});

test('effects are not checked against a recording without a tracer', async (t) => {
  const world = new World(t);
  await recordPuppet(world, ['--tracer', 'none'], [['write', { path: 'a', value: 'b' }]]);
  const { calls } = await rerun(world, 0, puppet);
  assert.deepEqual(calls[0].notChecked, ['effects: no tracer was on']);
});

test('an altered trace, or one without calls, starts no server', async (t) => {
  const world = new World(t);
  await recordPuppet(world, [], []);
  await expectExit(world, 3, ['rerun', 'latest', ...puppet]);
  changeByte(await recordReads(world), 1);
  await expectExit(world, 3, ['rerun', world.traces().at(-1), ...puppet]);
  assert.ok(!fs.existsSync(`${world.traceFolder}/../reruns`));
});

for (const kind of ['v1', 'modern']) {
  test(`the server's questions get the answers that a ${kind} client gave`, async (t) => {
    const world = new World(t);
    const client = await open(world, kind, proxied(permissive, modernServer));
    await client.call('interview');
    if (client.isModern) await paintAsTask(client);
    await client.close();

    const { stdout } = await expectExit(world, 0, ['show', '--json', 'latest']);
    const calls = jsonLines(stdout).filter((line) => line.tool);
    const wanted = client.isModern ? ['interview ok', 'paint ok'] : ['interview ok'];
    assert.deepEqual(calls.map((call) => `${call.tool} ${call.outcome}`), wanted);
    if (client.isModern) assert.match(JSON.stringify(calls[1].effects), /painted\.txt/);

    const report = await rerun(world, 0, ['--strict', ...allFeatures, '--', ...modernServer]);
    assert.equal(report.same, wanted.length);
    const refused = await rerun(world, 1, ['--', ...modernServer]);
    assert.deepEqual([refused.changed, refused.leftOut.length], [wanted.length, 3]);
  });
}

test('a task past its bound is a timeout, to our client and in the trace', async (t) => {
  const world = new World(t);
  world.write('policy.json', { tools: [{ name: 'dawdle', maxElapsedMs: 500 }] });
  const call = ['call', '--policy', 'policy.json', 'dawdle', '--', ...modernServer, 'reject'];
  assert.match((await expectExit(world, 1, call)).stdout, /^dawdle: timeout\n {2}bellglass/);
  const { stdout } = await expectExit(world, 0, ['show', '--json', 'latest']);
  assert.equal(jsonLines(stdout).find((line) => line.tool).outcome, 'timeout');
});

test('a task of 2025 is followed to its result', async (t) => {
  const world = new World(t);
  const client = await open(world, 'v1', proxied(anyTool, everythingServer));
  await researchAsTask(client);
  await client.close();
  const report = await rerun(world, 0, ['--strict', '--', ...everythingServer]);
  assert.deepEqual(states(report), ['same']);
  assert.match((await expectExit(world, 0, ['show', report.trace])).stdout, /Research Report/);
});
