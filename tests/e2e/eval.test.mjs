// `preflight` and `eval`: trials, mutants, builds, and what an interrupted run leaves.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { Project, mutant, says, shellServer } from './support/evaluations.mjs';
import { bellglass, eventually } from './support/world.mjs';

const greeter = (t, evaluation, policy) =>
  new Project(t, { greet: 'echo hello # politely' }, {
    oracles: [says('greet', 'hello')],
    mutants: [mutant('rude', 'tools/greet', 'hello', 'shoo')],
    ...evaluation,
  }, policy);

// Those whose working folder or command line names the test's own folder.
const processesOf = (world) =>
  fs.readdirSync('/proc').filter((pid) => {
    try {
      const { root } = world;
      return /^\d+$/.test(pid) && (fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(root)
        || fs.readlinkSync(`/proc/${pid}/cwd`).startsWith(root));
    } catch {
      return false;
    }
  });

test('a mutant is caught in the copy, and the run is sealed, signed and private', async (t) => {
  const world = greeter(t, { trials: 2, requirements: 'needs.md' });
  world.write('needs.md', 'It greets.\n');
  await world.expect(0, ['keygen']);
  const key = path.join(world.home, '.config/bellglass');
  const [secret, open] = ['.key', '.pub'].map((ending) =>
    path.join(key, fs.readdirSync(key).find((name) => name.endsWith(ending))));
  const run = await world.evaluate(['--label', 'branch=main', '--sign', secret]);

  assert.deepEqual(run.states, { clean: 'passed-clean-control', rude: 'caught' });
  assert.deepEqual([run.answers(), run.answers('rude')], [{ greet: 'hello' }, { greet: 'shoo' }]);
  assert.equal(world.read('tools/greet'), 'echo hello # politely\n');
  assert.deepEqual([run.arm('clean').trials.length, run.arm('rude').trials.length], [2, 2]);
  assert.match(run.arm('rude').diff, /^-echo hello.*\n\+echo shoo/m);
  assert.deepEqual(run.manifest.labels, { branch: 'main' });
  assert.ok(!JSON.stringify(run.manifest).includes(world.root));
  assert.deepEqual(world.runs(), [run.manifest.id]);
  assert.equal(world.read(`${run.run}/requirements.txt`), 'It greets.\n');
  assert.equal(world.read(`${run.run}/evaluation.json`), world.read('evaluation.json'));
  for (const name of ['.', ...fs.readdirSync(run.run, { recursive: true })]) {
    assert.equal(fs.statSync(path.join(run.run, name)).mode & 0o077, 0, name);
  }
  assert.ok(fs.existsSync(`${run.run}/manifest.json.minisig`));
  const verified = await world.expect(0, ['verify', '--key', open, `${run.run}/traces`]);
  assert.match(verified.stdout, /manifest was not checked. `bellglass score RUN`/);
  await world.expect(0, ['score', run.manifest.id]);
  fs.appendFileSync(`${run.run}/requirements.txt`, 'And more.\n');
  await world.expect(3, ['score', run.run]);
});

test('runs of different evaluations are refused together, with a way to the newest', async (t) => {
  const world = greeter(t, { trials: 1 });
  await world.evaluate([]);
  fs.appendFileSync(world.path('evaluation.json'), '\n// Edited.\n');
  const newest = await world.evaluate([]);
  const { stderr } = await world.expect(64, ['score', 'runs']);
  assert.match(stderr, /different evaluations\n.*latest --evaluation DIR/);
  const { stdout } = await world.expect(0, ['score', 'latest', '--evaluation', '.']);
  assert.ok(stdout.includes(newest.manifest.id));
});

test('state lasts for a trial, and values pass between steps and servers', async (t) => {
  const count = 'n=$(cat count || echo 0); echo $((n + 1)) | tee count';
  const echo = '[[ $line =~ \\"n\\":([^,}]*) ]]; echo "${BASH_REMATCH[1]}"';
  const world = new Project(t, { count, echo });
  const bound = (stepId, n) =>
    ({ stepId, interfaceId: 'other', tool: 'echo', inputBinding: { arguments: { n } } });
  world.amend({
    registry: [world.server, { ...world.server, interfaceId: 'other' },
      { interfaceId: 'unused', target: 'false', tools: [] }],
    plan: [
      ...['one', 'two'].map((stepId) => ({ stepId, interfaceId: 'shell', tool: 'count' })),
      bound('carried', { captured: '/interactions/two/response-body' }),
      { stepId: 'apart', interfaceId: 'other', tool: 'count' },
      bound('wrong', { matcher: 'type-violating' }),
    ],
    oracles: [says('two', '2')],
    mutants: [mutant('words', 'tools/count', '$((n + 1))', 'many')],
    trials: 2,
  });
  const run = await world.evaluate();
  const { wrong, ...rest } = run.answers();
  assert.deepEqual(rest, { one: '1', two: '2', carried: '2', apart: '1' });
  assert.ok(!Number.isInteger(JSON.parse(wrong)));
  assert.equal(run.states.clean, 'passed-clean-control');
  assert.equal(run.answers('words').carried, '"many"');
  const { traces } = run.arm('clean').trials[0];
  assert.deepEqual(traces.map(({ server }) => server), ['shell', 'other']);
  assert.ok(!fs.existsSync(world.path('count')));
});

test('a server sees its real path, and none of the evaluation', async (t) => {
  const world = new Project(t, { look: 'echo $PWD * evals/*/*' });
  fs.rmSync(world.path('evaluation.json'));
  for (const name of ['history.jsonl', 'baseline/x', 'scores/x', 'notes', '../b/evaluation.json',
    '../b/runs/x']) world.write(`evals/a/${name}`, '');
  world.amend({ root: '../..' }, 'evals/a/evaluation.json');
  const first = await world.evaluate(['evals/a']);
  assert.equal(first.answers().look,
    `${world.project} evals server.sh tools evals/a/notes evals/b/evaluation.json`);
  assert.match(first.stderr, /see a copy of/);

  for (const name of ['evals/a/history.jsonl', 'evals/b/runs/y', '.git/x']) world.write(name, 'x');
  const digest = async () => (await world.evaluate(['evals/a'])).manifest.project;
  assert.equal(await digest(), first.manifest.project);
  fs.chmodSync(world.path('tools/look'), 0o755);
  assert.notEqual(await digest(), first.manifest.project);
});

test('a crash and a timeout that recurs are caught, and a bad start costs one trial', async (t) => {
  const world = new Project(t, { greet: 'echo hello', part: 'echo bye' }, {
    oracles: [says('greet', 'hello')],
    mutants: [
      mutant('crash', 'tools/greet', 'echo', 'exit 3; echo'),
      mutant('hang', 'tools/greet', 'echo', 'sleep 60; echo'),
      mutant('broken', 'server.sh', 'reply()', 'echo no config >&2; exit 1; reply()'),
    ],
    trials: 2,
  }, { tools: [{ name: 'greet', maxElapsedMs: 700 }, 'part'] });
  const run = await world.evaluate(['--jobs', '4']);
  assert.deepEqual(run.states,
    { clean: 'passed-clean-control', crash: 'caught', hang: 'caught', broken: 'error' });
  const fates = (id) => run.arm(id).trials.map(({ steps }) => steps.map(({ fate }) => fate));
  assert.deepEqual(fates('crash'), [['sent', 'server-gone'], ['sent', 'server-gone']]);
  assert.deepEqual(fates('hang'), [['sent', 'after-timeout']]);
  assert.equal(run.arm('hang').trials[0].alone, true);
  assert.deepEqual(run.arm('broken').trials.map(({ state }) => state), ['not-started']);
  assert.match(run.stderr, /broken, in a trial[^]*no config/);
});

test('automatic mutants follow the seed and the maximum, under a tighter bound', async (t) => {
  const world = new Project(t, { grade: '. rules/limits.conf; echo $((limit > floor))' }, {
    oracles: [says('grade', '1')],
    mutate: ['rules/*'],
  }, { maxElapsedMs: 3600000 });
  world.write('rules/limits.conf', 'limit=6\nfloor=5\nspare=7\nstrict=true\n');
  const drawn = async (...flags) => {
    const run = await world.evaluate(['--max-mutants', '2', ...flags]);
    const arms = run.manifest.arms.filter(({ kind }) => kind === 'automatic');
    const [header] = world.records(path.join(run.run, arms[0].trials[0].traces[0].file));
    assert.ok(header.policy.maxElapsedMs < 3600000);
    return arms.map(({ diff }) => diff);
  };
  const first = await drawn();
  assert.equal(first.length, 2);
  assert.deepEqual(await drawn('--seed', '0'), first);
  assert.notDeepEqual(await drawn('--seed', '5'), first);
});

test('a build makes the server, with its run bits and links, for each arm', async (t) => {
  const world = new Project(t, { greet: 'echo $(cat out/link) $(ls -d out/empty)' }, {
    build: 'grep -q ^h word && mkdir -p out/empty && cp word out/ && ln -s word out/link'
      + ' && cp source out/server && chmod +x out/server',
    oracles: [says('greet', 'hello out/empty')],
    mutants: [mutant('other', 'word', 'hello', 'hi'), mutant('unbuilt', 'word', 'hello', 'no')],
  }, { target: 'out/server' });
  world.write('source', shellServer);
  world.write('word', 'hello\n');
  const run = await world.evaluate();
  assert.deepEqual(run.states,
    { clean: 'passed-clean-control', other: 'caught', unbuilt: 'error' });
  assert.equal(run.answers('other').greet, 'hi out/empty');
  assert.equal(run.arm('unbuilt').trials[0].state, 'not-built');
  assert.ok(!fs.existsSync(world.path('out')));

  world.amend({ build: ['sh', '-c', 'echo missing semicolon >&2; exit 2'] });
  const { stderr } = await world.expect(12, ['eval']);
  assert.match(stderr, /not build.*status 2[^]*missing semicolon/);
  assert.equal(world.runs().length, 1);
});

test('a server that does not start is explained, and a noisy one is not heard', async (t) => {
  const world = greeter(t, { mutants: [] });
  world.write('start', 'echo chatter >&2');
  assert.doesNotMatch((await world.evaluate()).stderr, /chatter/);
  assert.match((await world.evaluate(['--verbose'])).stderr, /chatter/);
  world.write('start', 'printf "no \\033[2Jdatabase\\n" >&2; exit 4');
  const { stderr } = await world.expect(12, ['eval']);
  assert.match(stderr, /does not start[^]*status 4 before it answered[^]*no \\x1b\[2Jdatabase/);
  assert.equal(world.runs().length, 2);
});

test('preflight shows each thing, fails for each, and keeps no run', async (t) => {
  const world = greeter(t);
  const failures = async () => {
    const { checks } = JSON.parse((await world.expect(11, ['preflight', '--json'])).stdout);
    return checks.filter(({ ok }) => !ok).map(({ check }) => check);
  };
  assert.equal((await world.expect(0, ['preflight'])).stdout.match(/^ok /gm).length, 6);
  world.amend({ mutants: [mutant('idle', 'tools/greet', 'politely', 'rudely')] });
  assert.deepEqual(await failures(), ['mutant']);
  world.amend({ mutants: [], oracles: [says('greet', 'goodbye')] });
  assert.deepEqual(await failures(), ['clean-control', 'clean-control-again']);
  fs.renameSync(world.path('tools/greet'), world.path('tools/wave'));
  assert.equal((await failures())[0], 'tools');
  assert.ok(!fs.existsSync(world.path('runs')));
});

// Starts an eval whose server waits until the test makes a file.
async function heldEval(world) {
  const gate = path.dirname(world.write('../gate/closed', ''));
  world.write('tools/greet', `until [ -e ${gate}/open ]; do sleep 0.02; done; echo hello`);
  world.amend({ registry: [{ ...world.server, read: [gate] }], mutants: [], trials: 2 });
  const child = world.spawn(bellglass, ['eval', '--trust', '--jobs', '2', world.project]);
  const isSleep = (pid) => {
    try {
      return fs.readFileSync(`/proc/${pid}/comm`, 'utf8') === 'sleep\n';
    } catch {
      return false;
    }
  };
  await eventually(() => processesOf(world).some(isSleep));
  return { child, release: () => world.write(`${gate}/open`, '') };
}

for (const signal of ['SIGINT', 'SIGTERM']) {
  test(`${signal} leaves no process and no run`, async (t) => {
    const world = greeter(t);
    const { child } = await heldEval(world);
    assert.match(world.runs()[0], /^\..*\.partial$/);
    child.kill(signal);
    assert.equal((await child.finished).signal, signal);
    assert.deepEqual([processesOf(world), world.runs()], [[], []]);
  });
}

test('what a kill leaves is no run, and only an abandoned one is swept', async (t) => {
  const world = greeter(t);
  const { child } = await heldEval(world);
  const [partial] = world.runs();
  world.write('tools/greet', 'echo hello');
  await world.expect(0, ['preflight']);
  assert.deepEqual(world.runs(), [partial]);

  child.kill('SIGKILL');
  await eventually(() => processesOf(world).length === 0);
  await world.expect(3, ['score', `runs/${partial}`]);
  const run = await world.evaluate();
  assert.deepEqual(world.runs(), [run.manifest.id]);
});

test('a project that changes meanwhile is not sealed', async (t) => {
  const world = greeter(t);
  const { child, release } = await heldEval(world);
  world.write('new-file', '');
  release();
  const { status, stderr } = await child.finished;
  assert.deepEqual([status, world.runs()], [12, []]);
  assert.match(stderr, /changed during the trials, at new-file/);
});
