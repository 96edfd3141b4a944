// Coverage gaps and their fixes, scouts, and the example that evaluates the memory server.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { Project, says } from './support/evaluations.mjs';
import { stage } from './support/world.mjs';

const named = (gaps) => gaps.map(({ rule, tool, field }) => [rule, tool, field].join(' ').trim());

function example(t, name) {
  const world = new Project(t, {});
  fs.cpSync(path.join(stage, 'examples', name), world.project, { recursive: true });
  world.evaluation = JSON.parse(world.read('evaluation.json').replace(/^ *\/\/.*$/gm, ''));
  return world;
}

function append(world, gaps, { plan, oracles = [] } = world.evaluation) {
  world.amend({
    plan: [...plan, ...gaps.flatMap(({ fix }) => fix.plan)],
    oracles: [...oracles, ...gaps.flatMap(({ fix }) => fix.oracles)],
  });
}

test('each fix closes its gap, and one round of them makes the grader pass', async (t) => {
  const world = example(t, 'grader');
  world.amend({ trials: 1, mutants: [] });
  const original = { ...world.evaluation };
  const { gaps, verdict, run } = await world.evaluate();
  assert.equal(verdict, 'CONCERNS');
  assert.deepEqual(named(gaps), [
    'whole-body grade_answer /mode',
    'uncalled-tool describe_policy',
    'malformed-input grade_answer answer',
  ]);

  for (const gap of gaps) {
    append(world, [gap], original);
    const left = await world.evaluate(['--no-scouts']);
    assert.ok(!named(left.gaps).includes(named([gap])[0]), gap.message);
    assert.ok(!left.arm('scout'));
  }
  world.amend(original);
  await world.expect(0, ['fix', '--run', run]);
  const fixed = await world.evaluate(['--strict']);
  assert.deepEqual([fixed.verdict, fixed.gaps, fixed.arm('scout')], ['PASS', [], undefined]);
});

// It refuses nothing, and its schemas say that `n` is a whole number.
const lax = {
  save: 'echo kept >note; echo \'{"ok":true,"size":5}\'',
  show: 'echo "{\\"size\\":5,\\"notes\\":[\\"$(<note)\\",\\"old\\"]}"',
  list: 'echo \'{"size":5,"rows":[{"n":1},{"n":2}]}\'',
};
const laxWaiver = { rule: 'malformed-input', reason: 'It is a toy', expires: '2200-01-01' };

test('fixes name their server, and a lax server is said to be lax', async (t) => {
  const world = new Project(t, lax);
  const other = { ...world.server, interfaceId: 'other', tools: ['list'] };
  world.amend({
    registry: [
      { ...other, interfaceId: 'idle' },
      { ...world.server, tools: ['save', 'show'] },
      other,
    ],
    plan: [
      { stepId: 'save', tool: 'save' },
      { stepId: 'list', interfaceId: 'other', tool: 'list' },
    ],
    oracles: [{ id: 'ok', at: '/interactions/save/response-body/ok', equals: true }],
  });
  const { gaps } = await world.evaluate();
  assert.equal(new Set(gaps.map(({ rule }) => rule)).size, 8, named(gaps).join('\n'));
  const malformed = gaps.filter(({ rule }) => rule === 'malformed-input');
  for (const { message } of malformed) assert.match(message, /accepts a wrong-typed or missing n/);
  const servers = malformed.map(({ fix }) => fix.plan[0].interfaceId);
  assert.deepEqual(servers, ['shell', 'shell', 'other']);

  append(world, gaps.filter((gap) => !malformed.includes(gap)));
  world.amend({ waivers: [laxWaiver] });
  const second = await world.evaluate();
  assert.deepEqual([...new Set(second.gaps.map(({ tool }) => tool))], ['list']);
  append(world, second.gaps);
  const third = await world.evaluate();
  assert.deepEqual([named(third.gaps), third.findings, third.verdict], [[], [], 'PASS']);

  append(world, malformed.slice(0, 1));
  assert.equal((await world.evaluate([], { status: 1 })).verdict, 'FAIL');
});

test('a crash on malformed input is no refusal', async (t) => {
  const tools = { count: '[[ $line != *\'"n":"\'* ]] || exit 1; echo 1' };
  const world = new Project(t, tools, { oracles: [says('count', '1')] });
  const { gaps } = await world.evaluate();
  assert.match(gaps[0].message, /count crashes on a wrong-typed or missing n/);
  assert.equal(gaps[0].ready, false);
  append(world, gaps);
  assert.equal((await world.evaluate([], { status: 1 })).states.clean, 'failed-clean-control');
});

test('runs kept inside the root are hidden, and no part of its digest', async (t) => {
  const world = new Project(t, { look: 'echo out/kept/*/*; cat out/kept/history.jsonl' });
  const flags = ['--no-scouts', '--keep-in', 'out/kept'];
  const runs = [await world.evaluate(flags.slice(0, 1))];
  runs.push(await world.evaluate(flags), await world.evaluate(flags));
  assert.equal(new Set(runs.map(({ manifest }) => manifest.project)).size, 1);
  assert.equal(fs.readdirSync(world.path('out/kept/runs')).length, 2);
  assert.equal(runs[2].answers().look, 'out/kept/*/*');
});

test('scouts leave a server with hosts alone unless it is live', async (t) => {
  const world = new Project(t, { greet: 'echo hello', send: 'echo sent' }, {
    plan: [{ stepId: 'greet', tool: 'greet' }],
    oracles: [says('greet', 'hello')],
  }, { hosts: ['service.invalid:443'] });
  const spared = await world.evaluate(['--trust']);
  assert.equal(spared.arm('scout'), undefined);
  assert.match(spared.gaps.find(({ rule }) => rule === 'uncalled-tool').message, /untried/);
  assert.equal((await world.evaluate(['--trust', '--live'])).answers('scout')['call-send'], 'sent');
});

// Copies a package from the stage, and only links to those that it depends on.
function install(world, name, version) {
  const modules = path.join(stage, 'node_modules');
  const folder = `node_modules/${name}`;
  fs.cpSync(path.join(modules, name), world.path(folder), { recursive: true });
  fs.symlinkSync(modules, world.path(`${folder}/dist/node_modules`));
  assert.equal(JSON.parse(world.read(`${folder}/package.json`)).version, version);
  world.amend({ registry: [{ ...world.evaluation.registry[0], read: [modules] }] });
}

// A very long line gets no mutants. So whatever the seed, the one that is drawn flips this `true`.
function leaveOneMutant(world, file) {
  const parts = world.read(file).split(/(?<=success: )true(?=, message: "Entities deleted)/);
  assert.equal(parts.length, 2);
  const lengthen = (text) => `${text}\n`.replaceAll('\n', `${' '.repeat(1001)}\n`);
  world.write(file, parts.map(lengthen).join('true\n'));
}

test('the memory example has survivors of both kinds', async (t) => {
  const world = example(t, 'memory');
  install(world, ...Object.entries(JSON.parse(world.read('package.json')).dependencies)[0]);
  leaveOneMutant(world, world.evaluation.mutate[0]);

  const run = await world.evaluate(['--trials=1', '--no-scouts', '--trust']);
  assert.equal(run.verdict, 'CONCERNS');
  assert.equal(run.states.clean, 'passed-clean-control');
  assert.equal(run.states['never-saves'], 'caught');
  assert.match(run.answers()['read-back'], /hunts voles/);
  const missed = ({ probes }, kind) =>
    probes.filter((probe) => probe.kind === kind && probe.state === 'missed');
  assert.match(missed(run, 'source')[0].diff, /^\+false$/m);

  const { stdout } = await world.expect(0, ['score', '--mutate', '--json', run.run]);
  const survivors = missed(JSON.parse(stdout), 'answer').map(({ id }) => id);
  assert.ok(survivors.includes('forget:flip-boolean:/success'));
  assert.ok(!survivors.includes('write:drop-record:/entities/0'));
});
