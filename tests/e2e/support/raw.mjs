// A client that writes the bytes itself, connected to the puppet server through `bellglass run`.
import { bellglass, eventually, fixture, jsonLines } from './world.mjs';

export const puppet = ['--', 'node', fixture('puppet.mjs')];
export const anyTool = ['--allow-tool', '*'];

export function request(id, name, values = {}) {
  const params = { name, arguments: values };
  return `${JSON.stringify({ jsonrpc: '2.0', id, method: 'tools/call', params })}\n`;
}

export const reasonOf = (reply) =>
  reply.error?.data?.reason ?? reply.result?._meta?.['bellglass/reason'];

// `args` follow `bellglass run`. `through` is a whole command line to use in place of that.
export function openRaw(world, args = anyTool, { through, ...options } = {}) {
  const usual = [bellglass, 'run', ...args, ...(args.includes('--') ? [] : puppet)];
  const [program, ...words] = through ?? usual;
  const child = world.spawn(program, words, options);
  let calls = 0;
  child.replies = () => {
    const { stdout } = child.output;
    return jsonLines(stdout.slice(0, stdout.lastIndexOf('\n') + 1));
  };
  child.reply = (id) => eventually(() => child.replies().find((reply) => reply.id === id));
  child.call = (name, values) => {
    const id = `call-${calls++}`;
    child.stdin.write(request(id, name, values));
    return child.reply(id);
  };
  child.text = async (name, values) => (await child.call(name, values)).result.content[0].text;
  child.finish = () => (child.stdin.end(), child.finished);
  return child;
}
