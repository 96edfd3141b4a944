// The official TypeScript client, connected through `bellglass run`.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { bellglass } from './world.mjs';

// `args` follow `bellglass run`. `finish` closes the client and gives all of stderr.
export async function connect(world, args, options = {}) {
  const { env, cwd = world.project, capabilities, setup, program = bellglass } = options;
  const transport = new StdioClientTransport({
    command: program,
    args: ['run', ...args],
    cwd,
    env: { ...world.env, ...env },
    stderr: 'pipe',
  });
  let stderr = '';
  transport.stderr.on('data', (bytes) => (stderr += bytes));

  const client = new Client({ name: 'bellglass-tests', version: '1' }, { capabilities });
  const closed = new Promise((resolve) => (client.onclose = resolve));
  client.finish = async () => {
    await client.close();
    await closed;
    return stderr;
  };
  client.call = (name, values = {}) => client.callTool({ name, arguments: values });
  client.text = async (name, values) => (await client.call(name, values)).content[0].text;
  world.t.after(() => client.close());
  setup?.(client);
  await client.connect(transport).catch((error) => {
    throw new Error(`${error.message}\n${stderr}`);
  });
  return client;
}
