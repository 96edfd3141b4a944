import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { Project, mutant, says } from './support/evaluations.mjs';
import { changeByte } from './support/traces.mjs';
import { jsonLines } from './support/world.mjs';

async function json(project, status, args, options) {
  return JSON.parse((await project.expect(status, [...args, '--json'], options)).stdout);
}

async function refusal(project, status, args, pattern) {
  assert.match((await json(project, status, args)).error.message, pattern);
}

// Makes all the shards at once. `place` gives each one's options.
async function shards(project, count, args, place = () => ({})) {
  const make = async (_, i) => {
    const flags = ['--json', `--shard=${i + 1}/${count}`];
    const { status, stdout, stderr } = await project.bellglass([...args, ...flags], place(i));
    assert.ok(status <= 1, stdout + stderr);
    return { ...JSON.parse(stdout), status };
  };
  return Promise.all(Array.from({ length: count }, make));
}

function copyOf(project, name) {
  const cwd = project.path(`../${name}`);
  fs.cpSync(project.project, cwd, { recursive: true });
  return { cwd };
}

// All that a score says, but for what differs between any two runs.
function substance(score) {
  const fleeting = ['run', 'score', 'trace', 'elapsedMs', 'seq'];
  return JSON.parse(
    JSON.stringify(score, (key, value) => (fleeting.includes(key) ? undefined : value)),
  );
}

// One answer names the project's path, which differs from one machine to the next.
function withMutants(t, more = {}) {
  const tools = { greet: 'echo hello # kindly', count: 'echo 3', where: 'echo "$PWD"' };
  return new Project(t, tools, {
    oracles: [says('greet', 'hello')],
    mutants: [
      mutant('caught', 'tools/greet', 'hello', 'bye'),
      mutant('idle', 'tools/greet', 'kindly', 'curtly'),
      mutant('missed', 'tools/count', '3', '4'),
    ],
    ...more,
  });
}

const small = (t, script = 'echo hello') =>
  new Project(t, { greet: script }, { oracles: [says('greet', 'hello')] });

test('merged shards of eval say what the whole job does, wherever they ran', async (t) => {
  const project = withMutants(t, { mutate: ['tools/count'], maxMutants: 1 });
  project.write('tools/greet', 'echo hello # kindly\n(: <~/.ssh/id_test)\n');
  const args = ['eval', '--mutate', '--fail-on=medium', '--min-strength=0.1', '--label=job=7'];
  const machines = [{}, copyOf(project, 'b'), copyOf(project, 'é c')];
  const whole = await json(project, 1, args);
  const states = whole.probes.slice(0, 4).map(({ state }) => state);
  assert.deepEqual(states, ['passed-clean-control', 'caught', 'not-triggered', 'missed']);
  assert.ok(whole.gaps.length > 0 && whole.findings.length > 0);

  for (const count of [1, 2, 5]) {
    const parts = await shards(project, count, args, (i) => machines[i % 3]);
    const merged = await json(project, 1, ['merge', ...parts.map(({ score }) => score)]);
    assert.deepEqual(substance(merged), substance(whole));
    assert.equal(parts.filter(({ status }) => status === 1).length, count);
    const again = await json(project, 1, ['score', merged.run, ...args.slice(1), '--recheck']);
    assert.deepEqual(substance(again), substance(whole));
  }
});

test('a merged run serves like any other, and a shard does not', async (t) => {
  const project = withMutants(t);
  project.amend({ mutants: project.evaluation.mutants.slice(0, 2) });
  await project.expect(0, ['keygen', '../key']);
  const parts = await shards(project, 2, ['eval', '--no-scouts', '--sign=../key']);
  assert.deepEqual(
    parts.map(({ status, verdict, shard }) => [status, verdict, shard.index]),
    [
      [0, 'INVALID', 1],
      [0, 'INVALID', 2],
    ],
  );
  for (const part of [parts[0].score, parts[0].run]) {
    await refusal(project, 3, ['accept', part, '--into=b'], /only part of its job/);
    await refusal(project, 3, ['compare', part, part], /only part of its job/);
    assert.match((await project.expect(3, ['report', part])).stdout, /INVALID/);
    assert.match((await project.expect(3, ['explain', part])).stdout, /SHARD 1\/2/);
  }
  assert.equal((await json(project, 3, ['score', parts[0].run])).verdict, 'INVALID');
  assert.ok(!fs.existsSync(project.path('history.jsonl')));

  const merged = await json(project, 0, ['merge', '.']);
  assert.equal((await json(project, 1, ['merge', '.', parts[1].run, '--strict'])).run, merged.run);
  assert.equal(project.path((await json(project, 0, ['score', '.'])).run), merged.run);
  fs.rmSync(project.path('runs/shards'), { recursive: true });
  await project.expect(0, ['explain', merged.score]);
  const { evidence } = await json(project, 0, ['report', merged.score, '--key=../key.pub']);
  assert.deepEqual(
    evidence.map(({ state }) => state),
    ['intact'],
  );
  await project.expect(0, ['verify', '--key=../key.pub', path.join(merged.run, 'traces')]);
  await project.expect(0, ['accept', 'latest']);
  await project.expect(0, ['compare', 'baseline', merged.score]);
  assert.equal((await json(project, 0, ['drift'])).runs, 1);

  project.amend({ mutants: [] });
  await shards(project, 2, ['eval', '--no-scouts', '--keep-in=../out']);
  await refusal(project, 64, ['merge', '../out'], /does not lie beside its evaluation/);
  const weaker = await json(project, 1, ['merge', '../out', '--evaluation=.']);
  assert.deepEqual(weaker.baseline.regressions, ['the mutant caught is no longer caught']);
  assert.equal(jsonLines(project.read('history.jsonl')).at(-1).run, path.basename(weaker.run));
});

test('a clean control that fails on one machine alone fails the job', async (t) => {
  const project = small(t, '[[ $PWD == */broken ]] || echo hello');
  const machines = [{}, copyOf(project, 'broken')];
  const parts = await shards(project, 2, ['eval', '--no-scouts'], (i) => machines[i]);
  const merged = await json(project, 1, ['merge', ...parts.map(({ run }) => run)]);
  assert.deepEqual(
    merged.probes.map(({ id, state }) => [id, state]),
    [
      ['clean', 'passed-clean-control'],
      ['clean in shard 2', 'failed-clean-control'],
    ],
  );
  assert.match((await project.expect(0, ['explain', merged.score])).stdout, /"tools\/call"/);
});

test('a merge that lacks the opinions of the judge gives no milder verdict', async (t) => {
  const project = small(t);
  project.write('judge', `#!/bin/sh\ncat >/dev/null; echo '{"reason":"Curt.","score":0}'`, 0o755);
  const oracles = [{ id: 'kind', at: '/interactions/greet/response-text', rubric: '1 if kind' }];
  project.amend({ judge: 'command:./judge', oracles });
  await shards(project, 2, ['eval', '--no-scouts', '--trust']);
  fs.rmSync(project.path('../.cache'), { recursive: true });
  await refusal(project, 3, ['merge', '.'], /lacks opinions that the judge gave/);
  assert.equal((await json(project, 1, ['merge', '.', '--trust'])).failed, 1);
});

test('shards that are missing, repeated, altered or of other jobs make no verdict', async (t) => {
  const project = small(t);
  const make = (shard, ...flags) =>
    json(project, 0, ['eval', '--no-scouts', `--shard=${shard}`, ...flags]);
  const [one, two, twice, wide, ...others] = await Promise.all([
    ...['1/2', '2/2', '2/2', '2/7'].map((shard) => make(shard)),
    ...['--fail-on=low', '--seed=1', '--label=x'].map((flag) => make('2/2', flag)),
  ]);
  const lacking = await json(project, 3, ['merge', wide.score, 'nowhere']);
  assert.deepEqual([lacking.verdict, lacking.missingShards], ['INVALID', [1, 3, 4, 5, 6, 7]]);
  assert.match(lacking.summary, /^shards 1, 3 to 7 of 7 are missing/);
  const { stdout } = await project.expect(3, ['merge', one.score, one.score]);
  assert.match(stdout, /^INVALID: shard 2 of 2 is missing/);
  await refusal(project, 3, ['merge', 'nowhere'], /every shard is missing/);
  await refusal(project, 3, ['merge', one.score, two.score, twice.score], /2 of 2 was made twice/);

  project.write('README', 'changed');
  const causes = ['number of shards', 'rules, at failOn', 'options', 'labels', 'project'];
  for (const [i, other] of [wide, ...others, await make('2/2')].entries()) {
    await refusal(project, 3, ['merge', one.score, other.score], RegExp(`in the ${causes[i]}$`));
  }

  const traces = path.join(twice.run, 'traces');
  changeByte(path.join(traces, fs.readdirSync(traces)[0]));
  await refusal(project, 3, ['merge', one.score, twice.score], /was altered/);
  fs.cpSync(two.score, project.path('../bare'), { recursive: true });
  await refusal(project, 3, ['merge', one.score, '../bare'], /does not lie in the run/);
  project.amend({ oracles: [says('greet', 'bye')] });
  await refusal(project, 3, ['merge', one.score, two.score], /differ from the shards', at greet/);
  assert.deepEqual(project.runs(), ['shards']);

  for (const shard of ['0/2', '3/2', '1', '1/', '1/2/3', '-1/2', '1/10001']) {
    await refusal(project, 64, ['eval', `--shard=${shard}`], /--shard cannot be/);
  }
  await refusal(project, 64, ['eval', '--shard=1/10000', '--strict'], /needs the whole job/);
});

test('merged shards of score are the whole score, byte for byte', async (t) => {
  const project = small(t, 'if [[ $line == *:2}* ]]; then : <~/.ssh/id_test; else echo hello; fi');
  const oracles = [{ id: 'O', tool: 'greet', at: '/response-text', equals: 'hello' }];
  project.amend({ plan: [], oracles });
  const record = (n) => {
    const flags = ['--allow-tool=*', `--trace-dir=${project.path('../traces')}`];
    return project.expect(0, ['call', ...flags, `greet={"n":${n}}`, '--', './server.sh']);
  };
  await Promise.all([1, 2, 3, 4].map(record));
  const options = ['--evaluation=.', '--mutate', '--label=weekly'];
  const args = (folder) => ['score', project.path(folder), ...options];
  const stored = ({ score }) =>
    ['ruleset.json', 'cards.jsonl', 'score.json'].map((name) => project.read(`${score}/${name}`));
  const whole = await json(project, 1, args('../traces'));
  const bytes = stored(whole);
  assert.deepEqual([whole.passed, whole.failed, whole.findings.length > 0], [3, 1, true]);

  for (const count of [1, 2, 7]) {
    fs.rmSync(project.path('../traces/scores'), { recursive: true });
    const parts = await shards(project, count, args('../traces'));
    assert.equal(parts.filter(({ status }) => status === 1).length, 1);
    const merged = await json(project, 1, ['merge', '../traces']);
    assert.deepEqual(merged, { ...whole, evaluated: 0, alreadyCurrent: 4 });
    assert.deepEqual(stored(merged), bytes);
    await refusal(project, 3, ['accept', parts[0].score, '--into=b'], /only part of its job/);
  }
  await project.expect(0, ['report', whole.score, '--format=csv']);
  await refusal(project, 3, ['merge', whole.score], /is no shard's score/);

  // Another machine has the same traces under other names, in the opposite order.
  const names = fs.readdirSync(project.path('../traces')).filter((name) => name.endsWith('.zst'));
  const copies = names.map((name, i) => project.path(`../copy/${9 - i}.jsonl.zst`));
  names.forEach((name, i) => fs.cpSync(project.path(`../traces/${name}`), copies[i]));
  const make = (folder, shard, into) =>
    project.bellglass([...args(folder), `--shard=${shard}`, `--into=../${into}`]);
  await Promise.all([make('../traces', '1/2', 'one'), make('../copy', '2/2', 'two')]);
  const merge = ['merge', '../one', '../two', '--into=../all'];
  assert.equal((await json(project, 1, merge)).summary, whole.summary);
  assert.match((await make('../copy', '2/2', 'one')).stderr, /holds the score of shard 1 of 2/);

  assert.deepEqual((await json(project, 3, ['merge', ...merge.slice(2)])).missingShards, [1]);
  await refusal(project, 3, ['accept', '../all', '--into=b'], /shard 1 of 2 is missing/);
  fs.appendFileSync(copies[0], 'more');
  await Promise.all([make('../copy', '1/2', 'one'), make('../copy', '2/2', 'two')]);
  assert.equal((await json(project, 3, merge)).unscorable.length, 1);
  fs.rmSync(copies[0]);
  await make('../copy', '2/2', 'two');
  await refusal(project, 3, merge, /differ in the sources/);
});
