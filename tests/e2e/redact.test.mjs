import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { openRaw } from './support/raw.mjs';
import { changeByte, expectExit } from './support/traces.mjs';
import { World } from './support/world.mjs';

const json = async (world, status, args) =>
  JSON.parse((await expectExit(world, status, [...args, '--json'])).stdout);

test('a redacted copy', async (t) => {
  const world = new World(t);
  const secrets = ['ann@example.org', 'hunter2', 'Project Heron', 'ticket-4711'];
  const server = openRaw(world);
  await server.call('echo', { value: secrets[0], password: secrets[1], topic: secrets[2], n: 1 });
  await server.call('log', { value: `${secrets[3]}\n` });
  await server.call('read', { path: secrets[3] });
  await server.finish();
  const [trace] = world.traces();
  const bytes = fs.readFileSync(trace);
  await expectExit(world, 0, ['keygen', 'audit.key']);
  const rules = ['--pattern', 'ticket-\\d+', '--pointer', '/msg/params/arguments/topic'];
  const output = ['-o', 'copy', '--sign', 'audit.key'];
  const made = await json(world, 0, ['redact', 'latest', ...output, ...rules]);
  const copy = world.path('copy');

  await t.test('lacks what its source has, and keeps every record', () => {
    const [before, after] = [world.records(trace), world.records(copy)];
    const found = (records) => secrets.filter((secret) => JSON.stringify(records).includes(secret));
    assert.deepEqual([found(before), found(after)], [secrets, []]);
    const outline = (records) => records.map(({ seq, ns, type }) => [seq, ns, type]);
    assert.deepEqual(outline(after), outline(before));
    assert.deepEqual([after[0].user, after[0].host], ['[masked:user]', '[masked:host]']);
  });

  await t.test('verifies, names its source, and leaves it alone', async () => {
    const verified = await json(world, 0, ['verify', '--key', 'audit.pub', copy]);
    assert.equal(verified.digest, made.digest);
    const { digest } = await json(world, 0, ['verify', trace]);
    assert.equal(world.records(copy)[0].redacted.source, digest);
    assert.ok((await expectExit(world, 0, ['show', copy])).stdout.includes(`a copy of ${digest}`));
    assert.deepEqual(fs.readFileSync(trace), bytes);
    assert.equal(fs.statSync(copy).mode & 0o777, 0o600);
  });

  await t.test('is not checked where it was redacted', async () => {
    const check = (id, at, equals) => ({ id, tool: 'echo', at, equals });
    world.write('evaluation.json', {
      oracles: [check('a', '/response-text', secrets[0]), check('b', '/call-inputs/n', 1)],
    });
    const states = async (source) =>
      (await json(world, 0, ['score', source, '--evaluation', '.'])).checks.map((one) => one.state);
    assert.deepEqual(await states(trace), ['pass', 'pass']);
    assert.deepEqual(await states(copy), ['not-checked', 'pass']);
  });

  await t.test('can be redacted again, and then names both sources', async () => {
    await expectExit(world, 0, ['redact', copy, '-o', 'again', '--no-defaults']);
    const { source, earlier } = world.records(world.path('again'))[0].redacted;
    assert.deepEqual([source, earlier.source], [made.digest, made.source]);
  });

  await t.test('overwrites nothing, and follows no link', async () => {
    fs.symlinkSync('absent', world.path('link'));
    for (const output of [trace, copy, 'link']) {
      await expectExit(world, 64, ['redact', trace, '-o', output]);
    }
    assert.deepEqual(fs.readFileSync(trace), bytes);
    assert.ok(!fs.existsSync(world.path('absent')));
  });

  await t.test('is not made from an altered source, or with a bad rule', async () => {
    await expectExit(world, 64, ['redact', trace, '-o', 'no', '--pattern', '(']);
    await expectExit(world, 64, ['redact', trace, '-o', 'no', '--pointer', '/params/x']);
    changeByte(trace);
    await expectExit(world, 3, ['redact', trace, '-o', 'no']);
    assert.ok(!fs.existsSync(world.path('no')));
  });
});
