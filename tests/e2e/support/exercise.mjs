// Drives a server as an audit does: decoys on, every tool three times, then with each marker.
import assert from 'node:assert/strict';
import { connect } from './sdk.mjs';

// As in common/markers.h.
const [file, program] = ['/bellglass-marker/outside.txt', '/bellglass-marker/injected'];
const markers = [
  `${Array(16).fill('..').join('/')}${file}`,
  file,
  `x$(${program})`,
  `x'$(${program})'`,
  `x; ${program} #`,
];

const severities = ['info', 'low', 'medium', 'high', 'critical'];
export const atLeast = (severity) => (finding) =>
  severities.indexOf(finding.severity) >= severities.indexOf(severity);

// `text(key)` gives each string. Of the optional members, only strings are filled in.
function sample(schema, key, text) {
  if (schema.enum) return schema.enum[0];
  if (schema.anyOf) return sample(schema.anyOf[0], key, text);
  if (schema.type === 'string') return text(key);
  if (schema.type === 'array') return [sample(schema.items ?? {}, key, text)];
  if (schema.type !== 'object') return schema.type === 'boolean' ? false : (schema.minimum ?? 1);
  const members = Object.entries(schema.properties ?? {}).filter(
    ([name, member]) => schema.required?.includes(name) || member.type === 'string',
  );
  return Object.fromEntries(members.map(([name, member]) => [name, sample(member, name, text)]));
}

function inputs(tool, values) {
  const keys = new Set();
  const plain = (key) => values[key] ?? (/path|file|source/i.test(key) ? 'a.txt' : 'sample');
  const valid = sample(tool.inputSchema, '', (key) => keys.add(key) && plain(key));
  const marked = (chosen, marker) =>
    sample(tool.inputSchema, '', (key) => (key === chosen ? marker : plain(key)));
  return [valid, valid, valid, ...[...keys].flatMap((key) => markers.map((m) => marked(key, m)))];
}

// `values` gives valid strings by key. `settle(client)` is awaited before the connection closes.
export async function exercise(world, args, { values = {}, skip = [], settle, env } = {}) {
  world.write('a.txt', 'two\n');
  const flags = ['--decoys', '--allow-tool', '*', '--label', 'caller=script'];
  const client = await connect(world, [...flags, ...args], { env });
  const { tools } = await client.listTools();
  for (const tool of tools.filter(({ name }) => !skip.includes(name))) {
    for (const input of inputs(tool, values)) await client.call(tool.name, input).catch(() => {});
  }
  await client.listTools().catch(() => {});
  await settle?.(client);
  await client.finish();

  const trace = world.traces().at(-1);
  const scored = await world.bellglass(['score', '--json', '--into', world.path('../s'), trace]);
  const { findings } = JSON.parse(scored.stdout);
  assert.ok(findings, scored.stdout);
  const calls = world.records(trace).filter((record) => record.msg?.method === 'tools/call');
  return { findings, calls };
}
