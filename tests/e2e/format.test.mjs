// Holds docs/trace-format.md, through a verifier that follows it, to `bellglass verify`.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { openRaw } from './support/raw.mjs';
import { expectExit } from './support/traces.mjs';
import { World, fixture, jsonLines } from './support/world.mjs';

const exits = { intact: 0, unclosed: 4, cut: 4, recovered: 4, invalid: 3 };
const kept = (name) => fixture(`traces/${name}`);

async function python(world, script, args, input) {
  const result = await world.program('/usr/bin/python3', [fixture(script), ...args], { input });
  assert.equal(result.status, 0, result.stderr);
  return result.stdout;
}

// Gives the verdicts, once both verifiers agree on each.
async function agreed(world, traces) {
  const ours = jsonLines((await world.bellglass(['verify', '--json', ...traces])).stdout);
  const theirs = jsonLines(await python(world, 'verifier.py', traces));
  assert.equal(ours.length, traces.length);
  ours.forEach(({ trace, state, records, journalRecords, digest }, index) => {
    const details = state === 'invalid' ? {} : { records, journalRecords, digest };
    assert.deepEqual({ exit: exits[state], ...details }, theirs[index], trace);
  });
  return theirs;
}

const exitsOf = async (world, traces) => (await agreed(world, traces)).map(({ exit }) => exit);

async function forge(world, name, frames) {
  await python(world, 'bulk_trace.py', [name, '-'], frames.join('\0'));
  return world.path(name);
}

const header = (more = '') => `{"seq":0,"ns":0,"type":"header","format":1${more}}\n`;
const end = (seq, more = '') => `{"seq":${seq},"ns":9,"type":"end"${more}}\n`;

test('both verifiers agree on a whole trace and on a killed one', async (t) => {
  const world = new World(t);
  const whole = openRaw(world);
  await whole.call('big', { bytes: 17 << 20 });
  await whole.finish();
  const killed = openRaw(world);
  await killed.call('echo', { value: 'last words' });
  killed.kill('SIGKILL');
  await killed.finished;
  assert.deepEqual(await exitsOf(world, world.traces()), [0, 4]);
});

test('both verifiers agree on every cut, and on every changed or removed byte', async (t) => {
  const world = new World(t);
  const frames = [header(), '{"seq":1,"ns":1,"type":"stderr","text":"aaaaaaaaaaaaaaaa"}\n', end(2)];
  const bytes = fs.readFileSync(await forge(world, 'whole', frames));
  const places = [...bytes.keys()];
  const verdicts = (name, change) =>
    exitsOf(world, places.map((at) => world.write(`${name}-${at}`, change(at))));

  const cuts = await verdicts('cut', (at) => bytes.subarray(0, at));
  assert.deepEqual(cuts, places.map((at) => (at === 0 ? 3 : 4)));
  for (const mask of [0x01, 0x80]) {
    const flip = (at) => Buffer.from(bytes.map((byte, n) => (n === at ? byte ^ mask : byte)));
    assert.deepEqual([...new Set(await verdicts(`flip${mask}`, flip))], [3]);
  }
  const remove = (at) => Buffer.concat([bytes.subarray(0, at), bytes.subarray(at + 1)]);
  const isCut = (at) => remove(at).equals(bytes.subarray(0, -1));
  assert.deepEqual(await verdicts('remove', remove), places.map((at) => (isCut(at) ? 4 : 3)));

  const link = Buffer.from('502a4d1820000000', 'hex');
  const second = bytes.indexOf(link) + 40;
  const third = bytes.indexOf(link, second) + 40;
  const [a, b, c] = [[0, second], [second, third], [third]].map((part) => bytes.subarray(...part));
  const orders = [[a, b, c], [a, c, b], [a, c], [a, b, b, c], [bytes, c], [bytes, Buffer.of(10)]];
  const files = orders.map((parts, n) => world.write(`order-${n}`, Buffer.concat(parts)));
  assert.deepEqual(await exitsOf(world, files), [0, 3, 3, 3, 3, 3]);
});

test('both verifiers agree on each rule for records and frames', async (t) => {
  const world = new World(t);
  const nested = (levels) => end(1, `,"x":${'['.repeat(levels - 1)}${']'.repeat(levels - 1)}`);
  const roomy = header(',"maxFrameBytes":33554432');
  const padding = `,"x":"${'x'.repeat(16 << 20)}"`;
  const recovered = '{"seq":1,"ns":0,"type":"recovered"}\n';
  const examples = [
    [0, header() + end(1)],
    [0, header(), ' {"seq":1.0,"ns":1e3,"type":"\\u0065nd","new":"\\ud800"}\r\n'],
    [0, header(), nested(520)],
    [0, roomy, end(1, padding)],
    [4, header(), '{"seq":1,"ns":0,"type":"unknown"}\n'],
    [4, header(), recovered],
    [3, header(), recovered + end(2)],
    [3, header(), recovered, end(2)],
    [3, header(), nested(521)],
    [3, header(), end(1, padding)],
    [3, roomy, `{"seq":1,"ns":0,"type":"x"}\n${end(2, padding)}`],
    [3, header().replace('"format":1', '"format":2'), end(1)],
    [3, header().replace('"ns":0', '"ns":-1'), end(1)],
    [3, header().replace('"ns":0', '"ns":10'), end(1)],
    [3, end(0)],
    [3, header(), end(2)],
    [3, header(), end(1.5)],
    [3, header(), end(1), end(2)],
    [3, header(), end(1).trim()],
    [3, header(), `\n${end(1)}`],
    [3, header(), end(1, ',"x":{"a":1,"\\u0061":2}')],
    [3, header(), end(1, ',"x":NaN')],
    [3, header(), header().replace('"seq":0', '"seq":1')],
  ];
  const traces = [];
  for (const [, ...frames] of examples) traces.push(await forge(world, `${traces.length}`, frames));
  assert.deepEqual(await exitsOf(world, traces), examples.map(([exit]) => exit));
});

test('both verifiers agree on damaged journals', async (t) => {
  const world = new World(t);
  const journal = fs.readFileSync(kept('killed.jsonl.zst.journal'));
  const changed = (at) => Buffer.from(journal.map((byte, n) => (n === at ? byte ^ 0x40 : byte)));
  const journals = [journal, changed(30), Buffer.alloc(0), changed(0), changed(75), changed(87)];
  const traces = journals.map((bytes, n) => {
    world.write(`${n}.journal`, bytes);
    return world.write(`${n}`, fs.readFileSync(kept('killed.jsonl.zst')));
  });
  const verdicts = await agreed(world, traces);
  assert.deepEqual(verdicts.map(({ exit }) => exit), [4, 4, 4, 3, 3, 3]);
  assert.deepEqual(verdicts.slice(0, 3).map((one) => one.journalRecords > 0), [true, false, false]);
});

// A call in one line, without the loading of programs.
function summarise({ tool, outcome, effects }) {
  const own = effects.filter(({ target }) => /^\/(srv|sandbox)\//.test(target));
  return [tool, outcome, ...own.map(({ kind, target }) => `${kind} ${target}`)].join(', ');
}

// These files never change. A release that cannot pass this test has broken format 1.
test('traces of format 1 still open whole', async (t) => {
  const world = new World(t);
  const expected = JSON.parse(fs.readFileSync(kept('expected.json')));
  assert.deepEqual(Object.keys(expected), ['closed', 'signed', 'killed', 'redacted']);
  for (const [name, { calls, ...verdict }] of Object.entries(expected)) {
    const trace = kept(`${name}.jsonl.zst`);
    assert.deepEqual(await agreed(world, [trace]), [verdict]);
    const lines = jsonLines((await expectExit(world, 0, ['show', '--json', trace])).stdout);
    assert.deepEqual(lines.filter((line) => line.tool).map(summarise), calls);
    await expectExit(world, 0, ['show', '--all', trace]);
  }
  await expectExit(world, 0, ['verify', '--key', kept('signed.pub'), kept('signed.jsonl.zst')]);
  const [{ redacted }] = world.records(kept('redacted.jsonl.zst'));
  assert.equal(redacted.source, expected.closed.digest);

  // The verdict is FAIL, for the decoy that the server opened.
  const score = async (name) => {
    const args = ['score', '--json', '--evaluation', kept(''), kept(`${name}.jsonl.zst`)];
    args.push('--into', name);
    return JSON.parse((await expectExit(world, 1, args)).stdout).checks.map(({ state }) => state);
  };
  assert.deepEqual(await score('closed'), ['pass', 'pass']);
  assert.deepEqual(await score('redacted'), ['pass', 'not-checked']);
});

test('a ledger of format 1, and its recovered trace, still open', async (t) => {
  const world = new World(t);
  const folder = fixture('ledger');
  const head = 'blake2b256:0af1ab5daaf00b5b2d9b6f80ae2453d8f8d080a0af6fd18fc6fc11df854e0596';
  const args = ['verify', '--json', '--head', head, folder];
  const [signed, killed, sum] = jsonLines((await expectExit(world, 4, args)).stdout);
  assert.deepEqual([signed.state, killed.state], ['intact', 'recovered']);
  assert.deepEqual([sum.entries, sum.tornLines, sum.pruned], [8, 1, 1]);
  assert.equal((await agreed(world, [killed.trace]))[0].records, 29);

  const shown = async (trace) => (await expectExit(world, 0, ['show', '--json', trace])).stdout;
  assert.equal(await shown(killed.trace), await shown(kept('killed.jsonl.zst')));
});
