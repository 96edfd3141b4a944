// A judged evaluation from its first run to an archived one, against a provider on loopback.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { test } from 'node:test';
import { Project, mutant } from './support/evaluations.mjs';

const key = 'dummy-key-0123456789';

// It gives 1 to an answer that has the word "blue", and 0 to any other.
async function provider(t) {
  const asked = [];
  const server = http.createServer(async (request, response) => {
    let body = '';
    for await (const chunk of request) body += chunk;
    const { answer } = JSON.parse(JSON.parse(body).messages.at(-1).content);
    asked.push({ answer, authorization: request.headers.authorization });
    const content = JSON.stringify({ reason: `Heard ${key}`, score: +/blue/.test(answer) });
    response.end(JSON.stringify({ choices: [{ message: { content }, finish_reason: 'stop' }] }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close());
  return { asked, url: `http://127.0.0.1:${server.address().port}/v1` };
}

test('a judged evaluation needs --trust and a stamp, and its run keeps the stamp', async (t) => {
  const { asked, url } = await provider(t);
  const examples = [['blue', 1], ['deep blue', 1], ['red', 0], ['green', 0], ['no', 0.1]];
  const world = new Project(t, { sky: 'echo The sky is blue' }, {
    trials: 2,
    judge: { api: 'openai', model: 'm', url, keyVariable: 'JUDGE_KEY' },
    oracles: [{ id: 'true', at: '/interactions/sky/response-text', rubric: '1 if true, else 0' }],
    calibration: { examples: examples.map(([answer, label]) => ({ answer, label })) },
    mutants: [mutant('lies', 'tools/sky', 'blue', 'plaid')],
  });
  world.env.JUDGE_KEY = key;

  const wary = await world.evaluate();
  assert.deepEqual([wary.verdict, wary.notChecked, wary.states.lies], ['CONCERNS', 2, 'error']);
  assert.deepEqual(wary.gaps.filter((gap) => gap.rule === 'whole-body'), []);
  await world.expect(11, ['preflight']);
  assert.match((await world.expect(3, ['accept', 'latest'])).stderr, /score --trust/);
  const victim = world.write('../victim', 'kept');
  fs.symlinkSync(victim, world.path('calibration.json'));
  await world.expect(64, ['calibrate', '--trust']);
  assert.equal(world.read(victim), 'kept');
  fs.rmSync(world.path('calibration.json'));
  assert.deepEqual(asked, []);

  await world.expect(0, ['preflight', '--trust']);
  const answers = asked.map(({ answer }) => answer).sort();
  assert.deepEqual(answers, ['The sky is blue', 'The sky is plaid']);
  assert.equal(asked[0].authorization, `Bearer ${key}`);

  await world.expect(0, ['calibrate', '--trust']);
  const stamp = world.read('calibration.json');
  await world.expect(0, ['calibrate', '--trust', '--fresh']);
  assert.equal(world.read('calibration.json'), stamp);
  const later = JSON.parse((await world.expect(0, ['score', '--json', wary.run])).stdout);
  assert.deepEqual([later.judgeStatus.state, later.passed], ['calibrated', 2]);

  const judged = await world.evaluate(['--trust']);
  assert.equal(judged.states.lies, 'caught');
  assert.equal(judged.manifest.project, wary.manifest.project);
  assert.equal(JSON.parse(world.read('history.jsonl').trim().split('\n').at(-1)).score, 1);

  const archived = world.path('../archive/run');
  fs.cpSync(judged.run, archived, { recursive: true });
  const { stdout } = await world.expect(0, ['score', '--json', '--recheck', archived]);
  assert.equal(JSON.parse(stdout).rulesetHash, judged.rulesetHash);
  const report = await world.expect(0, ['report', archived, '--format', 'markdown']);
  assert.match(report.stdout, /judge status calibrated/);
  assert.equal(asked.length, 12);
  assert.equal((await world.program('grep', ['-r', key, world.home])).status, 1);
});
