// Playwright's server drives the system's Chromium under the shipped policy.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { serve } from '../e2e/support/registry.mjs';
import { connect } from '../e2e/support/sdk.mjs';
import { World } from '../e2e/support/world.mjs';
import { peer, succeed, withoutBrowser as skip } from './peers.mjs';

test('a page is read, clicked and pictured within the default limits', { skip }, async (t) => {
  const world = new World(t);
  const other = await serve(t);
  const page = `<h1>Glass</h1><img src="${other.url}pixel">
    <button onclick="this.textContent = 'Rung'">Ring</button>`;
  const site = await serve(t, new Map([['/', page]]));
  const host = `localhost:${site.port}`;
  const server = peer('npm/node_modules/.bin/playwright-mcp');
  const client = await connect(world, ['--policy', 'browser', '--allow-host', host, '--', server]);

  await succeed(client, 'browser_navigate', { url: `http://${host}/` });
  const [, target] = (await succeed(client, 'browser_snapshot')).match(/"Ring" \[ref=(\w+)\]/);
  await succeed(client, 'browser_click', { target });
  assert.match(await succeed(client, 'browser_snapshot'), /button "Rung"/);
  const { content } = await client.call('browser_take_screenshot');
  assert.ok(content.some((block) => block.type === 'image'), JSON.stringify(content));
  assert.deepEqual(other.requests, []);

  await client.listTools();
  const [, hidden] = (await client.finish()).match(/hid 3 tools: (.*)/);
  assert.equal(hidden, 'browser_file_upload, browser_drop, browser_run_code_unsafe');
  assert.equal(world.records().at(-1).limit, undefined);
});
