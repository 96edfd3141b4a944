// A trace folder over time: its ledger, recovery, searching and pruning.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { openRaw } from './support/raw.mjs';
import { copyGrader, expectExit, recordGrade, recordReads } from './support/traces.mjs';
import { World, bellglass, isRoot, jsonLines } from './support/world.mjs';

const LEDGER = 'bellglass-ledger.jsonl';
const ledgerOf = (world) => path.join(world.traceFolder, LEDGER);
const entries = (world) => jsonLines(fs.readFileSync(ledgerOf(world), 'utf8'));

async function lines(world, status, ...args) {
  return jsonLines((await expectExit(world, status, [...args, '--json'])).stdout);
}

// The chain as docs/trace-format.md gives it, without bellglass.
const headByTheBook = `
import hashlib, sys
head = bytes(32)
for line in open(sys.argv[1], "rb"):
    head = hashlib.blake2b(head + line[:-87], digest_size=32).digest()
    assert line[-87:] == b',"hash":"blake2b256:%s"}\\n' % head.hex().encode()
print("blake2b256:" + head.hex(), end="")`;

test('100 servers at once leave one sound ledger', async (t) => {
  const world = new World(t);
  const script = 'for i in $(seq 100); do "$0" exec --quiet --tracer none -- true & done; wait';
  assert.equal((await world.program('sh', ['-c', script, bellglass])).stderr, '');

  const folder = (await lines(world, 0, 'verify', world.traceFolder)).at(-1);
  assert.deepEqual([folder.traces.intact, folder.entries], [100, 201]);
  const { stdout } = await world.program('python3', ['-c', headByTheBook, ledgerOf(world)]);
  assert.equal(stdout, folder.head);

  const victim = world.traces()[37];
  fs.rmSync(victim);
  const found = await lines(world, 3, 'verify', world.traceFolder);
  assert.deepEqual(
    found.filter(({ state }) => state === 'missing').map(({ trace }) => trace),
    [victim],
  );
});

test('who called which tool on this file is one command', async (t) => {
  const world = new World(t);
  const trace = await recordReads(world);
  copyGrader(world);
  await recordGrade(world);

  const [call, ...rest] = await lines(world, 0, 'calls', '--since', '1h', '--path', './notes');
  assert.deepEqual(rest, []);
  assert.deepEqual(
    [call.trace, call.user, call.tool, call.matchedIn],
    [trace, world.records(trace)[0].user, 'read_text_file', ['arguments', 'effects']],
  );
  assert.equal(call.server, '@modelcontextprotocol/server-filesystem');
  assert.equal(call.selfReported.client.name, 'bellglass-tests');
  assert.equal(call.selfReported.server.name, 'secure-filesystem-server');

  const tools = async (...flags) => (await lines(world, 0, 'calls', ...flags)).map((c) => c.tool);
  assert.deepEqual(await tools('--path', 'c.txt', '--outcome', 'denied'), ['write_file']);
  assert.deepEqual(await tools('--server', 'grader'), ['grade_answer']);
});

test('after a kill and the next start, the .zst file alone has every call', async (t) => {
  const world = new World(t);
  copyGrader(world);
  await expectExit(world, 0, ['keygen']);
  const key = `${world.home}/.config/bellglass/signing`;
  const run = openRaw(world, ['--policy=policy.json', `--sign=${key}.key`, '--']);
  await run.call('grade_answer', { answer: 'last words' });
  const [trace] = world.traces();
  await expectExit(world, 0, ['prune', '--max-size', '0']);
  run.kill('SIGKILL');
  await run.finished;

  const { stderr } = await expectExit(world, 0, ['exec', '--', 'true']);
  assert.match(stderr, /recovered .* from its journal/);
  assert.ok(!fs.existsSync(`${trace}.journal`));
  const records = world.records(trace);
  assert.ok(records.some(({ msg }) => msg?.params?.arguments?.answer === 'last words'));
  assert.equal(records.at(-1).type, 'recovered');
  assert.equal((await lines(world, 4, 'verify', world.traceFolder))[0].state, 'recovered');
  await expectExit(world, 3, ['verify', '--key', `${key}.pub`, trace]);

  await expectExit(world, 0, ['exec', `--sign=${key}.key`, '--', 'true']);
  fs.rmSync(`${world.traces().at(-1)}.minisig`);
  assert.match((await expectExit(world, 3, ['verify', world.traceFolder])).stdout, /was signed/);
  await expectExit(world, 0, ['prune', '--older-than', 'now']);
  assert.deepEqual(world.traces(), []);
  assert.equal(entries(world).filter(({ type }) => type === 'prune').length, 3);
  await expectExit(world, 0, ['verify', world.traceFolder]);
});

test('a server can neither read nor change a ledger in its write grant', async (t) => {
  const world = new World(t);
  world.traceFolder = world.path('audit');
  world.write('audit/plain.jsonl', 'plain\n');
  await expectExit(world, 0, ['exec', '--trace-dir=audit', '--', 'true']);
  const meddle = `cd audit || exit
    for name in plain.jsonl ${LEDGER}; do cat $name; echo x >>$name; mv $name moved; done
    mv moved plain.jsonl; rm -rf bellglass-ledger.*; touch bellglass-ledger.open/x.open`;

  for (const place of [['--trace=audit/t.jsonl.zst'], ['--trace-dir=audit'], []]) {
    const args = ['exec', '--write=.', ...place, '--', 'sh', '-c', meddle];
    const { stdout } = await world.bellglass(args);
    assert.doesNotMatch(stdout, /hash/);
    assert.deepEqual(fs.readdirSync(world.path('audit/bellglass-ledger.open')), []);
    await expectExit(world, 0, ['verify', 'audit']);
  }
  assert.equal(world.read('audit/plain.jsonl'), 'plain\nx\nx\n');
});

test('a ledger that cannot be written starts nothing', async (t) => {
  const world = new World(t);
  fs.mkdirSync(ledgerOf(world), { recursive: true });
  const { stderr } = await expectExit(world, 125, ['exec', '--write=.', '--', 'touch', 'ran']);
  assert.match(stderr, /cannot write the ledger/);
  assert.deepEqual([fs.readdirSync(world.project), world.traces()], [[], []]);
});

test('root locks no folder owner out', { skip: !isRoot && 'needs root' }, async (t) => {
  const world = new World(t);
  fs.mkdirSync(world.traceFolder, { recursive: true });
  fs.chownSync(world.traceFolder, 61234, 61234);
  await expectExit(world, 0, ['exec', '--', 'true']);
  const { uid, mode } = fs.statSync(ledgerOf(world));
  assert.deepEqual([uid, mode & 0o777, entries(world).at(-1).type], [61234, 0o600, 'close']);
  assert.deepEqual(fs.readdirSync(`${world.traceFolder}/bellglass-ledger.open`), []);
});
