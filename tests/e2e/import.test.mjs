import assert from 'node:assert/strict';
import { test } from 'node:test';
import { expectExit } from './support/traces.mjs';
import { World } from './support/world.mjs';

const attempt = (task, reward) => ({
  task_id: task,
  reward,
  traj: [
    { role: 'user', content: 'I am ann@example.com.\u001b[2J' },
    { role: 'assistant', tool_calls: [{ id: 'c', function: { name: 'book', arguments: '{}' } }] },
    { role: 'tool', tool_call_id: 'c', content: reward ? 'booked' : 'Error: full' },
    { role: 'assistant', content: 'All set.' },
  ],
});

test('transcripts are imported once, verified, scored and redacted', async (t) => {
  const world = new World(t);
  const run = async (...words) => (await expectExit(world, 0, words)).stdout;
  const attempts = [attempt(1, 1), attempt(1, 1), attempt(2, 1), attempt(2, 0)];
  world.write('runs.jsonl', attempts.map((each) => JSON.stringify(each)).join('\n'));

  // Two imports at once take turns.
  const start = () => run('import', 'runs.jsonl', '-o', 'out', '--json');
  const results = await Promise.all([start(), start()]);
  assert.deepEqual(results.map((text) => JSON.parse(text).imported).sort(), [0, 4]);
  assert.match(await run('verify', 'out'), /4 traces: 4 intact/);

  const { verdict, passK, findings } = JSON.parse(await run('score', 'out', '--json'));
  assert.equal(verdict, 'CONCERNS');
  assert.deepEqual(passK.values.map(({ value }) => value), [0.75, 0.5]);
  assert.deepEqual(findings.map(({ rule }) => rule), ['ignored-failure']);

  assert.match(await run('show', findings[0].trace), /user +I am ann@example.com.\\x1b/);
  await run('redact', findings[0].trace, '-o', 'shared.jsonl.zst');
  const shown = await run('show', 'shared.jsonl.zst');
  assert.match(shown, /outcome +failed[^]*I am \[masked:/);
});
