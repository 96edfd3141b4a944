// What `make interop` has installed.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { stage } from '../e2e/support/world.mjs';

export const peer = (name) => path.join(stage, 'peers', name);
export const pythonServer = (name) => peer(`venv/bin/mcp-server-${name}`);

// The reason to skip a test that needs a browser, or false.
export const withoutBrowser =
  (!fs.existsSync('/usr/bin/chromium') && 'there is no /usr/bin/chromium') ||
  (parseInt(process.versions.node) < 20 && 'Playwright needs Node 20');

// Calls a tool, expects success, and gives its text.
export async function succeed(client, name, values) {
  const result = await client.call(name, values);
  assert.ok(!result.isError, JSON.stringify(result));
  return result.content[0].text;
}

export async function expectNoToolHidden(client) {
  assert.ok((await client.listTools()).tools.length > 0);
  assert.doesNotMatch(await client.finish(), /hid \d+ tool/);
}
