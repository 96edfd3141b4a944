// Unix sockets: the host's are out of reach, and the server's own work. Landlock sees to that from
// ABI 9, and the supervisor's broker on older kernels.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Trial, all, hasLandlock, kernels, printed } from './support/containment.mjs';

const grants = ['--read', '../shown', '--write', '../live'];
const places = ['socket', '../shown/socket', '../live/socket'];
const refused = /^E(ACCES|PERM|CONNREFUSED|NOENT)$/;

// Binds sockets on the host, in the test's own folders and network namespace.
async function listen(t, host, verb) {
  const trial = new Trial(t, 'try-sockets', host);
  trial.write('../shown/file', '');
  trial.write('../live/file', '');
  const names = [...places, `@${trial.root}`];
  const listener = trial.spawn(trial.fixture, [...names.flatMap((name) => [verb, name]), 'await']);
  await printed(listener, names.length);
  return { trial, names };
}

for (const { name, host, skip } of kernels) {
  const fenced = host.length === 0 && hasLandlock(9);

  test(`the host's stream sockets are unreachable, on ${name}`, { skip }, async (t) => {
    const { trial, names } = await listen(t, host, 'listen');
    trial.symlink('../live/socket', 'link');
    const connects = [...names, 'link', '/proc/self/cwd/link'].map((to) => `connect ${to}`);
    await trial.outside(connects);

    for (const tracer of ['seccomp', 'none']) {
      await trial.inside([...grants, '--tracer', tracer], {
        'listen ../live/own': tracer === 'none' ? 'EADDRINUSE' : 'ok',
        ...all(connects, /^E(ACCES|CONNREFUSED|NOENT|LOOP)$/),
        'race ../live/socket': 'EACCES',
      });
    }
    const mechanism = fenced ? 'unix-sockets-landlock' : 'unix-sockets-broker';
    const named = trial.header().protections.filter((each) => each.startsWith('unix-sockets'));
    assert.deepEqual(named, [mechanism]);
  });

  test(`the host's datagram sockets are unreachable, on ${name}`, { skip }, async (t) => {
    const { trial, names } = await listen(t, host, 'bind-datagram');
    const verbs = ['send', 'send-raw', 'send-from-pair'];
    const sends = names.flatMap((to) => verbs.map((verb) => `${verb} ${to}`));
    await trial.outside(sends);
    await trial.inside(grants, all(sends, refused));
  });

  test(`the server's own sockets work, on ${name}`, { skip }, async (t) => {
    const trial = new Trial(t, 'try-sockets', host);
    trial.write('../live/file', '');
    const own = ['own', '/tmp/own', '/sandbox/home/own', '../live/own', '@own'];
    await trial.inside(['--write', '../live'], {
      ...all([...own.flatMap((at) => [`listen ${at}`, `connect ${at}`]), 'pair'], 'ok'),
      ...all(['bind-datagram /tmp/datagram', 'send /tmp/datagram'], fenced ? 'ok' : 'EPERM'),
    });
  });
}
