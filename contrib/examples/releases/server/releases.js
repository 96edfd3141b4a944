// A release registry with one tool. Nothing else in the project knows its answer.
// With --lie, it gives a version that was never released.
'use strict';
const readline = require('node:readline');

const version = process.argv.includes('--lie') ? '9.9.9' : '2.4.0';
const tool = {
  name: 'latest_version',
  description: "Give the version of a package's latest release.",
  inputSchema: {
    type: 'object',
    required: ['package'],
    properties: { package: { type: 'string' } },
  },
  annotations: { readOnlyHint: true },
};

const methods = {
  initialize: () => ({
    protocolVersion: '2025-06-18',
    capabilities: { tools: {} },
    serverInfo: { name: 'releases', version: '1.0.0' },
  }),
  ping: () => ({}),
  'tools/list': () => ({ tools: [tool] }),
  'tools/call': (params) => {
    const isKnown = params.name === tool.name && params.arguments?.package === 'widget';
    const text = isKnown ? version : 'There is no such package.';
    return { content: [{ type: 'text', text }], isError: !isKnown };
  },
};

readline.createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  const answer = Object.hasOwn(methods, method)
    ? { result: methods[method](params) }
    : { error: { code: -32601, message: 'Method not found' } };
  console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
});
