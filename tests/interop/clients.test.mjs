// The Python and Go SDKs as clients: through the proxy as without it, refused, and against `mock`.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import {
  everythingServer,
  modernServer,
  permissive,
  proxied,
  strictPolicy,
} from '../e2e/support/clients.mjs';
import { World, bellglass, stage } from '../e2e/support/world.mjs';
import { peer } from './peers.mjs';

const noGo = 'building it needs the Go that go-server/go.mod names';
const clients = [
  ['Python', [peer('venv/bin/python'), path.join(stage, 'interop/tour.py')], {}],
  ['Go', [peer('go-client')], { skip: !fs.existsSync(peer('go-client')) && noGo }],
];

const step = (method, params = {}) => ({ method, params });
const call = (name, values = {}) => step('tools/call', { name, arguments: values });
const complete = (prompt, name, value) =>
  step('completion/complete', {
    ref: { type: 'ref/prompt', name: prompt },
    argument: { name, value },
  });

// Each step comes with what its answer must hold.
const modernTour = [
  [step('tools/list'), /interview/],
  [call('echo', { message: 'é🙂' }), /Echo: é🙂/],
  [step('resources/list'), /demo:\/\/guide/],
  [step('resources/read', { uri: 'demo://page/7' }), /at demo:/],
  [step('prompts/get', { name: 'greet', arguments: { name: 'Ada' } }), /Greet Ada/],
  [complete('greet', 'name', 'A'), /Ada/],
  [call('interview'), /red ode file:\/\/\/srv/],
];
const everythingTour = [
  [call('get-structured-content', { location: 'Chicago' }), /humidity/],
  [step('resources/read', { uri: 'demo://resource/static/document/startup.md' }), /Startup/],
  [step('prompts/get', { name: 'args-prompt', arguments: { city: 'Oslo' } }), /Oslo/],
  [complete('completable-prompt', 'department', 'E'), /Engineering/],
  [call('trigger-sampling-request', { prompt: 'hi' }), /ode/],
  [call('trigger-elicitation-request'), /red/],
  [call('get-roots-list'), /file:\/\/\/srv/],
];
const refusals = [
  [call('grow'), /-32602.*tool-not-authorized/],
  [step('resources/read', { uri: 'demo://guide' }), /-32602.*resource-not-authorized/],
  [step('prompts/get', { name: 'greet' }), /-32602.*prompt-not-authorized/],
  [call('count'), /"text":"1"/],
  [call('count'), /call-budget-spent.*"isError":true/],
  [call('echo', { message: 'long' }), /arguments-not-authorized.*"isError":true/],
  [call('report'), /tool-changed.*"isError":true/],
  [call('hold'), /"timeout".*"isError":true/],
  [call('big'), /-31001.*message-too-large/],
  [call('crash'), /-31001.*server-exited/],
];

async function visit(world, [program, ...words], mode, tour, server) {
  const steps = JSON.stringify(tour.map(([each]) => each));
  const result = await world.program(program, [...words, mode, steps, ...server]);
  assert.equal(result.status, 0, result.stderr);
  const report = JSON.parse(result.stdout);
  tour.forEach(([, wanted], i) => assert.match(JSON.stringify(report.answers[i]), wanted));
  return report;
}

for (const [language, client, options] of clients) {
  const examples = [
    ['legacy', modernServer, modernTour, '2025-11-25'],
    ['auto', modernServer, modernTour, '2026-07-28'],
    ['auto', everythingServer, everythingTour, '2025-11-25'],
  ];
  for (const [mode, server, tour, version] of examples) {
    test(`${language}, ${mode}, ${version}: the proxy changes nothing`, options, async (t) => {
      const world = new World(t);
      const direct = await visit(world, client, mode, tour, server);
      assert.equal(direct.version, version);
      assert.deepEqual(await visit(world, client, mode, tour, proxied(permissive, server)), direct);
      await visit(world, client, mode, tour, [bellglass, 'mock', 'latest']);
    });
  }

  for (const mode of ['legacy', 'auto']) {
    test(`${language}, ${mode}: each refusal is understood`, options, async (t) => {
      const world = new World(t);
      const policy = ['--policy', world.write('policy.json', strictPolicy)];
      await visit(world, client, mode, refusals, proxied(policy, modernServer));
    });
  }
}
