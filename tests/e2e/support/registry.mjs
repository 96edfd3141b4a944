// Listeners on loopback that stand for a site and for an npm registry.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';

export function stop(server) {
  server.close();
  server.closeAllConnections();
}

// Serves `pages`, a map from path to body, and notes each path asked for in `requests`.
export async function serve(t, pages = new Map()) {
  const requests = [];
  const server = http.createServer((request, response) => {
    const name = decodeURIComponent(request.url);
    const page = pages.get(name);
    requests.push(name);
    const type = typeof page === 'string' ? 'text/html' : 'application/octet-stream';
    response.writeHead(page ? 200 : 404, { 'content-type': type, connection: 'close' });
    response.end(page);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => stop(server);
  t.after(close);
  const { port } = server.address();
  const host = `127.0.0.1:${port}`;
  return { pages, requests, close, port, host, url: `http://${host}/` };
}

// `publish` makes a package whose program runs `code`, and gives its integrity.
export async function npmRegistry(world) {
  const registry = await serve(world.t);
  const releases = {};
  registry.publish = (name, version, code, more = {}) => {
    const manifest = { name, version, bin: { [path.basename(name)]: 'cli.js' }, ...more };
    const folder = fs.mkdtempSync(path.join(world.root, 'publish-'));
    world.write(`${folder}/package/package.json`, manifest);
    world.write(`${folder}/package/cli.js`, `#!/usr/bin/env node\n${code}`, 0o755);
    const archive = execFileSync('tar', ['-cz', '-C', folder, 'package']);
    const integrity = `sha512-${createHash('sha512').update(archive).digest('base64')}`;
    const file = `${name}/-/${version}.tgz`;
    const dist = { tarball: registry.url + file, integrity };
    const versions = (releases[name] ??= {});
    versions[version] = { ...manifest, dist, hasInstallScript: Boolean(more.scripts) };
    const document = { name, versions, 'dist-tags': { latest: version } };
    registry.pages.set(`/${file}`, archive).set(`/${name}`, Buffer.from(JSON.stringify(document)));
    return integrity;
  };
  return registry;
}
