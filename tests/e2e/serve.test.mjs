import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { inspect, needsInspector, open } from './support/clients.mjs';
import { copyGrader, expectExit } from './support/traces.mjs';
import { World, bellglass, jsonLines } from './support/world.mjs';

const readers = [
  'list_suites',
  'run_suite',
  'explain_result',
  'check_drift',
  'judge_status',
  'get_traces',
  'compare_runs',
  'evaluate_output',
];

// Every entry below a folder, with its mode and a digest of its bytes.
function snapshot(folder) {
  const describe = (name) => {
    const status = fs.lstatSync(path.join(folder, name));
    const bytes = status.isFile() ? fs.readFileSync(path.join(folder, name)) : '';
    return `${name} ${status.mode} ${createHash('sha256').update(bytes).digest('hex')}`;
  };
  const walk = (inner) =>
    fs.readdirSync(path.join(folder, inner), { withFileTypes: true }).flatMap((entry) => {
      const name = path.join(inner, entry.name);
      return [describe(name), ...(entry.isDirectory() ? walk(name) : [])];
    });
  return walk('').sort();
}

async function evaluated(t) {
  const world = new World(t);
  copyGrader(world);
  const { stdout } = await expectExit(world, 0, [
    'eval',
    '.',
    '--json',
    '--trials=1',
    '--no-scouts',
  ]);
  return Object.assign(world, { run: path.basename(JSON.parse(stdout).run) });
}

// Once it has listed the tools, the SDK holds each result to its output schema.
async function serve(world, kind, ...flags) {
  const client = await open(world, kind, [bellglass, 'serve', '.', ...flags]);
  client.tools = (await client.listTools()).tools;
  client.ask = async (name, values) => {
    const result = await client.call(name, values);
    assert.equal(result.isError, false, result.content[0].text);
    assert.deepEqual(JSON.parse(result.content[0].text), result.structuredContent);
    const { suites = [result.structuredContent] } = result.structuredContent;
    assert.ok(suites.every(({ judgeStatus }) => judgeStatus.state));
    return result.structuredContent;
  };
  client.refusal = async (name, values) => {
    const result = await client.call(name, values);
    assert.equal(result.isError, true, result.content[0].text);
    const { code, message, recovery } = result.structuredContent.error;
    assert.ok(code && recovery);
    return message;
  };
  return client;
}

for (const kind of ['v1', 'modern']) {
  test(`an agent runs a suite and reads results, and writes nothing: ${kind}`, async (t) => {
    const world = await evaluated(t);
    const accepts = kind === 'modern';
    if (accepts) await expectExit(world, 0, ['accept', 'latest']);
    world.write('rules/policy.txt', world.read('rules/policy.txt').replace('forty-two', 'six'));
    const before = snapshot(world.project);
    const client = await serve(world, kind);
    assert.deepEqual(
      client.tools.map(({ name }) => name),
      readers,
    );
    assert.ok(client.tools.every((tool) => tool.annotations.readOnlyHint && tool.outputSchema));

    const [suite] = (await client.ask('list_suites')).suites;
    assert.deepEqual(
      [suite.suite, suite.valid, suite.cases.oracles.ids, suite.runs],
      ['.', true, ['O-001'], [world.run]],
    );
    const fresh = await client.ask('run_suite', { trials: 1 });
    assert.deepEqual([fresh.verdict, fresh.judgeStatus.state], ['FAIL', 'no-judge']);
    assert.equal(fresh.regressions?.length > 0, accepts);
    const { items } = await client.ask('explain_result', { run: fresh.run, only: 'O-*' });
    assert.deepEqual([items[0].check.actual, items[0].evidence.length], ['rejected', 2]);
    const { calls } = await client.ask('get_traces', { trace: items[0].trace });
    assert.deepEqual([calls[0].tool, calls[0].answer.verdict], ['grade_answer', 'rejected']);
    const compared = await client.ask('compare_runs');
    assert.deepEqual(
      [compared.before, compared.after, compared.regression],
      [accepts ? 'baseline' : world.run, fresh.run, true],
    );

    const first = await client.ask('get_traces', { run: world.run, limit: 1 });
    const second = await client.ask('get_traces', { run: world.run, cursor: first.nextCursor });
    assert.deepEqual(
      [first.traces[0].arm, second.traces[0].arm, second.nextCursor],
      ['clean', 'M-001', undefined],
    );
    assert.equal(
      (await client.ask('evaluate_output', { trace: first.traces[0].trace })).verdict,
      'PASS',
    );
    assert.equal(
      (await client.ask('evaluate_output', { trace: second.traces[0].trace })).verdict,
      'FAIL',
    );
    assert.equal((await client.ask('check_drift')).state, 'too-few-runs');
    assert.equal((await client.ask('judge_status')).judgeStatus.state, 'no-judge');
    const [{ uri }] = (await client.listResources()).resources;
    assert.match((await client.readResource({ uri })).contents[0].text, /Limits[^]*`decoy-read`/);
    await assert.rejects(client.call('evaluate_runs'));
    await client.close();
    assert.deepEqual(snapshot(world.project), before);
  });
}

test('no name leads outside the folder', async (t) => {
  const world = await evaluated(t);
  fs.cpSync(world.project, world.path('../outside'), { recursive: true });
  fs.cpSync(world.path('../outside'), world.path('inside'), { recursive: true });
  fs.symlinkSync('../outside', world.path('link'));
  const outside = snapshot(world.path('../outside'));
  const client = await serve(world, 'v1', '--allow-rescore');
  assert.deepEqual(
    (await client.ask('list_suites')).suites.map(({ suite }) => suite),
    ['.', 'inside'],
  );
  assert.match(await client.refusal('explain_result'), /2 suites/);

  const [{ trace }] = (await client.ask('get_traces', { suite: '.' })).traces;
  await client.ask('get_traces', { trace: `inside/${trace}` });
  await client.ask('explain_result', { suite: 'inside' });
  for (const way of ['../outside', 'link', world.path('../outside'), 'inside/../../outside']) {
    assert.match(await client.refusal('explain_result', { suite: way }), /leads outside/);
    assert.match(await client.refusal('run_suite', { suite: way }), /leads outside/);
    assert.match(await client.refusal('get_traces', { trace: `${way}/${trace}` }), /leads outside/);
    assert.match(
      await client.refusal('evaluate_runs', { suite: '.', into: `${way}/new` }),
      /leads outside/,
    );
    assert.match(
      await client.refusal('explain_result', { suite: '.', run: `${way}/runs/${world.run}` }),
      /0 runs/,
    );
  }
  assert.match(await client.refusal('list_suites', { limit: 'many' }), /\/limit must be/);
  assert.deepEqual(snapshot(world.path('../outside')), outside);
});

test('evaluate_runs adds a score, and changes nothing that was there', async (t) => {
  const world = await evaluated(t);
  const client = await serve(world, 'v1', '--allow-rescore');
  assert.equal(client.tools.at(-1).annotations.readOnlyHint, false);
  const old = snapshot(world.project);
  assert.equal((await client.ask('evaluate_runs', { label: 'again' })).added, false);
  for (const into of [
    'rules',
    'baseline',
    `runs/${world.run}/more`,
    'rules/evaluation.json',
    'a/b',
    'seal',
    'calibration.json',
  ]) {
    assert.match(await client.refusal('evaluate_runs', { into }), /a score cannot go into/);
  }
  assert.deepEqual(snapshot(world.project), old);

  world.write('evaluation.json', world.read('evaluation.json').replace('"accepted"', '"rejected"'));
  const before = snapshot(world.project);
  const result = await client.ask('evaluate_runs', { run: world.run, label: 'stricter' });
  assert.deepEqual([result.verdict, result.added, result.rulesChanged], ['FAIL', true, ['O-001']]);
  assert.equal((await client.ask('evaluate_runs', { into: 'apart' })).score, 'apart');
  const after = snapshot(world.project);
  assert.ok(before.every((entry) => after.includes(entry)));
  assert.equal(after.length, before.length + 8);

  const listed = jsonLines((await expectExit(world, 0, ['list', '.', '--json'])).stdout);
  assert.deepEqual(
    listed.map(({ type }) => type),
    ['run', 'score', 'score', 'score'],
  );
  assert.match(
    (await expectExit(world, 0, ['list', '.'])).stdout,
    /\nscore +FAIL +\S+ {2}stricter\n/,
  );
});

test('a suite that never ran has a judge status, and --trust shows in annotations', async (t) => {
  const world = new World(t);
  const oracles = [{ id: 'kind', tool: '*', at: '/response-text', rubric: '1 if it is kind' }];
  world.write('judged/evaluation.json', { judge: 'command:true', oracles });
  world.write('plain/evaluation.json', { oracles: [] });
  const client = await serve(world, 'v1', '--trust');
  const { suites } = await client.ask('list_suites');
  assert.deepEqual(
    suites.map(({ judgeStatus }) => judgeStatus.state),
    ['uncalibrated', 'no-judge'],
  );
  const { judgeStatus } = await client.ask('judge_status', { suite: 'judged' });
  assert.match(judgeStatus.reason, /no calibration.json/);
  await client.ask('get_traces');
  const open = client.tools.filter(({ annotations }) => annotations.openWorldHint);
  assert.deepEqual(
    open.map(({ name, annotations }) => [name, annotations.readOnlyHint]),
    [['run_suite', false]],
  );
});

test('the Inspector calls it', needsInspector, async (t) => {
  const world = await evaluated(t);
  const request = ['tools/call', '--tool-name', 'explain_result'];
  const { said } = await inspect(world, 'auto', [bellglass, 'serve', world.project], ...request);
  assert.equal(said.structuredContent.verdict, 'CONCERNS');
});

test('an audit of it finds nothing', async (t) => {
  const world = await evaluated(t);
  const args = ['audit', '--json', '--workspace', '.', '--', bellglass, 'serve', '.'];
  const { findings, summary } = JSON.parse((await expectExit(world, 0, args)).stdout);
  assert.deepEqual(findings, []);
  assert.match(summary, /5 of 8 tools exercised/);
});
