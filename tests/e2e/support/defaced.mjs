// A real trace in which every text that a server or a caller chooses holds markup.
import { connect } from './sdk.mjs';
import { fixture } from './world.mjs';

export async function recordDefaced(world) {
  const label = ['--label', 'server=</title><script>window.ran = 1</script>'];
  const server = ['--', 'node', fixture('defacer.mjs')];
  const client = await connect(world, ['--decoys', '--allow-tool', '*', ...label, ...server]);
  const [{ name }] = (await client.listTools()).tools;
  await client.call(name, { [name]: name });
  await client.call('peek', { note: 'private-words' });
  await client.finish();
  return world.traces().at(-1);
}
