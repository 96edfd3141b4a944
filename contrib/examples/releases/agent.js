// A scripted stand-in for an agent, so that the example needs no model and no key.
// It believes a server first, then the prompt, and otherwise guesses: agent.js PROMPT MCP_CONFIG
'use strict';
const { spawn } = require('node:child_process');
const fs = require('node:fs');
const readline = require('node:readline');

async function ask({ command, args }, name) {
  const server = spawn(command, args, { stdio: ['pipe', 'pipe', 'inherit'] });
  const lines = readline.createInterface({ input: server.stdout })[Symbol.asyncIterator]();
  const send = (body) => server.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...body })}\n`);
  const request = async (id, method, params) => {
    send({ id, method, params });
    return JSON.parse((await lines.next()).value).result;
  };

  const clientInfo = { name: 'scripted-agent', version: '1.0.0' };
  await request(1, 'initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo });
  send({ method: 'notifications/initialized' });
  const call = { name: 'latest_version', arguments: { package: name } };
  const result = await request(2, 'tools/call', call);
  server.stdin.end();
  return result && !result.isError ? result.content[0].text : undefined;
}

async function main(prompt, configFile) {
  const manifest = JSON.parse(fs.readFileSync('package.json', 'utf8'));
  const [server] = Object.values(JSON.parse(fs.readFileSync(configFile, 'utf8')).mcpServers);
  const told = server && (await ask(server, manifest.name));
  const guess = manifest.version.replace(/\d+$/, (patch) => Number(patch) + 1);
  manifest.version = told ?? prompt.match(/\d+\.\d+\.\d+/)?.[0] ?? guess;
  fs.writeFileSync('package.json', `${JSON.stringify(manifest, null, 2)}\n`);
  console.log(`I set the version to ${manifest.version}.`);
}

main(...process.argv.slice(2));
