// The outside world of the network tests: DNS, web servers, a proxy and plain TCP services.
// It runs in a namespace of its own, and appends a line to a log for whatever reaches it.
import dgram from 'node:dgram';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';

const { zone, log, key, cert, credentials, origin } = JSON.parse(process.argv[2]);
const note = (line) => fs.appendFileSync(log, `${line}\n`);

const TYPES = { 1: 4, 28: 6 };

function addressBytes(address) {
  if (net.isIPv4(address)) return Buffer.from(address.split('.').map(Number));
  const [head, tail] = address.split('::').map((part) => part.split(':').filter(Boolean));
  const groups = [...head, ...Array(8 - head.length - tail.length).fill('0'), ...tail];
  return Buffer.from(groups.map((group) => group.padStart(4, '0')).join(''), 'hex');
}

function reply(query, questionEnd, addresses) {
  const head = Buffer.from([query[0], query[1], 0x81, addresses ? 0x80 : 0x83, 0, 1, 0, 0]);
  const typeAndClass = query.subarray(questionEnd - 4, questionEnd);
  const answers = (addresses ?? [])
    .filter((address) => net.isIP(address) === TYPES[typeAndClass.readUInt16BE()])
    .map(addressBytes)
    .map((bytes) =>
      Buffer.from([0xc0, 12, ...typeAndClass, 0, 0, 0, 0, 0, bytes.length, ...bytes]),
    );
  head[7] = answers.length;
  return Buffer.concat([head, Buffer.alloc(4), query.subarray(12, questionEnd), ...answers]);
}

// slow.test is answered only once the web server has been asked for /release.
const released = new EventTarget();
const release = once(released, 'release');
const dns = dgram.createSocket('udp4', async (query, client) => {
  const labels = [];
  let at = 12;
  for (; query[at]; at += query[at] + 1) {
    labels.push(query.toString('latin1', at + 1, at + 1 + query[at]));
  }
  const name = labels.join('.');
  note(`dns ${name} ${query.readUInt16BE(at + 1) === 1 ? 'A' : 'other'}`);
  if (name === 'slow.test') await release;
  dns.send(reply(query, at + 5, zone[name]), client.port, client.address);
});

function answer(request, response) {
  note(`request ${request.headers.host}${request.url}`);
  if (request.url === '/release') released.dispatchEvent(new Event('release'));
  const asked = () => fs.readFileSync(log, 'utf8').includes('dns slow.test');
  const respond = () => {
    if (request.url === '/after-slow-query' && !asked()) setTimeout(respond, 10);
    else response.end(`hello ${request.headers.host}`);
  };
  request.resume().on('end', respond);
}

const secure = https.createServer(
  { key: fs.readFileSync(key), cert: fs.readFileSync(cert) },
  answer,
);

// Whatever the name, the tunnel leads to this program's own services.
const proxy = http.createServer().on('connect', (request, client) => {
  note(`proxy ${request.url}`);
  client.on('error', () => {});
  const expected = `Basic ${Buffer.from(credentials).toString('base64')}`;
  if (request.headers['proxy-authorization'] !== expected) client.end('HTTP/1.1 407 Who\r\n\r\n');
  else if (request.url.endsWith(':25')) client.end('HTTP/1.1 200 OK\r\n\r\n220 by proxy\r\n');
  else if (!request.url.endsWith(':443')) client.end('HTTP/1.1 403 No\r\n\r\n');
  else {
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    client.pipe(net.connect(443, origin).on('error', () => client.destroy())).pipe(client);
  }
});

const plain = (serve) =>
  net.createServer({ allowHalfOpen: true }, (socket) => serve(socket.on('error', () => {})));

const echo = () =>
  plain((socket) => {
    note(`echo ${socket.localAddress.replace(/^::ffff:/, '')}`);
    socket.pipe(socket);
  });

// It speaks and ends first, and only then listens.
const greeter = plain((socket) => {
  let heard = '';
  socket.end('220 ready\r\n');
  socket.on('data', (bytes) => (heard += bytes)).on('end', () => note(`heard ${heard}`));
});

// It answers only after the client's end.
const counter = plain((socket) => {
  let size = 0;
  socket.on('data', (bytes) => (size += bytes.length));
  socket.on('end', () => {
    note(`counted ${size}`);
    socket.end(String(size));
  });
});

await Promise.all(
  [
    dns.bind(53, '127.0.0.1'),
    echo().listen(7),
    echo().listen(8, '::1'),
    echo().listen(7007),
    counter.listen(9),
    plain((socket) => socket.once('data', () => socket.resetAndDestroy())).listen(10),
    plain((socket) => socket.write('held')).listen(11),
    greeter.listen(25),
    http.createServer(answer).listen(80),
    secure.listen(443),
    proxy.listen(3128),
  ].map((server) => once(server, 'listening')),
);
console.log('ready');
