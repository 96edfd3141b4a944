// Claude Code does the example's task through `lift`, against a scripted model on loopback.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { World, stage } from '../e2e/support/world.mjs';
import { peer } from './peers.mjs';

const LOOK_UP = 'mcp__releases__latest_version';
const KEY = 'dummy-key-for-the-scripted-model';

// It asks the server if it is offered one, and then has the harness's shell write the answer.
function decide({ tools = [], messages }) {
  const has = (tool) => tools.some(({ name }) => name === tool);
  const blocks = messages.flatMap(({ content }) => content);
  const used = (tool) => blocks.some(({ name }) => name === tool);
  if (!has('Bash') || used('Bash')) return { type: 'text', text: 'Done.' };
  if (has(LOOK_UP) && !used(LOOK_UP)) {
    return { type: 'tool_use', id: 'toolu_1', name: LOOK_UP, input: { package: 'widget' } };
  }
  const told = blocks.find(({ tool_use_id: id }) => id === 'toolu_1');
  const version = JSON.stringify(told ?? '').match(/\d+\.\d+\.\d+/)?.[0] ?? '2.3.2';
  const command = `sed -i s/2.3.1/${version}/ package.json`;
  return { type: 'tool_use', id: 'toolu_2', name: 'Bash', input: { command } };
}

function eventsOf(block, model) {
  const isCall = block.type === 'tool_use';
  const usage = { input_tokens: 1, output_tokens: 1 };
  const delta = isCall
    ? { type: 'input_json_delta', partial_json: JSON.stringify(block.input) }
    : { type: 'text_delta', text: block.text };
  const empty = isCall ? { ...block, input: {} } : { ...block, text: '' };
  const message = { id: `msg_${block.id}`, type: 'message', role: 'assistant', model, usage };
  return [
    { type: 'message_start', message: { ...message, content: [] } },
    { type: 'content_block_start', index: 0, content_block: empty },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: isCall ? 'tool_use' : 'end_turn' }, usage },
    { type: 'message_stop' },
  ];
}

async function startModel(t, keys) {
  const server = http.createServer(async (request, response) => {
    const body = await text(request);
    if (new URL(request.url, 'http://model.test').pathname !== '/v1/messages') {
      return response.writeHead(404).end();
    }
    keys.add(request.headers['x-api-key']);
    const asked = JSON.parse(body);
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const event of eventsOf(decide(asked), asked.model)) {
      response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  t.after(() => server.close());
  return `127.0.0.1:${server.address().port}`;
}

test('Claude Code gets the version right only with the server', async (t) => {
  const world = new World(t);
  const keys = new Set();
  const model = await startModel(t, keys);
  fs.cpSync(path.join(stage, 'examples/releases'), world.project, { recursive: true });
  const policy = { hosts: [model], environmentKeys: [`ANTHROPIC_BASE_URL=http://${model}`] };
  const harness = { preset: 'claude-code', model: 'scripted', policy };
  world.write('evaluation.json', { ...JSON.parse(world.read('evaluation.json')), harness });

  const PATH = `${peer('npm/node_modules/.bin')}:${world.env.PATH}`;
  const flags = ['--trust', '--runs=1', '--jobs=2', '--json', '--verbose'];
  const { status, stdout, stderr } = await world.bellglass(['lift', ...flags], {
    env: { PATH, ANTHROPIC_API_KEY: KEY },
  });
  assert.equal(status, 0, stdout + stderr);
  const { run, tasks } = JSON.parse(stdout);
  const outcomes = tasks[0].attempts.map(({ arm, exit, checks }) => [arm, exit, ...checks]);
  const expected = [
    ['baseline', 0, 'fail', 'pass', null],
    ['variant', 0, 'pass', 'pass', 'pass'],
  ];
  assert.deepEqual(outcomes, expected, stderr);
  assert.deepEqual([...keys], [KEY]);
  const guessed = path.join(run, 'changes', tasks[0].attempts[0].name, 'package.json');
  assert.match(world.read(guessed), /2\.3\.2/);
});
