// Starts a config's entries as a client does: from a folder of its own, with a short PATH.
import fs from 'node:fs';
import { connect } from './sdk.mjs';
import { expectExit } from './traces.mjs';

export const readJson = (file) => JSON.parse(fs.readFileSync(file, 'utf8'));

export function startEntry(world, entry, { cwd = '/', expand = (word) => word, ...more } = {}) {
  const variables = Object.entries(entry.env ?? {}).map(([name, value]) => [name, expand(value)]);
  const env = { PATH: '/usr/bin:/bin', ...Object.fromEntries(variables) };
  const [, ...args] = entry.args.map(expand);
  return connect(world, args, { cwd, env, program: entry.command, ...more });
}

// Runs wrap, unwrap or status, and gives its servers by name.
export async function report(world, status, args, options) {
  const { stdout } = await expectExit(world, status, [...args, '--json'], options);
  const result = JSON.parse(stdout);
  return { ...result, ...Object.fromEntries(result.servers.map((each) => [each.name, each])) };
}
