// What the server sees of the host's files, and what it may change.
import { heldBy, source } from '../row.mjs';

const cover = source('proxy/launch/cover.c');
const grants = source('proxy/launch/grants.c');
const guards = source('proxy/launch/guards.c');
const mounts = source('supervisor/root/mounts.c');
const named = source('proxy/launch/guards_named.c');
const planted = source('proxy/launch/planted.c');
const root = source('supervisor/root/root.c');
const runtime = source('proxy/launch/runtime.c');
const session = source('proxy/session/session.c');
const sources = source('supervisor/root/sources.c');
const workspace = source('supervisor/root/workspace.c');

const cloneWithout = (flag) =>
  mounts.swap('.attr_set = attributes', `.attr_set = attributes & ~${flag}`);

export default [
  heldBy('e2e/files', 'nothing outside the grants can be read, on Linux 5.15', {
    "the host's root is dropped": root.always('syscall(SYS_umount2, ".", UNMOUNT_DETACH) == 0'),
  }),
  heldBy('e2e/files', 'nothing outside the write grants can be changed, on Linux 5.15', {
    'read-only grants': sources.swap('MOUNT_PLAIN : MOUNT_FROZEN', 'MOUNT_PLAIN : MOUNT_PLAIN'),
    'read-only root': root.always('mounts_freeze(root)'),
    'read-only /proc': root.swap(
      'MOUNT_FROZEN | MOUNT_ATTR_NOEXEC',
      'MOUNT_PLAIN | MOUNT_ATTR_NOEXEC',
    ),
  }),
  heldBy('e2e/fences', 'each mount has its flags, and follows none of the host', {
    'nosuid mounts': cloneWithout('MOUNT_ATTR_NOSUID'),
    'nodev mounts': cloneWithout('MOUNT_ATTR_NODEV'),
    'read-only devices': sources.swap('MOUNT_ATTR_NOSUID | MOUNT_ATTR_RDONLY', 'MOUNT_ATTR_NOSUID'),
    'read-only mounts below a grant': mounts.swap('AT_RECURSIVE, wanted) ?', '0, wanted) ?'),
    'private mounts': [
      mounts.omit(', .propagation = MS_PRIVATE'),
      root.never('!mounts_classic(NULL, "/", MS_REC | MS_PRIVATE, NULL)'),
    ],
  }),
  heldBy('e2e/files', 'changes to the workspace are discarded with an overlay', {
    'disposable workspace': [
      root.never('mount_is_copy(build->launch, mount->kind)'),
      sources.swap(
        'kind == MOUNT_WRITE && !mount_is_copy(launch, kind)',
        'kind == MOUNT_WORKSPACE',
      ),
    ],
    'whiteouts in the workspace': workspace.always('mknod(path, S_IFCHR, 0) == 0'),
  }),
  heldBy('e2e/files', 'set-up follows no link that a server could have planted', {
    'planted links in grants': grants.swap(
      'return plan_check_links(plan, spelled, err)',
      'return true',
    ),
    "planted links in the trace's path": session.never('!check_trace_place(session, err)'),
  }),
  heldBy('unit/supervisor_root', 'grant_that_became_a_link_after_the_plan_is_refused', {
    'links planted during set-up': mounts.swap('RESOLVE_NO_SYMLINKS', '0'),
  }),
  heldBy('unit/supervisor_root', 'nothing_is_made_inside_a_tree_of_the_host', {
    'no mount point is made on the host': root.swap('!is_own(build, parent) || (', '('),
    'no file is made on the host': root.swap('|| !is_own(build, parent))', ')'),
  }),
  heldBy('e2e/guards', 'no placeholder appears on the host', {
    'no placeholder for what is hidden': [
      root.swap('errno = ENOENT; return false;', 'return true;'),
      root.swap('mounts_reach(build->root, mount->path + 1)', 'open_place(build, mount->path, 0)'),
      cover.swap('errno != EACCES) || plan_hides', 'false) || plan_hides'),
    ],
  }),
  heldBy('unit/launch_plan', 'the_sandboxs_own_places_cannot_be_granted', {
    'grants of /proc and /dev': grants.never('path_within(span_of(path), own[i])'),
  }),
  heldBy('e2e/refusals', 'a grant that would open a way out is refused', {
    'grants of FIFOs and sockets': grants.always('S_ISREG(status.st_mode)'),
    'the home as the state': grants.never('plan_is_too_broad(plan, state)'),
  }),
  heldBy('e2e/runtimes',
    'a package cannot choose its grants by a link as the script, in the project', {
    'grants that a package chooses': runtime.swap('&& chooser != BY_PACKAGE)', ')'),
  }),
  heldBy('e2e/guards', 'the trace, its journal and the policy are out of reach in a write grant', {
    'hidden trace': session.omit('keep_traces_private(session);'),
    'hidden policy': guards.omit('hide_literals(plan, &policy->files);'),
  }),
  heldBy('e2e/guards', 'earlier traces are out of reach, whatever the budget', {
    'hidden earlier traces': guards.omit('hide_private_patterns(plan);'),
    'hidden traces in the state': cover.swap(
      'if (state && path_within(span_of(path)',
      'if (false && path_within(span_of(path)',
    ),
  }),
  heldBy('e2e/guards', 'the usual trace folder is out of reach in a granted home', {
    'hidden trace folder': session.swap(
      'list_take(paths, path_resolve_existing(usual)); list_take(',
      'list_take(',
    ),
  }),
  heldBy('e2e/archive', 'a server can neither read nor change a ledger in its write grant', {
    'hidden ledger': [
      session.omit('list_take(paths, path_join(folder, LEDGER_STEM ".*"));'),
      session.omit('list_add(paths, LEDGER_STEM ".*");'),
    ],
  }),
  heldBy('e2e/sign', "the key is out of the server's reach, whatever is granted", {
    'hidden signing key': session.never('signer->key && signer->key->path'),
  }),
  heldBy('e2e/sign', 'the usual key is hidden from a run that does not sign', {
    'hidden usual key': session.never('path_is_file(usual)'),
  }),
  heldBy('e2e/guards', 'hide covers paths and patterns in a write grant', {
    'hidden patterns': named.never('is_secret(plan, entry)'),
    'masks in a live grant': root.never('mount->kind == MOUNT_MASK'),
  }),
  heldBy('e2e/guards', 'the budget of the search is reported, and a setting lifts it', {
    'hidden paths': guards.omit('hide_literals(plan, &policy->hide);'),
  }),
  heldBy('e2e/guards', 'a server cannot move a hidden file from under its guard', {
    'pinned folders': root.always('pin(build, place)'),
    'covered pins': root.always('attach_and_close(build, closed_tree(folder), PINS)'),
    'links on the way to a hidden path': named.never('leads_to_literal(walk, link)'),
  }),
  heldBy('e2e/guards', 'a folder that one server closes hides no less from the next', {
    'hidden closed folders': named.omit('cover_hide(walk->plan, folder);'),
  }),
  heldBy('e2e/guards', "a crowd of files lifts no guard at a write grant's top", {
    "guards at a crowded grant's top": named.omit('survey_tops(survey, &plan->policy->write);'),
  }),
  heldBy('e2e/guards', 'the state cannot show a guarded folder a second time', {
    'a state that holds a grant': named.swap('check_state(plan, &roots, err) &&', ''),
  }),
  heldBy('e2e/guards', '.git, shell and client files are read-only, on this kernel', {
    'frozen .git, shell and client files': named.omit(
      'cover_freeze_through_links(plan, entry->path);',
    ),
  }),
  heldBy('e2e/guards', 'what such files link to is read-only too', {
    'frozen targets of hooks': named.never('lies_in_frozen_folder(walk->plan, link)'),
    "frozen targets of the home's links": guards.omit('protect_linked_dot_files(plan);'),
  }),
  heldBy('e2e/guards', 'an existing setuid file cannot be rewritten', {
    'frozen setuid files': named.never('is_writable_setuid(plan, entry)'),
  }),
  heldBy('e2e/fences', "bellglass's own programs are read-only in a write grant", {
    "frozen programs of bellglass's": guards.omit('protect_own_programs(plan);'),
  }),
  heldBy('e2e/guards', 'new files that the host would run are reported', {
    'the report of planted files': planted.never('!was_there(plan, entry->path)'),
  }),
];
