import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { connect } from './support/sdk.mjs';
import { copyGrader } from './support/traces.mjs';
import { World, bellglass, stage } from './support/world.mjs';

test('the demo drives the proxy, evaluates the grader and audits the notebook', async (t) => {
  const world = new World(t);
  fs.cpSync(path.join(stage, 'examples'), world.project, { recursive: true });
  const { status, stdout, stderr } = await world.program('./demo.sh', [bellglass, '.']);
  assert.equal(status, 0, stdout + stderr);
  assert.match(stdout, /ok +grade_answer [^]* read +\S+rules\/policy\.txt\n/);
  assert.match(stdout, /\n3 calls: 1 ok, 1 denied, 1 timeout\.\n/);
  assert.match(stdout, /\nintact: /);
  assert.match(stdout, /passed-clean-control[^]*caught +M-001[^]*\nCONCERNS: 3 passed/);
  assert.match(stdout, /critical +decoy-leak/);
  assert.match(world.read('notebook/audit.html'), /decoy-leak/);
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
