import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import {
  callWithProgress,
  everythingServer,
  kinds,
  modernServer,
  open,
  paintAsTask,
  permissive,
  proxied,
  researchAsTask,
} from './support/clients.mjs';
import { anyTool, openRaw } from './support/raw.mjs';
import { changeByte, expectExit, recordReads } from './support/traces.mjs';
import { World, bellglass, jsonLines } from './support/world.mjs';

const mock = [bellglass, 'mock', 'latest'];
const openMock = (world) => openRaw(world, [], { through: mock });

async function record(world, kind, server, converse) {
  const client = await open(world, kind, proxied(permissive, server));
  const seen = await converse(client);
  await client.close();
  return seen;
}

async function converse(client) {
  const { steps, result } = await callWithProgress(client, 'report');
  return {
    server: client.getServerVersion(),
    tools: (await client.listTools()).tools.map((tool) => tool.name),
    counts: [await client.text('count'), await client.text('count')],
    page: (await client.readResource({ uri: 'demo://page/7' })).contents,
    prompt: (await client.getPrompt({ name: 'greet', arguments: { name: 'Ada' } })).messages,
    report: [steps, result.content],
    interview: [await client.text('interview'), client.asked.sort()],
  };
}

describe('real clients', { concurrency: 2 }, () => {
  test('a task of 2025 is played as a task, or as its result', async (t) => {
    const world = new World(t);
    const recorded = await record(world, 'v1', everythingServer, researchAsTask);
    assert.deepEqual(await researchAsTask(await open(world, 'v1', mock)), recorded);
    const plain = await open(world, 'modern', mock);
    const { content } = await plain.call('simulate-research-query', { topic: 'glass' });
    assert.deepEqual(content, recorded.content);
  });

  test('a task of 2026 is played as its question and its result', async (t) => {
    const world = new World(t);
    await record(world, 'modern', modernServer, paintAsTask);
    const client = await open(world, 'v1', mock);
    assert.equal(await client.text('paint'), 'painted red');
    assert.deepEqual(client.asked, ['elicitation/create']);
  });

  for (const recorder of ['v1', 'modern']) {
    test(`every client is played what a ${recorder} client recorded`, async (t) => {
      const world = new World(t);
      const recorded = await record(world, recorder, modernServer, converse);
      assert.equal(recorded.interview[0], 'red ode file:///srv');
      for (const kind of kinds) {
        assert.deepEqual(await converse(await open(world, kind, mock)), recorded, kind);
      }

      const declining = { 'elicitation/create': { action: 'decline' } };
      for (const kind of ['v1', 'modern']) {
        const client = await open(world, kind, mock, declining);
        await assert.rejects(client.call('interview'), /answered otherwise: .*"red"/);
      }
    });
  }
});

test('the client is shown only what the recorded client was shown', async (t) => {
  const world = new World(t);
  const recorder = await open(world, 'v1', proxied(['--allow-tool=echo'], modernServer));
  await recorder.listTools();
  await assert.rejects(recorder.call('count'));
  await recorder.close();
  assert.match(JSON.stringify(world.records()), /"interview"/);

  for (const kind of ['v1', 'modern']) {
    const client = await open(world, kind, mock);
    assert.deepEqual((await client.listTools()).tools.map((tool) => tool.name), ['echo']);
    await assert.rejects(client.call('count'), { data: { reason: 'tool-not-authorized' } });
  }
});

test('ids, key order, escapes, number spelling and _meta do not matter', async (t) => {
  const world = new World(t);
  const recorder = openRaw(world, anyTool);
  await recorder.call('echo', { value: 'é', more: { a: 1, b: [0.5] } });
  await recorder.finish();

  const more = '"more":{"b":[5e-1],"a":1.0}';
  const params = `{"_meta":{"x":1},"arguments":{${more},"value":"\\u00e9"},"name":"echo"}`;
  const input = `{"params":${params},"id":-4,"method":"tools/call","jsonrpc":"2.0"}\n`;
  const { stdout } = await expectExit(world, 0, ['mock', 'latest'], { input });
  const result = { content: [{ type: 'text', text: 'é' }] };
  assert.deepEqual(jsonLines(stdout), [{ jsonrpc: '2.0', id: -4, result }]);
});

test('equal requests get their answers in order, and then the last again', async (t) => {
  const world = new World(t);
  const recorder = openRaw(world, anyTool);
  for (const value of ['one', 'two']) {
    await recorder.call('write', { path: 'a', value });
    await recorder.call('read', { path: 'a' });
  }
  await recorder.finish();

  const client = openMock(world);
  for (const wanted of ['one', 'two', 'two']) {
    assert.equal(await client.text('read', { path: 'a' }), wanted);
  }
});

test('an unrecorded request gets an error that names the nearest one', async (t) => {
  const world = new World(t);
  await recordReads(world);
  const client = openMock(world);
  const { error } = await client.call('read_text_file', { path: 'notes/c.txt' });
  assert.equal(error.code, -32602);
  assert.match(error.message, /notes\/c\.txt.*The nearest is tools\/call .*notes\/b\.txt/);
  assert.deepEqual(error.data.nearest.params.arguments, { path: 'notes/b.txt' });
  assert.equal((await client.call('write_fil')).error.data.nearest.params.name, 'write_file');
  assert.match((await client.finish()).stderr, /has no answer to tools\/call/);
});

test('a bad line gets an error, and the next request works', async (t) => {
  const world = new World(t);
  await recordReads(world);
  const client = openMock(world);
  const future = { _meta: { 'io.modelcontextprotocol/protocolVersion': '2099-01-01' } };
  client.stdin.write('{"id":1,"method":"ping",\n');
  client.stdin.write(`{"id":2,"method":"ping","params":"${'x'.repeat(65 << 20)}"}\n`);
  client.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: 3, method: 'a', params: future })}\n`);
  client.stdin.write('{"jsonrpc":"2.0","id":4,"method":"acme/launch"}\n');
  assert.equal(await client.text('read_text_file', { path: 'a.txt' }), 'alpha');
  const errors = client.replies().slice(0, 4).map(({ id, error }) => [id, error.code]);
  assert.deepEqual(errors, [[1, -32700], [2, -32600], [3, -32022], [4, -32601]]);
});

test('an altered trace is refused before anything is answered', async (t) => {
  const world = new World(t);
  const trace = await recordReads(world);
  const input = '{"jsonrpc":"2.0","id":1,"method":"ping"}\n';
  assert.match((await expectExit(world, 0, ['mock', trace], { input })).stdout, /"result"/);
  changeByte(trace, 1);
  assert.equal((await expectExit(world, 3, ['mock', trace], { input })).stdout, '');
});

test('a trace larger than the memory allowed is played', async (t) => {
  const world = new World(t);
  const big = (id) => {
    const params = { name: 'big', arguments: { bytes: 2 << 20, id } };
    return `${JSON.stringify({ jsonrpc: '2.0', id, method: 'tools/call', params })}\n`;
  };
  const input = Array.from({ length: 40 }, (_, id) => big(id)).join('');
  const recorder = openRaw(world, anyTool);
  recorder.stdout.removeAllListeners('data').resume();
  recorder.stdin.write(input);
  await recorder.finish();

  const limited = ['-c', 'ulimit -d 49152 && exec "$@"', 'sh', ...mock];
  const { stdout, stderr } = await world.program('sh', limited, { input: big(39) });
  if (stderr.includes('ReserveShadowMemory')) return t.skip('ASan cannot start under the limit');
  assert.equal(jsonLines(stdout)[0]?.result.content[0].text.length, 1 << 20, stderr);
});
