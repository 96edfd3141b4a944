// The page's search and timeline. A trace's text reaches the document only as text nodes.
//
// An entry is a call, a phase, or the changes at exit: t, its trace's place; s, its seq; w, the
// time; n, its name; e, its effects as [kind, target, refused, times, seq, note]; f, its findings
// as [severity, rule]. Only a call has o, the outcome; d, the milliseconds; a, the arguments; and
// r, the reply.

const PAGE_SIZE = 100;
const OVERVIEW_BARS = 120;
const CHOICES_MAX = 500;
const SEVERITIES = ['critical', 'high', 'medium', 'low', 'info'];
const SPELLED_OUT = /(\\x[0-9a-f]{2}|\\u\{[0-9a-f]+\})/;

const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const number = (count) => count.toLocaleString('en');
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? '' : 's'}`;

const { entries, traces, leftOut } = JSON.parse(byId('data').textContent);
entries.sort((a, b) => a.t - b.t || a.s - b.s);

const view = { words: [], shown: entries, page: 0, cited: [] };

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

// A stranger's text, with the characters that were spelled out marked.
function quote(tag, className, text) {
  const node = element(tag, className);
  text.split(SPELLED_OUT).forEach((part, i) => {
    node.append(i % 2 ? element('mark', '', part) : part);
  });
  return node;
}

function badge(label, text = label) {
  const node = quote('span', 'badge', text);
  node.dataset.label = label;
  return node;
}

// Entries

const isRefused = ([, , refused]) => refused;
const isPhase = (entry) => !entry.o;
const stamp = (entry) => ('w' in entry ? new Date(entry.w).toISOString() : '');
const isTrouble = (entry) =>
  (entry.o ?? 'ok') !== 'ok' || entry.f?.length > 0 || entry.lost > 0 || entry.e.some(isRefused);

function duration(ms) {
  if (typeof ms !== 'number') return '';
  return ms < 1000 ? `${ms.toFixed(ms < 10 ? 2 : 0)} ms` : `${(ms / 1000).toFixed(1)} s`;
}

function effectRow([kind, target, refused, times, seq, note]) {
  const remarks = [times > 1 && `${number(times)} times`, note, `seq ${seq}`].filter(Boolean);
  const what = element('div', '', quote('code', '', target), ' ');
  if (refused) what.append(element('b', '', 'refused'), ' ');
  what.append(quote('small', '', remarks.join(' · ')));
  const row = element('div', 'deed', element('span', '', kind), what);
  row.dataset.verb = kind;
  row.classList.toggle('cited', view.cited.includes(seq));
  return row;
}

function effectList(entry) {
  const remarks = [
    entry.loading && `${counted(entry.loading, 'read')} to load code`,
    entry.more && `${number(entry.more)} more, which bellglass show --json lists`,
    entry.lost && 'some were lost',
  ].filter(Boolean);
  if (entry.e.length === 0 && remarks.length === 0) remarks.push('none recorded');
  return element('div', '', ...entry.e.map(effectRow), element('p', 'faint', remarks.join('; ')));
}

function facts(entry) {
  const flags = entry.f?.flatMap(([severity, rule]) => [badge(severity, rule), ' ']) ?? [];
  const rows = [
    ['Tool', entry.n.length > 30 && quote('code', '', entry.n)],
    ['Findings', flags.length > 0 && element('div', '', ...flags)],
    ['Ruling', entry.why && quote('code', '', entry.why)],
    ['Arguments', entry.a && quote('pre', '', entry.a)],
    ['Reply', entry.r && quote('pre', '', entry.r)],
    ['Effects', effectList(entry)],
    [
      'Record',
      quote('span', '', `seq ${entry.s} of ${traces[entry.t]}, at ${stamp(entry) || 'no time'}`),
    ],
  ].filter(([, value]) => value);
  const pair = ([name, value]) => [element('dt', '', name), element('dd', '', value)];
  return element('dl', 'facts', ...rows.flatMap(pair));
}

function summary(entry) {
  const refused = entry.e.filter(isRefused).length;
  const worst = SEVERITIES.find((severity) => entry.f?.some(([own]) => own === severity));
  const aside = entry.n === 'changes' ? 'files that differ at exit' : 'outside any call';
  const brief = isPhase(entry) ? aside : entry.a.slice(0, 200);
  return element(
    'summary',
    '',
    element('time', '', stamp(entry).slice(11, 23)),
    quote(isPhase(entry) ? 'i' : 'code', 'name', entry.n),
    quote(isPhase(entry) ? 'small' : 'code', 'brief', brief),
    entry.e.length > 0 && element('small', '', counted(entry.e.length, 'effect')),
    refused > 0 && badge('refused', `${number(refused)} refused`),
    worst && badge(worst, counted(entry.f.length, 'finding')),
    entry.o && badge(entry.o),
    element('span', 'elapsed', duration(entry.d)),
  );
}

// The details are made when they are first asked for.
function entryRow(entry) {
  const row = element('details', 'entry', summary(entry));
  const fill = () => row.children.length === 1 && row.append(facts(entry));
  row.addEventListener('click', fill);
  row.addEventListener('toggle', fill);
  return row;
}

// Paging

const pageCount = () => Math.max(1, Math.ceil(view.shown.length / PAGE_SIZE));
const day = (entry) => ('w' in entry ? `${stamp(entry).slice(0, 10)}, times in UTC` : 'imported');
const heading = (entry) => `${traces[entry.t]} · ${day(entry)}`;

function rangeText(first, count) {
  const total = number(view.shown.length);
  const range = count ? `${number(first + 1)}–${number(first + count)} of ${total}` : 'No entries';
  const filtered = view.shown.length < entries.length && `${number(entries.length)} unfiltered`;
  const omitted = leftOut > 0 && `${number(leftOut)} more did not fit in this file`;
  return [range, filtered, omitted].filter(Boolean).join(' · ');
}

function showPage(page) {
  view.page = Math.min(Math.max(page || 0, 0), pageCount() - 1);
  const first = view.page * PAGE_SIZE;
  const slice = view.shown.slice(first, first + PAGE_SIZE);
  const rows = slice.flatMap((entry, i) => {
    const isNew = i === 0 || heading(entry) !== heading(slice[i - 1]);
    return [isNew && quote('p', 'divider faint', heading(entry)), entryRow(entry)].filter(Boolean);
  });
  byId('entries').replaceChildren(...rows);
  byId('entries').hidden = rows.length === 0;
  byId('range').textContent = rangeText(first, slice.length);
  byId('paging').hidden = pageCount() === 1;
  Object.assign(byId('page'), { max: pageCount(), value: view.page + 1 });
  byId('previous').setAttribute('aria-disabled', view.page === 0);
  byId('next').setAttribute('aria-disabled', view.page === pageCount() - 1);
  const here = Math.floor(view.page / pagesPerBar());
  all('#overview div').forEach((bar, i) => bar.classList.toggle('here', i === here));
}

const pagesPerBar = () => Math.ceil(pageCount() / OVERVIEW_BARS);

// A bar for each run of pages: as tall as its slowest call, and red where it holds trouble.
function showOverview() {
  const size = pagesPerBar() * PAGE_SIZE;
  const parts = [];
  for (let start = 0; start < view.shown.length; start += size) {
    const part = view.shown.slice(start, start + size);
    const slowest = part.reduce((most, entry) => Math.max(most, entry.d ?? 0), 0);
    parts.push({ start, slowest, trouble: part.findIndex(isTrouble) });
  }
  const tallest = Math.max(0.001, ...parts.map((part) => part.slowest));
  const bars = parts.map(({ start, slowest, trouble }) => {
    const bar = element('div', trouble < 0 ? '' : 'trouble');
    bar.style.height = `${25 + 75 * Math.sqrt(slowest / tallest)}%`;
    bar.title = `From entry ${number(start + 1)}; slowest ${duration(slowest)}`;
    const page = Math.floor((start + Math.max(trouble, 0)) / PAGE_SIZE);
    bar.addEventListener('click', () => showPage(page));
    return bar;
  });
  byId('overview').replaceChildren(...bars);
  byId('overview').hidden = bars.length < 5;
}

// Search and filters

const hasWords = (text) => view.words.every((word) => text.includes(word));

function textOf(entry) {
  const effects = entry.e.map(([kind, target, , , , note]) => `${kind} ${target} ${note ?? ''}`);
  return [entry.n, entry.o, entry.why, entry.a, entry.r, entry.f, effects].join(' ').toLowerCase();
}

function filterTimeline() {
  const [tool, outcome, kind] = ['tool', 'outcome', 'effect'].map((id) => byId(`by-${id}`).value);
  const onlyTrouble = byId('by-trouble').checked;
  view.shown = entries.filter(
    (entry) =>
      (!tool || (entry.n === tool && !isPhase(entry))) &&
      (!outcome || entry.o === outcome) &&
      (!kind || entry.e.some(([own]) => own === kind)) &&
      (!onlyTrouble || isTrouble(entry)) &&
      (view.words.length === 0 || hasWords((entry.text ??= textOf(entry)))),
  );
  showOverview();
  showPage(0);
}

// A section says how much of it is hidden, so that a filtered page never looks clean.
function filterSections() {
  const labels = all('#severities [aria-pressed=true]').map((button) => button.dataset.label);
  for (const section of all('section')) {
    const rows = [...section.querySelectorAll('[data-row]')];
    const anyLabel = section.id !== 'findings' || labels.length === 0;
    for (const row of rows) {
      const isWanted = anyLabel || labels.includes(row.dataset.label);
      row.hidden = !isWanted || !hasWords(row.textContent.toLowerCase());
    }
    const hidden = rows.filter((row) => row.hidden).length;
    section.querySelector('.filtered')?.remove();
    if (hidden > 0) {
      section.append(element('p', 'filtered doubt', `${number(hidden)} hidden by the filter.`));
    }
  }
}

function filterAll() {
  view.words = byId('search').value.toLowerCase().split(/\s+/).filter(Boolean);
  filterSections();
  filterTimeline();
}

function offer(id, values) {
  const choices = [...new Set(values)].sort().slice(0, CHOICES_MAX);
  byId(id).append(...choices.map((value) => new Option(value.slice(0, 60), value)));
}

// From a finding or an oracle to its call

function reveal(entry, cited) {
  if (!view.shown.includes(entry)) {
    for (const control of all('select, #search')) control.value = '';
    byId('by-trouble').checked = false;
    filterAll();
  }
  const place = view.shown.indexOf(entry);
  showPage(Math.floor(place / PAGE_SIZE));
  const row = all('#entries .entry')[place % PAGE_SIZE];
  view.cited = cited;
  row.firstChild.click();
  view.cited = [];
  row.firstChild.focus({ preventScroll: true });
  row.scrollIntoView();
}

function linkCitations() {
  const links = all('.jump');
  const keyOf = ({ dataset }) => `${dataset.trace} ${dataset.phase || dataset.seq}`;
  const targets = new Map(links.map((link) => [keyOf(link), null]));
  for (const entry of entries) {
    const key = `${entry.t} ${isPhase(entry) ? entry.n : entry.s}`;
    if (targets.has(key)) targets.set(key, entry);
  }
  for (const link of links.filter((candidate) => targets.get(keyOf(candidate)))) {
    link.href = '#timeline';
    link.textContent = `Show in the timeline (${link.textContent})`;
    link.addEventListener('click', (event) => {
      event.preventDefault();
      history.pushState(null, '', link.hash);
      reveal(targets.get(keyOf(link)), link.dataset.records.split(',').map(Number));
    });
  }
}

// Keys and controls

function moveFocus(step) {
  const rows = all('#entries summary');
  const place = rows.indexOf(document.activeElement) + step;
  const page = view.page + step;
  if (rows[place] || page < 0 || page >= pageCount()) return rows[place]?.focus();
  showPage(page);
  all('#entries summary')
    .at(step > 0 ? 0 : -1)
    .focus();
}

function onKey(event) {
  const step = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 }[event.key];
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === '/' && !event.target.matches('input, select')) {
    event.preventDefault();
    byId('search').select();
  } else if (step && event.target.matches('#entries summary')) {
    event.preventDefault();
    moveFocus(step);
  }
}

function turnTo(page) {
  showPage(page);
  byId('timeline').scrollIntoView();
}

function toggleSeverity({ target }) {
  if (!target.matches('button')) return;
  target.setAttribute('aria-pressed', target.getAttribute('aria-pressed') !== 'true');
  filterSections();
}

function openForPrint() {
  const closed = all('section:not(#timeline) details:not([open])');
  closed.forEach((details) => (details.open = true));
  const close = () => closed.forEach((details) => (details.open = false));
  addEventListener('afterprint', close, { once: true });
}

function start() {
  const calls = entries.filter((entry) => !isPhase(entry));
  offer('by-tool', calls.map((call) => call.n));
  offer('by-outcome', calls.map((call) => call.o));
  offer('by-effect', entries.flatMap((entry) => entry.e.map(([kind]) => kind)));
  for (const node of all('[data-live]')) node.hidden = false;
  for (const node of all('select, #by-trouble')) node.addEventListener('change', filterTimeline);
  byId('search').addEventListener('input', filterAll);
  byId('severities').addEventListener('click', toggleSeverity);
  byId('previous').addEventListener('click', () => turnTo(view.page - 1));
  byId('next').addEventListener('click', () => turnTo(view.page + 1));
  byId('page').addEventListener('change', ({ target }) => turnTo(parseInt(target.value) - 1));
  addEventListener('keydown', onKey);
  addEventListener('beforeprint', openForPrint);
  linkCitations();
  filterAll();
}

start();
