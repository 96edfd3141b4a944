// What a stranger's evaluation, a client of `serve` and a harness under `lift` are kept from.
import { heldBy, source } from '../row.mjs';

const attempt = source('replay/lift/attempt.c');
const cover = source('replay/lift/cover.c');
const draft = source('replay/run/draft.c');
const errand = source('replay/eval/errand.c');
const harness = source('replay/setup/harness.c');
const judge = source('replay/judge/judge.c');
const lab = source('replay/eval/lab.c');
const packages = source('proxy/package/package.c');
const project = source('replay/setup/project.c');
const shelf = source('replay/serve/shelf.c');
const trust = source('replay/setup/trust.c');
const usher = source('replay/lift/usher.c');

export default [
  heldBy('e2e/trust', 'grants outside the root need --trust, and writes are never real', {
    'trust: read grants': trust.omit('restrict_list(setup, "the read grant", &policy->read);'),
    'trust: write grants': trust.omit('restrict_list(setup, "the write grant", &policy->write);'),
    'trust: the state': trust.omit('restrict_path(setup, "the state", &policy->state);'),
    "trust: the evaluation's files": trust.never('!keeps(setup, what, path)'),
    'trust: writes are never real': errand.omit('policy->disposable = true;'),
  }),
  heldBy('e2e/trust', 'a workspace outside the root needs --trust, and no state folder is made', {
    'trust: the workspace': trust.omit(
      'restrict_path(setup, "the workspace", &policy->workspace);',
    ),
  }),
  heldBy('e2e/trust', 'hosts need --trust, and for a mutant --live too', {
    'trust: hosts': trust.omit('list_free(&policy->hosts);'),
    "trust: a mutant's hosts": lab.never('kind != ARM_CLEAN && !lab->options.live'),
  }),
  heldBy('e2e/trust', 'no file outside the root is granted for being named as a script', {
    'trust: inferred grants': trust.omit('policy->untrusted = true;'),
  }),
  heldBy('e2e/trust', 'a package is fetched only with --trust, and then runs without', {
    'trust: fetches': packages.never('fetch.policy->untrusted'),
  }),
  heldBy('e2e/trust', 'a link in the place of runs/ is followed only with --trust', {
    'trust: a link as runs/': draft.always('strcmp(draft->runs, path) == 0'),
  }),
  heldBy('unit/replay_judge', 'judge_is_asked_only_with_trust_and_only_once', {
    'trust: the judge': judge.never('judge->leave != JUDGE_TRUSTED'),
  }),
  heldBy('e2e/serve', 'no name leads outside the folder', {
    'serve: links that lead outside': shelf.always(
      'shelf_holds(shelf, real) && !is_own(real, S_IFLNK)',
    ),
  }),
  heldBy('e2e/lift', "the bridge leads to the arm's own servers, and to nothing else", {
    "lift: the bridge's names": usher.always(
      'span_is((struct span){ name, size - 1 }, usher->names->items[i])',
    ),
  }),
  heldBy('e2e/lift', 'a harness finds no server code, check, history or earlier attempt', {
    'lift: serverFiles': cover.omit('list_unite_all(covered, &setup->study->server_files);'),
    'lift: histories': cover.omit('cover_history(setup, histories[i], covered)'),
    'lift: the evaluation': [
      project.omit('list_unite(paths, setup->file);'),
      project.omit('RUN_EVALUATION,'),
      cover.omit('list_unite_all(covered, &setup->servers[i].policy.files);'),
      errand.omit('list_unite(&policy->hide, policy->files.items[i])'),
    ],
    'lift: earlier attempts': [
      project.omit('list_existing(setup->folder, own_names, COUNT(own_names), paths);'),
      project.omit('list_existing(setup->home, kept_names, COUNT(kept_names), paths);'),
    ],
  }),
  heldBy('e2e/lift', 'checkFiles are for the checks alone', {
    'lift: hidden checkFiles': attempt.omit(
      'list_unite_all(&harness->policy.hide, &errand->setup->study->check_files);',
    ),
    'lift: restored checkFiles': attempt.always('restore_check_files(sitting)'),
  }),
  heldBy('e2e/lift', "the harness's policy needs --trust, and its key reaches no server or check", {
    "lift: the harness's policy": harness.never('!setup->trusted'),
  }),
];
