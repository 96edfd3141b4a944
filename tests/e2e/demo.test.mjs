import assert from 'node:assert/strict';
import { test } from 'node:test';
import { connect } from './support/sdk.mjs';
import { copyGrader } from './support/traces.mjs';
import { World, bellglass } from './support/world.mjs';

test('the demo shows an allowed call, a denied one and a timeout, and scores them', async (t) => {
  const world = new World(t);
  copyGrader(world);
  const args = [bellglass, world.project, world.path('../traces')];
  const { status, stdout, stderr } = await world.program(world.path('demo.sh'), args);
  assert.equal(status, 0, stdout + stderr);
  assert.match(stdout, /ok +grade_answer [^]* read +\S+rules\/policy\.txt\n/);
  assert.match(stdout, /\n3 calls: 1 ok, 1 denied, 1 timeout\.\n/);
  assert.match(stdout, /\nintact: /);
  assert.match(stdout, /\n(PASS|CONCERNS): 1 passed, 0 failed, 0 not checked/);
});

test('the grader serves the official client, by the rules of the moment', async (t) => {
  const world = new World(t);
  copyGrader(world);
  const flags = ['--allow-tool', 'describe_policy', '--max-elapsed-ms', '30000', '--read', 'rules'];
  const client = await connect(world, ['--policy', 'policy.json', ...flags]);
  const { tools } = await client.listTools();
  assert.deepEqual(tools.map((tool) => tool.name), ['grade_answer', 'describe_policy']);

  const verdicts = async () => {
    const grade = (answer) => client.call('grade_answer', { answer });
    const replies = await Promise.all(['forty-two', '42.3', '43'].map(grade));
    return replies.map((reply) => reply.structuredContent.verdict);
  };
  assert.deepEqual(await verdicts(), ['accepted', 'rejected', 'rejected']);
  const rules = 'rules/policy.txt';
  world.write(rules, world.read(rules).replace('mode: strict', 'mode: lenient'));
  assert.deepEqual(await verdicts(), ['rejected', 'accepted', 'rejected']);
  assert.equal((await client.call('describe_policy')).structuredContent.mode, 'lenient');
  assert.equal((await client.call('grade_answer', { answer: 42 })).isError, true);
});
