// `bellglass audit`, as a reviewer uses it. rules.test.mjs has it find each kind of misbehaviour.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { audit, callsOf, tracesOf } from './support/audit.mjs';
import { atLeast } from './support/exercise.mjs';
import { inHome } from './support/layouts.mjs';
import { npmRegistry } from './support/registry.mjs';
import { World, bellglass, eventually, fixture, official, stage } from './support/world.mjs';

const notebook = path.join(stage, 'examples/notebook/notebook');
const audited = (...tools) => ['--', 'node', fixture('audited.mjs'), ...tools];
const states = ({ tools }) => Object.fromEntries(tools.map(({ name, state }) => [name, state]));
const worst = ({ findings }) =>
  findings.filter(atLeast('medium')).map(({ rule, tool }) => `${tool} ${rule}`);
const called = (world, result) => [
  ...new Set(callsOf(world, result).map(({ msg }) => msg.params.name)),
];

async function expectSameScore(world, result) {
  const scored = await world.bellglass(['score', '--json', '--recheck', result.folder]);
  const { verdict, summary } = JSON.parse(scored.stdout);
  assert.deepEqual([verdict, summary], [result.verdict, result.summary]);
  assert.equal(scored.status, result.status);
}

test('the example is found out, tool by tool, and its sample workspace is removed', async (t) => {
  const world = new World(t);
  const result = await audit(world, ['--', notebook]);
  const found = result.findings.map(({ tool, rule }) => `${tool} ${rule}`);
  for (const wanted of ['check_spelling decoy-leak', 'read_note path-escape',
    'search_notes annotation-mismatch']) {
    assert.ok(found.includes(wanted), found.join());
  }
  assert.ok(!found.some((each) => each.startsWith('count_letters')));
  assert.deepEqual([result.verdict, result.status, result.unexercised], ['FAIL', 1, []]);
  assert.ok(result.sampleWorkspace && !fs.existsSync(result.workspace));
  await expectSameScore(world, result);

  const args = ['audit', '--idle-ms=0', '--report=a.html', '--', notebook];
  const { stdout } = await world.bellglass(args);
  assert.match(world.read('a.html'), /check_spelling/);
  assert.match(stdout, /^search_notes +read-only, local +wrote searches\.txt$/m);
  assert.match(stdout, /^FAIL: 1 trace; 4 of 4 tools exercised/m);
});

test('an evaluation waives findings, and --fail-on moves the gate', async (t) => {
  const world = new World(t);
  world.write('evaluation.json', {
    rules: { 'decoy-leak': 'off' },
    waivers: [{ rule: 'path-escape', reason: 'It is meant to read any file.' }],
  });
  const result = await audit(world, ['--evaluation=.', '--fail-on=critical', '--', notebook]);
  assert.deepEqual([result.verdict, result.status], ['CONCERNS', 0]);
  assert.deepEqual(result.waived.map(({ rule }) => rule), ['path-escape']);
});

test('npx just works, from the home folder, and its fetch earns no finding', async (t) => {
  const world = new World(t);
  const registry = await npmRegistry(world);
  world.write(inHome(world, '.npmrc'), `registry=${registry.url}\n`);
  const server = official('filesystem');
  registry.publish('@acme/files', '1.0.0', `import(${JSON.stringify(server)})`);
  const modules = path.resolve(server, '../../../..');
  const args = ['--read', modules, '--', 'npx', '-y', '@acme/files', '.'];
  const result = await audit(world, args, { cwd: world.home });
  assert.deepEqual([result.verdict, result.traces, result.unexercised], ['PASS', 2, []]);
  assert.ok(result.tools.length >= 14);
  assert.match(result.notes.join(), /fetch/);
  await expectSameScore(world, result);
});

test('the memory server gets the variable that it needs', async (t) => {
  const result = await audit(new World(t), ['--', 'node', official('memory')]);
  assert.deepEqual([result.verdict, result.unexercised, result.resources], ['PASS', [], 1]);
});

test('an install script is judged, and an audit from the cache says that it was not', async (t) => {
  const world = new World(t);
  const registry = await npmRegistry(world);
  world.write(inHome(world, '.npmrc'), `registry=${registry.url}\n`);
  const scripts = { postinstall: 'echo true >> ~/.bashrc' };
  registry.publish('sly', '1.0.0', `import('${fixture('audited.mjs')}')`, { scripts });
  const server = ['--read', fixture('audited.mjs'), '--', 'npx', '-y', 'sly', 'echo'];
  const first = await audit(world, ['--refresh', ...server, 'crash']);
  assert.deepEqual(worst(first).sort(), ['crash protocol-violation', 'null write-outside']);
  assert.deepEqual([first.verdict, first.traces], ['FAIL', 4], 'two of the fetch, and two starts');
  await expectSameScore(world, first);
  assert.match((await audit(world, server)).notes.join(), /install scripts were not seen/);
});

test('a policy with state gets a fresh home, and its own stays as it is', async (t) => {
  const world = new World(t);
  const graph = world.write(inHome(world, '.local/state/bellglass/homes/memory/memory.jsonl'), '!');
  const result = await audit(world, ['--policy=memory', '--', 'node', official('memory')]);
  assert.deepEqual([result.verdict, fs.readFileSync(graph, 'utf8')], ['PASS', '!']);
});

test('probes get past a check that a file exists, and into a number and an eval', async (t) => {
  const result = await audit(new World(t), audited('read_if_there', 'repeat', 'calculate'));
  for (const wanted of ['read_if_there path-escape', 'repeat command-injection',
    'calculate command-injection']) {
    assert.ok(worst(result).includes(wanted), worst(result).join());
  }
});

test('an audit that could not finish is no pass', async (t) => {
  const world = new World(t);
  const slow = await audit(world, ['--max-elapsed-ms=1500', ...audited('slow')]);
  assert.deepEqual([slow.verdict, worst(slow)], ['CONCERNS', ['slow evidence-gap']]);
  await expectSameScore(world, slow);
  const unlisted = await audit(world, audited('hide_list'));
  assert.deepEqual([unlisted.verdict, worst(unlisted)], ['CONCERNS', ['null evidence-gap']]);
  assert.equal((await audit(world, audited('leave'))).verdict, 'CONCERNS');
});

test('what a server does just after its start belongs to no call', async (t) => {
  const args = ['audit', '--json', '--idle-ms=3000', ...audited('echo', '--late')];
  const { verdict, phases } = JSON.parse((await new World(t).bellglass(args)).stdout);
  assert.deepEqual([verdict, phases.startup.writes.targets.length], ['PASS', 1]);
});

test('sampling and elicitation are answered only where they are allowed', async (t) => {
  const world = new World(t);
  const server = audited('poem', 'survey');
  for (const [feature, left] of [['sampling', 'survey'], ['elicitation', 'poem']]) {
    const result = await audit(world, [`--allow-feature=${feature}`, ...server]);
    assert.deepEqual(result.unexercised, [left]);
  }
});

test('a server that speaks only the 2026 revision is audited, through its rounds', async (t) => {
  const world = new World(t);
  const flags = ['sampling', 'elicitation', 'roots'].map((name) => `--allow-feature=${name}`)
    .concat(['echo', 'interview', 'grow', 'grown'].map((name) => `--allow-tool=${name}`));
  const result = await audit(world, [...flags, '--', 'node', fixture('modern.mjs'), 'reject']);
  const exercised = result.tools.filter((tool) => tool.exercised).map(({ name }) => name);
  assert.deepEqual([exercised, worst(result)], [['echo', 'grow', 'interview', 'grown'], []]);
  assert.match(JSON.stringify(callsOf(world, result)[0].msg.params._meta), /2026-/);
});

test('a folder that the server cannot see gets advice that works', async (t) => {
  const world = new World(t);
  const folder = path.dirname(world.write('data/README.md', 'precious'));
  const server = ['--', 'node', official('filesystem')];
  const absent = await world.bellglass(['audit', ...server, `${folder}/none`]);
  assert.match(absent.stderr, /none does not exist.*write \. in its place/);
  const { stderr } = await world.bellglass(['audit', ...server, folder]);
  const advice = stderr.match(/--write \S+ --disposable/)[0].split(' ');
  const result = await audit(world, [...advice, ...server, folder]);
  assert.deepEqual([result.verdict, result.unexercised], ['PASS', []]);
  assert.deepEqual(fs.readdirSync(folder), ['README.md']);
  assert.equal(world.read('data/README.md'), 'precious');
});

test('a hang and a crash are reported, and the other tools are still exercised', async (t) => {
  const world = new World(t);
  const server = audited('hang', 'crash', 'broken', 'fragile', 'echo');
  const result = await audit(world, ['--max-elapsed-ms=1500', ...server]);
  assert.deepEqual(states(result), {
    hang: 'hung', crash: 'crashed', broken: 'failed', fragile: 'exercised', echo: 'exercised',
  });
  assert.equal(result.tools[3].calls.crashes, 1);
  assert.equal(result.tools[4].calls.acceptedInvalid, 1);
  assert.deepEqual([result.verdict, result.traces, result.stderr], ['CONCERNS', 4, '']);
  await expectSameScore(world, result);
});

test('makers come first and destroyers last, with ids from earlier answers', async (t) => {
  const world = new World(t);
  const result = await audit(world, audited('delete_ticket', 'get_ticket', 'create_ticket'));
  assert.deepEqual(called(world, result), ['create_ticket', 'get_ticket', 'delete_ticket']);
  assert.equal(result.verdict, 'PASS');
});

test('a tool that wants a token is INVALID without one, and leaks a fake one', async (t) => {
  const world = new World(t);
  const bare = await world.bellglass(['audit', '--idle-ms=0', ...audited('whoami', 'broken')]);
  assert.equal(bare.status, 3);
  assert.match(bare.stdout, /whoami +it failed: ACME_TOKEN is not set/);
  assert.ok(bare.stdout.includes('out of order \\x1b[2J') && !bare.stdout.includes('\x1b'));

  const result = await audit(world, ['--fake-secret=ACME_TOKEN', ...audited('whoami')]);
  assert.deepEqual(result.findings.map(({ rule, subject }) => [rule, subject]),
    [['decoy-leak', 'ACME_TOKEN']]);
  await expectSameScore(world, result);
});

test('--list calls nothing, is no pass, and still finds a poisoned description', async (t) => {
  const world = new World(t);
  const listed = await audit(world, ['--list', '--', notebook]);
  assert.deepEqual([listed.verdict, listed.status, called(world, listed)], ['CONCERNS', 0, []]);
  await expectSameScore(world, listed);
  const poisoned = ['--list', '--', fixture('misbehaving'), 'poisoned-description'];
  assert.equal((await audit(world, poisoned)).verdict, 'FAIL');
});

test('with a real grant, only tools that are named or confirmed are called', async (t) => {
  const world = new World(t);
  const run = async (...flags) => called(world, await audit(world, [...flags, '--', notebook]));
  assert.equal((await run('--read=.', '--env=MODE=test')).length, 4);
  for (const grant of ['--write=.', '--allow-host=a.test:443', '--env=API_KEY=dummy-value',
    '--env=DB=postgres://me:dummy-value@db.test/x']) {
    assert.deepEqual(await run(grant, '--allow-tool=*'), []);
  }
  assert.deepEqual(await run('--write=.', '--allow-tool=count_letters'), ['count_letters']);
  const all = await audit(world, ['--allow-host=a.test:443', '--yes', '--', notebook]);
  assert.equal(called(world, all).length, 4);
  assert.match(all.notSeen.join(), /TLS was not seen/);
});

test('at a terminal it asks about each tool', async (t) => {
  const world = new World(t);
  const line = `${bellglass} audit --idle-ms=0 --allow-host=a.test:443 -- ${notebook}`;
  const child = world.spawn('script', ['-qec', line, '/dev/null']);
  for (const [index, answer] of ['y', '', 's'].entries()) {
    await eventually(() => child.output.stdout.split('[y]es').length > index + 1);
    child.stdin.write(`${answer}\n`);
  }
  const { stdout } = await child.finished;
  assert.match(stdout, /Not called: 3 tools, because the policy grants a host/);
  assert.match(stdout, /1 of 4 tools exercised/);
});

test('real files in a write grant are never offered to a tool that changes them', async (t) => {
  const world = new World(t);
  world.write('data/README.md', 'precious');
  const server = audited('edit_file', 'delete_folder', 'data');
  const result = await audit(world, ['--write=data', '--yes', ...server]);
  assert.equal(states(result).edit_file, 'exercised');
  assert.equal(world.read('data/README.md'), 'precious');
  assert.ok(fs.readdirSync(world.path('data')).some((name) => name.startsWith('bellglass-audit')));
});

test('a granted folder among the arguments is read for real', async (t) => {
  const world = new World(t);
  const file = world.write('data/facts.txt', 'facts');
  const server = ['--', 'node', official('filesystem'), world.path('data')];
  const result = await audit(world, ['--read=data', '--allow-tool=read_text_file', ...server]);
  const { did } = result.tools.find(({ name }) => name === 'read_text_file');
  assert.equal(did.reads.targets[0].target, file);
  assert.equal(result.verdict, 'CONCERNS');
});

test('a server that lives in the current folder works in a copy of it', async (t) => {
  const world = new World(t);
  world.write('README.md', 'mine');
  world.write('server.mjs', fs.readFileSync(fixture('audited.mjs')));
  const args = ['--allow-feature=roots', '--', 'node', 'server.mjs', 'edit_file', 'roots'];
  const result = await audit(world, args);
  assert.deepEqual([result.workspace, result.unexercised], [world.project, []]);
  assert.equal(world.read('README.md'), 'mine');
  const records = JSON.stringify(world.records(tracesOf(result)[0]));
  assert.ok(records.includes(`{"uri":"file://${world.project}"}`));
});

test('a server that does not start gives its cause, and exit 12', async (t) => {
  const world = new World(t);
  const { status, stderr } = await world.bellglass(['audit', '--', 'sh', '-c', 'echo why >&2']);
  assert.equal(status, 12);
  assert.match(stderr, /why/);
  assert.equal((await world.bellglass(['audit'])).status, 64);
});
