// `doctor` on this host and on poorer ones, where `run` must give the same diagnosis.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Trial, afterMounting, hasLandlock, hinder, kernels } from './support/containment.mjs';
import { bellglass, isRoot } from './support/world.mjs';

async function examine(trial) {
  const { status, stdout, stderr } = await trial.run([bellglass, 'doctor', '--json']);
  assert.equal(stderr, '');
  const { ok, checks } = JSON.parse(stdout);
  assert.equal(status, ok ? 0 : 12);
  return { ok, ...Object.fromEntries(checks.map((check) => [check.name, check])) };
}

const required = [
  ...['namespaces', 'grants', 'workspace', 'network', 'unix-sockets', 'privilege', 'seccomp'],
  ...['tracing', 'memoryMiB', 'processes', 'diskMiB'],
];

for (const { name, host, skip } of kernels) {
  test(`doctor and the header agree on the protections, on ${name}`, { skip }, async (t) => {
    const trial = new Trial(t, 'try-files', host);
    const report = await examine(trial);
    for (const check of required) assert.ok(report[check]?.ok, JSON.stringify(report));
    const landlock = hasLandlock(2) && !host.includes('no-landlock');
    assert.equal(report.landlock.ok, landlock);

    await trial.inside([], { 'write file': 'ok' });
    const { protections } = trial.header();
    assert.equal(protections.includes('landlock'), landlock);
    assert.equal(
      protections.includes('unix-sockets-broker'),
      report['unix-sockets'].detail.includes('supervisor'),
    );
  });
}

test('doctor names what is missing, and still passes', async (t) => {
  const trial = new Trial(t, 'try-files', hinder('no-overlay', 'no-landlock'));
  const { status, stdout } = await trial.run([bellglass, 'doctor']);
  assert.equal(status, 0, stdout);
  assert.match(stdout, /^missing +overlay .*\n.*modprobe overlay/m);
  assert.match(stdout, /^missing +landlock .*\n.*lsm=/m);
  assert.match(stdout, /can confine servers here/);
});

test('the trial refuses to run outside a sandbox', async (t) => {
  const trial = new Trial(t);
  assert.equal((await trial.bellglass(['doctor', '--inside', 'fences'])).status, 64);
  assert.deepEqual(trial.list(), []);
});

// The limit belongs to the new user namespace, not to the machine.
const namespacesOff = [
  ...['unshare', '--user', '--map-root-user', 'sh', '-ec'],
  ...['echo 0 >/proc/sys/user/max_user_namespaces; exec "$@"', 'sh'],
];

// A file in a tmpfs of the test's own stands in for the setting.
const pretending = (setting, value) =>
  afterMounting(
    `mount -t tmpfs none /proc/sys/kernel; echo ${value} >/proc/sys/kernel/${setting}`,
  );
const ubuntu = pretending('apparmor_restrict_unprivileged_userns', 1);
const docker = /seccomp filter .* --security-opt seccomp=unconfined/;

const obstacles = [
  ['user namespaces switched off', namespacesOff, /sysctl user\.max_user_namespaces=/],
  [
    "Debian's switch for user namespaces",
    [...pretending('unprivileged_userns_clone', 0), ...hinder('powerless-namespaces')],
    /sysctl kernel\.unprivileged_userns_clone=1/,
  ],
  [
    "Ubuntu's AppArmor limit",
    [...ubuntu, ...hinder('powerless-namespaces')],
    /sudo contrib\/apparmor\/install/,
  ],
  ["Docker's seccomp profile", hinder('no-user-namespaces'), docker],
  ["Docker's seccomp profile on Ubuntu", [...ubuntu, ...hinder('no-user-namespaces')], docker],
  ['a filter against pivot_root', hinder('no-pivot-root'), docker],
  ['a filter against pidfd_getfd', hinder('no-pidfd-getfd'), docker],
  [
    'a masked /proc',
    afterMounting('mount --bind /dev/null /proc/uptime'),
    /masked .* --security-opt systempaths=unconfined/,
  ],
  [
    'root without CAP_SYS_ADMIN',
    ['setpriv', '--bounding-set=-sys_admin'],
    /Run it as an ordinary user/,
    !isRoot && 'it needs root',
  ],
];

for (const [name, host, remedy, skip] of obstacles) {
  test(`doctor and run give the same remedy for ${name}`, { skip }, async (t) => {
    const trial = new Trial(t, 'try-files', host);
    const { ok, sandbox } = await examine(trial);
    assert.equal(ok, false);
    assert.match(sandbox.recovery, remedy, sandbox.detail);

    const result = await trial.run([bellglass, 'run', '--', '/bin/echo', 'started']);
    assert.deepEqual([result.status, result.stdout], [125, '']);
    assert.equal(result.stderr, `bellglass: ${sandbox.detail}\n  ${sandbox.recovery}\n`);
  });
}
