// Real clients get the same from a server through the proxy as without it, and understand refusals.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { z } from 'zod';
import {
  everythingServer,
  inspect,
  kinds,
  modernServer,
  needsInspector,
  open,
  permissive,
  proxied,
  strictPolicy,
  tourEverything,
  tourModern,
} from './support/clients.mjs';
import { expectExit } from './support/traces.mjs';
import { World } from './support/world.mjs';

const together = { concurrency: 2 };

async function tourBothWays(t, kind, server, tour) {
  const world = new World(t);
  const visit = async (command) => {
    const client = await open(world, kind, command);
    const seen = await tour(client);
    await client.close();
    return seen;
  };
  const [direct, through] = await Promise.all([server, proxied(permissive, server)].map(visit));
  assert.deepEqual(through, direct);
  const changed = world.records().filter((r) => r.type === 'message' && r.action !== 'forwarded');
  assert.deepEqual(changed.filter((record) => record.reason !== 'late-reply'), []);
  await expectExit(world, 0, ['verify', 'latest']);
  return through;
}

describe('the same results as without the proxy', together, () => {
  // A client that insists on 2026 cannot use this server at all.
  for (const kind of ['v1', 'legacy', 'auto']) {
    test(`${kind} client, server-everything`, async (t) => {
      const seen = await tourBothWays(t, kind, everythingServer, tourEverything);
      assert.deepEqual([seen.progress.steps, seen.cancelled], [[1, 2], true]);
      assert.match(seen.sampling, /ode/);
      assert.match(JSON.stringify(seen.elicitation), /red/);
      assert.match(seen.roots, /file:\/\/\/srv/);
      if (kind === 'v1') assert.match(seen.task.content[0].text, /Research Report: glass/);
    });
  }

  for (const kind of kinds) {
    test(`${kind} client, a server of 2026`, async (t) => {
      const seen = await tourBothWays(t, kind, modernServer, tourModern);
      assert.equal(seen.isModern, kind === 'modern' || kind === 'auto');
      assert.deepEqual([seen.progress.steps, seen.cancelled], [[1], [true, '1']]);
      assert.equal(seen.interview[0], 'red ode file:///srv');
      if (seen.isModern) assert.equal(seen.task.result.content[0].text, 'painted red');
    });
  }
});

// What the application sees: a thrown error's code and reason, or those of a tool's result.
const refusal = (request) =>
  request.then(
    (result) => [result.isError && 'isError', result._meta?.['bellglass/reason']],
    (error) => [error.code, error.data?.reason ?? error.message],
  );

describe('each refusal is understood, and the connection goes on', together, () => {
  for (const kind of kinds) {
    test(`${kind} client`, async (t) => {
      const world = new World(t);
      const policy = world.write('policy.json', strictPolicy);
      const client = await open(world, kind, proxied(['--policy', policy], modernServer));
      const expect = async (request, ...wanted) => assert.deepEqual(await refusal(request), wanted);

      assert.deepEqual((await client.listPrompts()).prompts, []);
      await expect(client.call('grow'), -32602, 'tool-not-authorized');
      await expect(client.readResource({ uri: 'demo://guide' }), -32602, 'resource-not-authorized');
      await expect(client.getPrompt({ name: 'greet' }), -32602, 'prompt-not-authorized');
      const extension = client.request({ method: 'acme/launch' }, z.looseObject({}));
      await expect(extension, -32601, 'method-not-authorized');
      assert.equal(await client.text('count'), '1');
      await expect(client.call('count'), 'isError', 'call-budget-spent');
      await expect(client.call('echo', { message: 'long' }), 'isError', 'arguments-not-authorized');
      await expect(client.call('report'), 'isError', 'tool-changed');
      await expect(client.call('hold'), 'isError', 'timeout');
      await expect(client.call('big'), -31001, 'message-too-large');

      // The server is not told of the client's features, so it refuses by itself.
      assert.ok((await refusal(client.call('interview')))[0]);
      assert.deepEqual(client.asked, []);
      assert.equal(await client.text('echo', { message: 'ok' }), 'Echo: ok');
      await expect(client.call('crash'), -31001, 'server-exited');
    });
  }
});

describe("the Inspector's command line", { ...together, ...needsInspector }, () => {
  const echo = ['tools/call', '--tool-name', 'echo', '--tool-arg', 'message=hi'];
  const examples = [
    ['legacy', everythingServer, echo, /Echo: hi/],
    ['auto', everythingServer, ['prompts/get', '--prompt-name', 'simple-prompt'], /simple prompt/],
    ['modern', modernServer, echo, /Echo: hi/],
  ];
  for (const [era, server, request, answer] of examples) {
    test(`gets the same as without the proxy: ${era}, ${request[0]}`, async (t) => {
      const world = new World(t);
      const direct = await inspect(world, era, server, ...request);
      assert.match(JSON.stringify(direct.said), answer);
      assert.deepEqual(await inspect(world, era, proxied(permissive, server), ...request), direct);
    });
  }

  for (const era of ['legacy', 'modern']) {
    test(`shows a refusal: ${era}`, async (t) => {
      const read = ['resources/read', '--uri', 'demo://guide'];
      const { status, said } = await inspect(new World(t), era, proxied([], modernServer), ...read);
      assert.notEqual(status, 0);
      assert.match(said, /the policy does not allow this resource/);
    });
  }
});
