// `select` from a real server's tools to a comparison, with a model's endpoint on loopback.
import assert from 'node:assert/strict';
import http from 'node:http';
import { test } from 'node:test';
import { stop } from './support/registry.mjs';
import { World, bellglass, eventually, jsonLines, official } from './support/world.mjs';

// It calls the tool that the prompt names, if that is on offer. Past `budget`, requests wait.
async function endpoint(t) {
  const model = { budget: Infinity, answered: 0, waiting: 0 };
  const server = http.createServer(async (request, response) => {
    const chunks = [];
    for await (const chunk of request) chunks.push(chunk);
    if (model.answered >= model.budget) return void model.waiting++;
    model.answered++;
    const { messages, tools } = JSON.parse(Buffer.concat(chunks));
    const named = tools.filter((tool) => messages.at(-1).content.includes(tool.function.name));
    const calls = named.map(({ function: { name } }) => ({ function: { name, arguments: '{}' } }));
    response.end(JSON.stringify({ choices: [{ message: { tool_calls: calls } }] }));
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  t.after(() => stop(server));
  model.word = `openai:mock@http://127.0.0.1:${server.address().port}/v1`;
  return model;
}

test('a killed run resumes, and a change to the tools is asked afresh and caught', async (t) => {
  const world = new World(t);
  const model = await endpoint(t);
  const cases = ['read_graph', 'search_nodes', 'open_nodes', null].map((tool, id) =>
    JSON.stringify({ id, prompt: `Use ${tool}`, expect: { tool } }),
  );
  world.write('cases.jsonl', cases.join('\n'));
  const select = [
    ...['select', '--cases', 'cases.jsonl', '--outputs', 'outputs.jsonl'],
    ...['--model', model.word, '--repeats', '3', '--jobs', '2', '--json'],
  ];

  model.budget = 5;
  const server = ['--save-tools', 'tools.json', '--', 'node', official('memory')];
  const first = world.spawn(bellglass, [...select, ...server]);
  await eventually(() => model.waiting >= 2 || first.exitCode !== null);
  first.kill('SIGKILL');
  assert.equal((await first.finished).signal, 'SIGKILL', first.output.stdout);
  assert.equal(model.waiting, 2);
  assert.equal(jsonLines(world.read('outputs.jsonl')).length, 5);
  assert.deepEqual(world.traces(), []);

  model.budget = Infinity;
  const resumed = await world.bellglass([...select, '--tools', 'tools.json', '--save', 'before']);
  assert.equal(resumed.status, 0, resumed.stderr);
  assert.match(resumed.stderr, /7 of 7 requests answered/);
  const { accuracy, answers, tools } = JSON.parse(resumed.stdout).models['openai:mock'];
  assert.deepEqual([accuracy, answers, model.answered], [1, 12, 12]);
  assert.equal(tools.read_graph.arguments.allRequired, 1);
  assert.equal(tools.search_nodes.arguments.allRequired, 0);

  world.write('tools.json', [{ name: 'search' }, ...JSON.parse(world.read('tools.json'))]);
  await world.bellglass([...select, '--tools', 'tools.json', '--save', 'after']);
  const compared = await world.bellglass(['compare', 'before', 'after']);
  assert.equal(compared.status, 1, compared.stderr);
  assert.match(compared.stdout, /worse +search_nodes: recall 1\.000 → 0\.000/);

  assert.equal((await world.bellglass(['report', 'after', '-o', 'after.html'])).status, 0);
  assert.match(world.read('after.html'), /title="search_nodes → search">1</);
});
