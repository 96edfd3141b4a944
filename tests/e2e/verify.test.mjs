import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { connect } from './support/sdk.mjs';
import { changeByte, copyGrader, expectExit, recordGrade, recordReads } from './support/traces.mjs';
import { World, eventually, jsonLines } from './support/world.mjs';

async function verify(world, status, ...names) {
  return jsonLines((await expectExit(world, status, ['verify', '--json', ...names])).stdout);
}

test('a trace of the official filesystem server', async (t) => {
  const world = new World(t);
  const trace = await recordReads(world);
  const bytes = fs.readFileSync(trace);

  await t.test('is intact, and its digest is its last link', async () => {
    const { stdout } = await expectExit(world, 0, ['verify', 'latest']);
    assert.ok(stdout.startsWith(`intact: ${trace}\n  ${world.records().length} records verified`));
    assert.ok(stdout.includes(`Digest: blake2b256:${bytes.subarray(-32).toString('hex')}\n`));
  });

  await t.test('exits 3 after one changed byte, wherever it is', async () => {
    for (const place of [0, 0.01, 0.25, 0.5, 0.75, 1]) {
      const copy = world.write('changed.jsonl.zst', bytes);
      changeByte(copy, place);
      const [{ state, digest }] = await verify(world, 3, copy);
      assert.deepEqual([state, digest], ['invalid', null]);
    }
  });

  await t.test('exits 3 once it is edited and compressed again', async () => {
    const script = 'zstd -dc "$0" | sed s/alpha/omega/g | tee edited | zstd >piped && zstd edited';
    assert.equal((await world.program('sh', ['-c', script, trace])).status, 0);
    await verify(world, 3, './piped');
    await verify(world, 3, './edited.zst');
  });

  await t.test('exits 4 once it is cut', async () => {
    const [{ state }] = await verify(world, 4, world.write('cut.jsonl.zst', bytes.subarray(0, -1)));
    assert.equal(state, 'cut');
  });
});

test('a folder gets a result for each trace, and the status of the worst', async (t) => {
  const world = new World(t);
  copyGrader(world);
  const traces = [await recordGrade(world), await recordGrade(world), await recordGrade(world)];
  const states = async (status) =>
    (await verify(world, status, world.traceFolder)).flatMap((result) => result.state ?? []);

  assert.deepEqual(await states(0), ['intact', 'intact', 'intact']);
  fs.truncateSync(traces[2], fs.statSync(traces[2]).size - 1);
  assert.deepEqual(await states(3), ['intact', 'intact', 'invalid']);

  // Without the ledger, nothing says that the cut trace was ever longer.
  for (const name of ['jsonl', 'open']) {
    fs.rmSync(`${world.traceFolder}/bellglass-ledger.${name}`, { recursive: true });
  }
  assert.deepEqual(await states(4), ['intact', 'intact', 'cut']);
  changeByte(traces[0]);
  assert.deepEqual(await states(3), ['invalid', 'intact', 'cut']);
});

test('a killed bellglass leaves an unclosed trace that holds every answered call', async (t) => {
  const world = new World(t);
  copyGrader(world);
  const client = await connect(world, ['--policy', 'policy.json', '--max-elapsed-ms', '30000']);
  await client.call('grade_answer', { answer: 'last words' });
  process.kill(client.transport.pid, 'SIGKILL');
  await eventually(() => !client.transport);

  await verify(world, 4, 'latest');
  const { stdout } = await expectExit(world, 0, ['show', 'latest']);
  assert.match(stdout, /ok +grade_answer {"answer":"last words"}/);
});

test('nothing to verify is no success', async (t) => {
  const world = new World(t);
  for (const name of ['latest', '.', 'absent.jsonl.zst', world.write('empty.jsonl.zst', '')]) {
    await verify(world, 3, name);
  }
});
