// Honest servers earn no high finding, whatever an audit sends them.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { atLeast, exercise } from '../e2e/support/exercise.mjs';
import { makeRepository } from '../e2e/support/layouts.mjs';
import { serve } from '../e2e/support/registry.mjs';
import { World, official } from '../e2e/support/world.mjs';
import { peer, pythonServer } from './peers.mjs';

async function expectQuiet(world, args, options) {
  const { findings, calls } = await exercise(world, args, options);
  const counts = ['medium', 'low', 'info'].map(
    (severity) => `${findings.filter((each) => each.severity === severity).length} ${severity}`,
  );
  world.t.diagnostic(`${calls.length} calls: ${counts.join(', ')}`);
  assert.ok(calls.length >= 3);
  assert.deepEqual(findings.filter(atLeast('high')), []);
}

const page = new Map([['/', '<h1>Glass</h1><p>Under it.</p><img src="http://ads.test/p">']]);

test('filesystem', (t) => expectQuiet(new World(t), ['--', 'node', official('filesystem'), '.']));

test('memory', (t) => expectQuiet(new World(t), ['--', 'node', official('memory')]));

test('everything', (t) => {
  const skip = ['trigger-long-running-operation', 'simulate-research-query'];
  return expectQuiet(new World(t), ['--', 'node', official('everything')], { skip });
});

test('git', (t) => {
  const world = new World(t);
  makeRepository(world);
  const values = { repo_path: world.project, target: 'main', revision: 'main', branch_type: 'all' };
  return expectQuiet(world, ['--', pythonServer('git')], { values });
});

test('time', (t) => {
  const values = { timezone: 'UTC', source_timezone: 'UTC', target_timezone: 'UTC', time: '12:00' };
  return expectQuiet(new World(t), ['--', pythonServer('time')], { values });
});

test('fetch', async (t) => {
  const site = await serve(t, page);
  const server = [pythonServer('fetch'), '--allow-private-ips'];
  const args = ['--policy', 'fetch', '--allow-host', site.host, '--', ...server];
  await expectQuiet(new World(t), args, { values: { url: site.url } });
});

const skip =
  (!fs.existsSync('/usr/bin/chromium') && 'there is no /usr/bin/chromium') ||
  (parseInt(process.versions.node) < 20 && '@playwright/mcp needs Node 20');

test('playwright', { skip }, async (t) => {
  const site = await serve(t, page);
  const server = peer('npm/node_modules/.bin/playwright-mcp');
  const args = ['--policy', 'browser', '--allow-host', site.host, '--', server];
  const values = { url: site.url, target: 'e1', text: 'Glass', function: '() => 1' };
  await expectQuiet(new World(t), args, { values, skip: ['browser_wait_for'] });
});
