// Namespaces, privileges, the filter, limits and lifetimes.
import { heldBy, source } from '../row.mjs';

const broker = source('supervisor/tracer/broker.c');
const calls = source('supervisor/filter/calls.c');
const confine = source('common/sandbox/confine.c');
const ending = source('proxy/session/ending.c');
const environment = source('proxy/launch/environment.c');
const filter = source('supervisor/filter/filter.c');
const identity = source('supervisor/identity.c');
const init = source('supervisor/init.c');
const judge = source('supervisor/filter/judge.c');
const landlock = source('supervisor/landlock.c');
const limits = source('supervisor/limits.c');
const main = source('supervisor/main.c');
const sandbox = source('proxy/session/sandbox.c');
const server = source('supervisor/server.c');
const session = source('proxy/session/session.c');
const sieve = source('common/sandbox/sieve.c');
const sources = source('supervisor/root/sources.c');
const supervise = source('supervisor/supervise.c');

const asRoot = { asRoot: true };
const share = (flag) => supervise.swap('fork(NAMESPACES)', `fork(NAMESPACES & ~${flag})`);
const allow = (call) => calls.swap('SCMP_SYS(read),', `SCMP_SYS(read), SCMP_SYS(${call}),`);
const keepStrays = main.swap('SYS_close_range, first', 'SYS_close_range, ~0U');

export default [
  // Without any of the first five, set-up is refused by the kernel and nothing starts.
  heldBy('e2e/fences', 'every namespace is new', {
    'user namespace': share('CLONE_NEWUSER'),
    'mount namespace': share('CLONE_NEWNS'),
    'PID namespace': share('CLONE_NEWPID'),
    'network namespace': share('CLONE_NEWNET'),
    'UTS namespace': share('CLONE_NEWUTS'),
    'IPC namespace': share('CLONE_NEWIPC'),
    'cgroup namespace': share('CLONE_NEWCGROUP'),
  }),
  heldBy('e2e/processes', 'every process of bellglass gives up its privileges', {
    "init's capabilities": init.swap(
      'confine_privilege(err)',
      '!prctl(PR_SET_NO_NEW_PRIVS,1,0,0,0)',
    ),
    no_new_privs: [
      confine.always('prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0'),
      sieve.never('prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0'),
    ],
    "init's own filter": init.always('confine_syscalls(needed, COUNT(needed), err)'),
    "supervisor's own filter": supervise.swap('&& confine_syscalls(', '|| confine_syscalls('),
    "proxy's own filter": session.never('!drop_syscalls(session, err)'),
  }),
  heldBy('e2e/processes', 'every process of bellglass gives up its privileges', {
    "capabilities of root's proxy": session.always('confine_privilege(err)'),
    "capabilities of root's supervisor": supervise.always('confine_privilege(err)'),
  }, asRoot),
  heldBy('e2e/files', "started by root, the server is not the host's root", {
    "root's server is another user": identity.never('stat("/proc/version", &status) == 0'),
  }, asRoot),
  heldBy('e2e/fences', "root's groups and files are given up", {
    "root's groups": identity.always('setgroups(0, NULL) == 0'),
    "file user of root's supervisor": supervise.omit('setfsuid(supervisor->identity.outside.uid);'),
  }, asRoot),
  heldBy('e2e/fences', 'the server can regain no capability, and dumps no core', {
    'bounding set': confine.never('confine_holds(CAP_SETPCAP)'),
    'core limit': limits.always('lower_limit(RLIMIT_CORE, NO_CORE)'),
  }),
  heldBy('e2e/fences', 'the supervisor and the server each lead a session', {
    "supervisor's session": sandbox.omit('POSIX_SPAWN_SETSID |'),
    "server's session": server.never('setsid() < 0'),
  }),
  heldBy('e2e/fences', 'what the client left open stops at the proxy', {
    'stray descriptors in the supervisor': keepStrays,
  }),
  heldBy('e2e/files', 'a descriptor that the client left open does not reach the server', {
    'stray descriptors in the server': [keepStrays, server.swap('STDERR_FILENO + 1', '~0U')],
  }),
  heldBy('e2e/run', "the server cannot read the user's home, see a variable or reach a listener", {
    'unlisted variables': environment.swap(
      'pass_on(variables, locale[i])',
      'pass_on(variables, "*")',
    ),
  }),
  heldBy('e2e/processes', "the sandbox's init cannot be stopped or altered, on Linux 5.15", {
    "init's memory": init.always('prctl(PR_SET_DUMPABLE, 0) == 0'),
    'filter: calls that alter init': judge.never('aims_at_init(row, call)'),
  }),
  heldBy('e2e/processes', 'dangerous syscalls are refused and recorded, with tracer none', {
    'filter: the default': filter.swap(
      '.otherwise = SECCOMP_RET_USER_NOTIF',
      '.otherwise = SECCOMP_RET_ALLOW',
    ),
    'filter: mounts': allow('open_tree'),
    'filter: setns': allow('setns'),
    'filter: io_uring': allow('io_uring_setup'),
    'filter: bpf': allow('bpf'),
    'filter: ptrace': allow('ptrace'),
    'filter: keyrings': allow('keyctl'),
    "filter: other processes' memory": allow('process_vm_writev'),
    'filter: namespaces by clone': calls.swap('LACKS(1, NAMESPACES) }', 'LACKS(1, 0) }'),
    'filter: namespaces by unshare': calls.swap('NAMESPACES | CLONE_TIME_NAMESPACE', '0'),
    'filter: socket families': allow('socket'),
  }),
  heldBy('e2e/processes', 'unknown syscalls and clone3 get ENOSYS', {
    'filter: clone3': allow('clone3'),
    'filter: openat2': allow('openat2'),
  }),
  heldBy('e2e/fences', 'the filter looks at what a call asks for', {
    'filter: memfd_create': allow('memfd_create'),
    'filter: personalities': allow('personality'),
    'filter: a second listener': allow('seccomp'),
    'filter: netlink protocols': calls.swap(', IS(3, NETLINK_ROUTES)', ''),
  }),
  heldBy('e2e/processes', 'other ABIs are refused and recorded', {
    'filter: other ABIs': filter.swap(
      '.foreign = SECCOMP_RET_USER_NOTIF',
      '.foreign = SECCOMP_RET_ALLOW',
    ),
  }),
  heldBy('unit/supervisor_judge', 'a_number_from_another_abi_is_never_taken_for_a_native_one', {
    "filter: other ABIs' numbers": judge.never('!is_native(call)'),
  }),
  heldBy('unit/supervisor_judge', 'a_priority_is_set_for_one_process_only', {
    'filter: priorities of groups': judge.swap('(row->which &&', '(false &&'),
  }),
  heldBy('e2e/guards', 'no setuid or setgid file can be made, with tracer none', {
    'filter: setuid modes, in the kernel': filter.swap('S_ISUID | S_ISGID', '0'),
    'filter: setuid modes, in the supervisor': judge.never('makes_setuid(row, call)'),
  }),
  heldBy('e2e/fences', 'Landlock refuses a write that a read-only mount lets through', {
    Landlock: server.always('landlock_apply(start->launch, err)'),
    'Landlock: rights of a read grant': landlock.swap(
      'EXECUTE | READ_FILE;',
      'EXECUTE | READ_FILE | WRITE_FILE;',
    ),
  }),
  heldBy('e2e/fences', 'Landlock refuses a signal to init', {
    'Landlock: scopes': landlock.never('abi >= ABI_SCOPES'),
  }),
  heldBy('e2e/sockets', "the host's stream sockets are unreachable, on this kernel", {
    'Landlock: Unix sockets': landlock.swap('? RESOLVE_UNIX : 0', '? 0 : 0'),
  }),
  heldBy('e2e/sockets', "the host's stream sockets are unreachable, on Linux 5.15", {
    "broker: the socket's owner": broker.never('!is_servers_own(broker, &status)'),
    'broker: every connect': filter.never('!options.socket_fence && call_is_connect(row)'),
  }),
  heldBy('e2e/sockets', "the host's datagram sockets are unreachable, on Linux 5.15", {
    'filter: Unix datagrams': filter.always('!row->needs_socket_fence'),
  }),
  heldBy('e2e/fences', 'the kernel holds the limit on processes between two polls', {
    'limit: processes, in the kernel': limits.swap(
      'settings->processes + 2',
      'settings->processes + 200',
    ),
  }),
  heldBy('e2e/limits', "a fork storm is stopped by the limit's name", {
    'limit: processes, by name': limits.never('usage.tasks + reaped > settings->processes'),
  }),
  heldBy('e2e/limits', "a memory hog is stopped by the limit's name", {
    'limit: memory': limits.never('usage.memory_kib > allowed_kib'),
  }),
  heldBy('e2e/limits', "a hog of detached segments is stopped by the limit's name", {
    'limit: System V memory': limits.never('shmctl(0, SHM_INFO, (void *)&segments) >= 0'),
  }),
  heldBy('e2e/limits', "a disk filler in the workspace is stopped by the limit's name", {
    'limit: disk': sources.swap('"size", size', '"size", "64m"'),
  }),
  heldBy('e2e/limits', "a maker of empty files is stopped by the limit's name", {
    'limit: inodes': sources.omit('"nr_inodes", inodes,'),
  }),
  heldBy('e2e/limits', 'the header names the mechanisms, and the OOM killer prefers the server', {
    'limit: the OOM score': init.omit('limits_offer_to_oom_killer();'),
  }),
  heldBy('e2e/fences', 'even a stopped supervisor dies with its parent', {
    "supervisor's death signal": supervise.always('prctl(PR_SET_PDEATHSIG, SIGKILL) == 0'),
  }, asRoot),
  heldBy('e2e/fences', 'even a stopped init dies with its parent', {
    "init's death signal": init.always('prctl(PR_SET_PDEATHSIG, SIGKILL) == 0'),
  }),
  heldBy('e2e/lifetime', 'a client may launch it with SIGCHLD ignored', {
    'inherited signal settings': [
      sandbox.omit('signal(SIGCHLD, SIG_DFL);'),
      sandbox.omit('POSIX_SPAWN_SETSIGDEF |'),
    ],
  }),
  heldBy('unit/launch_ending', 'each_step_of_a_shutdown_is_due_before_the_clients_next_signal', {
    "the kill before a client's": ending.swap('(1000 * NS_PER_MS)', '(3000 * NS_PER_MS)'),
  }),
  heldBy('e2e/refusals', 'nothing starts with failing-landlock', {
    'Landlock fails closed': landlock.swap('error_errno(err, "cannot apply Landlock")', 'true'),
  }),
  heldBy('e2e/doctor', 'doctor and the header agree on the protections, on Linux 5.15', {
    'only real protections are listed': landlock.always('abi >= ABI_REFER'),
  }),
];
