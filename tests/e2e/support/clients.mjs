// The official TypeScript clients behind one face, and tours of two servers' features.
import path from 'node:path';
import * as v2 from '@modelcontextprotocol/client';
import { TasksClientExtension } from '@modelcontextprotocol/client/ext/tasks';
import { StdioClientTransport as TransportV2 } from '@modelcontextprotocol/client/stdio';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as TransportV1 } from '@modelcontextprotocol/sdk/client/stdio.js';
import * as v1 from '@modelcontextprotocol/sdk/types.js';
import { bellglass, eventually, fixture, official, stage } from './world.mjs';

// Version 2 of the SDK uses this, which Node 18 lacks.
Array.prototype.toReversed ??= function () {
  return [...this].reverse();
};

export const modernServer = ['node', fixture('modern.mjs')];
export const everythingServer = ['node', official('everything'), 'stdio'];

export const allFeatures = ['sampling', 'elicitation', 'roots'].map((f) => `--allow-feature=${f}`);
export const permissive = [
  ...['tool', 'resource', 'prompt'].map((kind) => `--allow-${kind}=*`),
  ...allFeatures,
];
export const proxied = (flags, server) => [bellglass, 'run', '--quiet', ...flags, '--', ...server];

// It has a way to refuse each of several tools of `modernServer`.
export const strictPolicy = {
  tools: [
    ...['big', 'crash', 'interview', 'cancellations'],
    { name: 'count', maxCalls: 1 },
    { name: 'hold', maxElapsedMs: 50 },
    { name: 'echo', arguments: { properties: { message: { maxLength: 2 } } } },
    { name: 'report', pin: `blake2b256:${'0'.repeat(64)}` },
  ],
  limits: { messageMiB: 1 },
};

// Version 1 of the SDK, and version 2 in each of its ways to choose an era.
const modes = { legacy: 'legacy', modern: { pin: '2026-07-28' }, auto: 'auto' };
export const kinds = ['v1', ...Object.keys(modes)];

const identity = { name: 'bellglass-tests', version: '1' };
const capabilities = { sampling: {}, elicitation: { form: {} }, roots: {} };
const ode = { type: 'text', text: 'ode' };
const answers = {
  'sampling/createMessage': { model: 'm', role: 'assistant', content: ode },
  'elicitation/create': { action: 'accept', content: { name: 'red' } },
  'roots/list': { roots: [{ uri: 'file:///srv' }] },
};
const schemasV1 = {
  'sampling/createMessage': v1.CreateMessageRequestSchema,
  'elicitation/create': v1.ElicitRequestSchema,
  'roots/list': v1.ListRootsRequestSchema,
};

function makeClient(kind) {
  if (kind === 'v1') {
    const client = new ClientV1(identity, { capabilities });
    client.call = (name, values = {}, options, more) =>
      client.callTool({ name, arguments: values, ...more }, undefined, options);
    return client;
  }
  const tasks = new TasksClientExtension();
  const versionNegotiation = { mode: modes[kind] };
  const client = new v2.Client(identity, { capabilities, versionNegotiation, extensions: [tasks] });
  client.tasks = tasks;
  client.call = (name, values = {}, options, more) =>
    client.callTool({ name, arguments: values, ...more }, options);
  return client;
}

// The client notes the server's requests in `asked` and its notifications in `heard`.
export async function open(world, kind, [command, ...args], ownAnswers = {}) {
  const client = Object.assign(makeClient(kind), { kind, asked: [], heard: [], stderr: '' });
  for (const [method, answer] of Object.entries({ ...answers, ...ownAnswers })) {
    const respond = () => (client.asked.push(method), answer);
    client.setRequestHandler(kind === 'v1' ? schemasV1[method] : method, respond);
  }
  client.fallbackNotificationHandler = async (notification) => client.heard.push(notification);
  client.hear = (method, matches = () => true) =>
    eventually(() => client.heard.find((n) => n.method === method && matches(n.params)), method);
  client.text = async (...call) => (await client.call(...call)).content[0].text;

  const Transport = kind === 'v1' ? TransportV1 : TransportV2;
  const options = { command, args, cwd: world.project, env: world.env, stderr: 'pipe' };
  const transport = new Transport(options);
  transport.stderr.on('data', (bytes) => (client.stderr += bytes));
  world.t.after(() => client.close());
  await client.connect(transport).catch((error) => {
    throw new Error(`${error.message}\n${client.stderr}`);
  });
  client.isModern = client.getProtocolEra?.() === 'modern';
  return client;
}

// The SDKs lose a progress notification that is read together with the reply, so this listens
// beneath them.
export async function callWithProgress(client, name, values, more) {
  const { transport } = client;
  const deliver = transport.onmessage;
  const steps = [];
  let token;
  const send = transport.send;
  transport.send = (message, ...rest) => {
    token ??= message.params?._meta?.progressToken;
    return send.call(transport, message, ...rest);
  };
  transport.onmessage = (message, ...rest) => {
    const { progressToken, progress } = message.params ?? {};
    const isProgress = message.method === 'notifications/progress';
    if (isProgress && progressToken === token) steps.push(progress);
    deliver(message, ...rest);
  };
  const result = await client.call(name, values, { onprogress() {} }, more);
  Object.assign(transport, { send, onmessage: deliver });
  return { steps, result };
}

// Cancels a call once the server has begun it, and gives whether the client saw it fail.
function cancelWhenBegun(client, name, values) {
  const controller = new AbortController();
  const options = { signal: controller.signal, onprogress: () => controller.abort() };
  return client.call(name, values, options).then(
    () => false,
    () => true,
  );
}

const lists = async (client) => ({
  server: [client.getServerVersion(), client.getServerCapabilities(), client.getInstructions()],
  tools: await client.listTools(),
  prompts: await client.listPrompts(),
  resources: await client.listResources(),
  templates: await client.listResourceTemplates(),
});

export async function paintAsTask(client) {
  const { task } = await client.tasks.callTool({ name: 'paint', arguments: {} });
  const onUpdate = async ({ status }) => {
    if (status !== 'input_required') return;
    await client.tasks.update(task.taskId, { colour: answers['elicitation/create'] });
  };
  const { status, result } = await client.tasks.waitFor(task.taskId, { onUpdate });
  return { status, result };
}

export async function researchAsTask(client) {
  const call = { name: 'simulate-research-query', arguments: { topic: 'glass' } };
  const seen = [];
  const options = { task: { ttl: 60000 } };
  const stream = client.experimental.tasks.callToolStream(call, undefined, options);
  for await (const step of stream) seen.push(step);
  return { first: seen[0].type, content: seen.at(-1).result?.content ?? seen.at(-1) };
}

export async function tourModern(client) {
  const subscription = client.isModern && (await client.listen({ toolsListChanged: true }));
  if (!client.isModern) await client.setLoggingLevel('info');
  const logged = client.isModern ? { _meta: { 'io.modelcontextprotocol/logLevel': 'info' } } : {};
  const ref = { type: 'ref/prompt', name: 'greet' };
  return {
    isModern: client.isModern,
    ...(await lists(client)),
    echo: await client.call('echo', { message: 'é\n🙂' }),
    page: await client.readResource({ uri: 'demo://page/7' }),
    prompt: await client.getPrompt({ name: 'greet', arguments: { name: 'Ada' } }),
    completion: await client.complete({ ref, argument: { name: 'name', value: 'A' } }),
    progress: await callWithProgress(client, 'report', {}, logged),
    log: (await client.hear('notifications/message')).params,
    cancelled: [await cancelWhenBegun(client, 'hold'), await client.text('cancellations')],
    interview: [await client.text('interview'), [...client.asked].sort()],
    task: client.isModern && (await paintAsTask(client)),
    grown: [await client.text('grow'), !!(await client.hear('notifications/tools/list_changed'))],
    subscription: subscription && subscription.honoredFilter,
  };
}

async function hearUpdate(client, uri) {
  await client.subscribeResource({ uri });
  await client.call('toggle-subscriber-updates');
  const { params } = await client.hear('notifications/resources/updated');
  await client.call('toggle-subscriber-updates');
  await client.unsubscribeResource({ uri });
  return params;
}

export async function tourEverything(client) {
  // It adds the tools that need the client's features before it asks for roots.
  const log = await client.hear('notifications/message', ({ data }) => /Roots updated/.test(data));
  await client.setLoggingLevel('debug');
  const uri = 'demo://resource/static/document/architecture.md';
  const ref = { type: 'ref/prompt', name: 'completable-prompt' };
  const long = 'trigger-long-running-operation';
  return {
    ...(await lists(client)),
    log: log.params,
    image: await client.call('get-tiny-image'),
    structured: await client.call('get-structured-content', { location: 'Chicago' }),
    document: await client.readResource({ uri }),
    prompt: await client.getPrompt({ name: 'args-prompt', arguments: { city: 'Oslo' } }),
    completion: await client.complete({ ref, argument: { name: 'department', value: 'E' } }),
    progress: await callWithProgress(client, long, { duration: 0.02, steps: 2 }),
    sampling: await client.text('trigger-sampling-request', { prompt: 'hi' }),
    elicitation: await client.call('trigger-elicitation-request'),
    roots: await client.text('get-roots-list'),
    update: await hearUpdate(client, uri),
    cancelled: await cancelWhenBegun(client, long, { duration: 1, steps: 20 }),
    task: client.kind === 'v1' && (await researchAsTask(client)),
    ping: await client.ping(),
  };
}

const inspectorCli = 'node_modules/@modelcontextprotocol/inspector/clients/cli/build/index.js';

// For a test's options.
export const needsInspector = {
  skip: parseInt(process.versions.node) < 20 && 'the Inspector does not start on Node 18',
};

export async function inspect(world, era, [command, ...args], ...request) {
  const config = world.write(`${world.children.length}.json`, {
    mcpServers: { it: { command, args } },
  });
  const options = ['--config', config, '--server', 'it', '--protocol-era', era, '--quiet'];
  const words = [path.join(stage, inspectorCli), ...options, '--method', ...request];
  const { status, stdout, stderr } = await world.program('node', words);
  return { status, said: status === 0 ? JSON.parse(stdout) : stdout + stderr };
}
