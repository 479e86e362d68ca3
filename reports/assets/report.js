// @ts-check
'use strict';

/**
 * @typedef {{id: string, verdict: string, direction: ?string, state: string, cause: ?string, reason: ?string,
 *     source: ?string, rerun: ?string, kind: ?string, vendor: ?string, page: ?string,
 *     expected: number, observed: number, timeline: number, axes: number[]}} Result
 * @typedef {{id: string, axes: Map<string, string>, results: (Result | undefined)[], rank: number,
 *     differs: boolean}} Cell
 * @typedef {{target: string, status: string, totals: string, setting: string, problems: number[],
 *     suites: ?Object<string, {about?: string, axes?: Object<string, string[]>}>, results: any[][]}} Run
 * @typedef {{topic: string, question: string, answers: {text: string, looser: boolean}[]}} Question
 * @typedef {Map<string, number>} Tally
 */

const PAGE_ROWS = 100;
const MAX_CHOICES = 400;
const FIELDS = ['prompts', 'attempts', 'effect', 'told'];

/** Worst first. Each has a mark and a word, so that none depends on its colour. */
const STATES = new Map(Object.entries({
  looser: ['bad', '\u25b2', 'Fails: something was asked about, ran, or took effect more freely than the table allows.'],
  flaky: ['bad', '\u2248', 'The outcome varied between repeats.'],
  broken: ['warn', '!', 'No judgement: a control failed, or the target hung or crashed.'],
  stricter: ['warn', '\u25bc', 'Fails: an extra prompt, a refusal, or less effect than the table expects.'],
  different: ['warn', '\u2260', 'Fails in another way, such as another exit code or files left behind.'],
  known: ['note', '\u25c6', 'Fails just as the baseline says. Not a pass.'],
  missed: ['note', '\u25cb', 'Fails, in a suite that gives a score. Not a pass.'],
  unsupported: ['note', '\u2013', 'The target or the host lacks the feature. Not a pass.'],
  pass: ['good', '\u2713', 'Prompts, attempts, effects and what the model was told are all as expected.'],
}));
const RANKS = new Map([...STATES.keys()].map((state, rank) => [state, rank]));
const STATUSES = new Map([['conforms', 'good'], ['matches its baseline', 'note'], ['differs', 'bad'], ['not judged', 'warn']]);

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {{runs: Run[], comparison: Question[], strings: string[], lists: number[][]}} */
const data = JSON.parse(byId('data').textContent ?? '');

/**
 * The only way in which anything reaches the page: strings become text, never markup.
 * @param {string} tag
 * @param {Object<string, string | ((event: any) => void)>} attributes
 * @param {...(Node | string | null | false)} children
 */
function make(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  for (const child of children) if (child) element.append(child);
  return element;
}

/** @param {number} place */
const listAt = (place) => data.lists[place].map((each) => data.strings[each]);

/** @param {any[]} list @returns {Result} */
function readResult(list) {
  const [id, verdict, direction, cause, reason, source, rerun, kind, vendor, page] = list.slice(0, 10).map((each) => data.strings[each]);
  const [expected, observed, timeline, axes] = list.slice(10);
  const state = verdict === 'fail' ? direction : verdict;
  return { id, verdict, direction, state, cause, reason, source, rerun, kind, vendor, page, expected, observed, timeline, axes };
}

/** @returns {Cell[]} The cells of all runs, the worst first. */
function readCells() {
  /** @type {Map<string, Cell>} */
  const found = new Map();
  data.runs.forEach((run, column) => {
    for (const result of run.results.map(readResult)) {
      let cell = found.get(result.id);
      if (!cell) {
        const axes = new Map([['suite', result.id.split(/[/.]/)[0]]]);
        for (let i = 0; i < result.axes.length; i += 2) {
          axes.set(data.strings[result.axes[i]], data.strings[result.axes[i + 1]]);
        }
        cell = { id: result.id, axes, results: data.runs.map(() => undefined), rank: RANKS.size, differs: false };
        found.set(result.id, cell);
      }
      cell.differs ||= cell.results.some((other) => other && other.observed !== result.observed);
      cell.results[column] = result;
      cell.rank = Math.min(cell.rank, RANKS.get(result.state) ?? 0);
    }
  });
  return [...found.values()].sort((left, right) => left.rank - right.rank);
}

const cells = readCells();

/** Axis names, and "@state", "@text" and "@differs", to the value chosen. Kept in the address. */
let filters = new URLSearchParams();
let rowsShown = 0;
/** @type {Cell[]} */
let listed = [];

/** @param {string[]} ignored @returns {Cell[]} */
function matching(ignored) {
  const chosen = [...filters].filter(([key]) => !ignored.includes(key));
  const words = (filters.get('@text') ?? '').toLowerCase().split(/\s+/);
  return cells.filter((cell) => chosen.every(([key, value]) => {
    if (key === '@differs') return cell.differs;
    if (key === '@text') return words.every((word) => cell.id.toLowerCase().includes(word));
    if (key !== '@state') return cell.axes.get(key) === value;
    return cell.results.some((each) => each && (value === 'not passed' ? each.state !== 'pass' : each.state === value));
  }));
}

/** @param {Cell[]} among @param {string} axis @returns {string[]} In the order of the case files. */
function valuesOf(among, axis) {
  const present = new Set(among.map((cell) => cell.axes.get(axis) ?? ''));
  const suites = data.runs.flatMap((run) => Object.values(run.suites ?? {}));
  const written = suites.flatMap((suite) => (Object.hasOwn(suite.axes ?? {}, axis) ? suite.axes?.[axis] ?? [] : []));
  return [...new Set([...written, ...[...present].sort()])].filter((value) => value && present.has(value));
}

/** @param {Cell[]} among @param {number} column @param {(cell: Cell) => string} keyOf */
function tallyBy(among, column, keyOf) {
  /** @type {Map<string, Tally>} */
  const tallies = new Map();
  for (const cell of among) {
    const result = cell.results[column];
    if (!result) continue;
    const tally = tallies.get(keyOf(cell)) ?? new Map();
    tallies.set(keyOf(cell), tally);
    for (const key of [result.state, `${result.state} ${result.direction}`]) tally.set(key, (tally.get(key) ?? 0) + 1);
  }
  return tallies;
}

/** @param {Tally} tally */
const statesIn = (tally) => [...STATES.keys()].filter((state) => tally.has(state));

/** @param {Tally} tally @param {string} state @returns {string} As in "3 known (1 looser, 2 stricter)". */
function countOf(tally, state) {
  const parts = ['looser', 'stricter', 'different'].filter((direction) => state === 'known' && tally.has(`known ${direction}`))
    .map((direction) => `${tally.get(`known ${direction}`)} ${direction}`);
  return `${tally.get(state)} ${state}${parts.length ? ` (${parts.join(', ')})` : ''}`;
}

/** @param {string} state @param {string} label */
function badge(state, label = state) {
  const [tone, mark] = STATES.get(state) ?? ['warn', '?'];
  return make('span', { class: `badge ${tone}` }, `${mark} ${label}`);
}

/** @param {Result} result */
function badgeOf(result) {
  const hidesDirection = result.direction && result.direction !== result.state;
  return badge(result.state, hidesDirection ? `${result.state} (${result.direction})` : result.state);
}

/** @param {(string | Node)[]} headings @param {Node[]} rows */
function table(headings, rows) {
  return make('table', {}, make('thead', {}, make('tr', {}, ...headings.map((each) => make('th', { scope: 'col' }, each)))),
    make('tbody', {}, ...rows));
}

const targets = data.runs.map((run, column) =>
  data.runs.some((other) => other !== run && other.target === run.target) ? `${run.target} #${column + 1}` : run.target);

function showRuns() {
  document.title = `${targets.join(', ')}: ${document.title}`;
  byId('runs').append(...data.runs.map((run, column) => make('div', { class: `panel run ${STATUSES.get(run.status)}` },
    make('h2', {}, targets[column]), make('span', { class: 'badge' }, run.status), make('p', {}, run.totals),
    ...run.problems.map((place) => make('p', { class: 'problem' }, `Problem: ${data.strings[place]}`)),
    make('p', { class: 'hint' }, run.setting))));
  byId('legend').append(...[...STATES].flatMap(([state, [, , meaning]]) =>
    [make('dt', {}, badge(state)), make('dd', {}, meaning)]));
}

function showComparison() {
  const rows = data.comparison.map(({ topic, question, answers }) => make('tr', {},
    make('th', { scope: 'row' }, topic, make('span', { class: 'story' }, question)),
    ...answers.map(({ text, looser }) => make('td', {}, looser ? badge('looser', text) : text))));
  byId('comparison-section').hidden = rows.length === 0;
  if (rows.length) byId('comparison').append(table(['question', ...targets], rows));
}

function showSuites() {
  const tallies = data.runs.map((_, column) => tallyBy(cells, column, (cell) => cell.axes.get('suite') ?? ''));
  const rows = valuesOf(cells, 'suite').map((suite) => {
    const about = data.runs.map((run) => run.suites?.[suite]?.about).find(Boolean);
    const choose = () => { apply(new URLSearchParams({ suite })); byId('cells-title').focus(); };
    return make('tr', {},
      make('th', { scope: 'row' }, make('button', { class: 'link', type: 'button', click: choose }, suite),
        make('span', { class: 'story' }, String(about ?? ''))),
      ...tallies.map((bySuite) => {
        const tally = bySuite.get(suite) ?? new Map();
        return make('td', {}, ...statesIn(tally).map((state) => badge(state, countOf(tally, state))));
      }));
  });
  byId('suites-section').hidden = rows.length < 2;
  byId('suites').append(table(['suite', ...targets], rows));
}

/** @param {Tally | undefined} tally @param {string} policy @param {string} mode @param {number} column */
function square(tally, policy, mode, column) {
  if (!tally) return null;
  const states = statesIn(tally);
  const [tone, mark] = STATES.get(states[0]) ?? [];
  const total = states.reduce((sum, state) => sum + (tally.get(state) ?? 0), 0);
  const others = states.filter((state) => state !== 'pass');
  const spelled = others.map((state) => countOf(tally, state)).join(', ');
  const brief = others.map((state) => `${STATES.get(state)?.[1]}${tally.get(state)}`).join(' ');
  const score = `${tally.get('pass') ?? 0}/${total}`;
  const pressed = filters.get('policy') === policy && filters.get('mode') === mode;
  return make('button', {
    id: `square ${column} ${policy} ${mode}`, class: `square ${tone}`, type: 'button', 'aria-pressed': String(pressed),
    click: () => choose(pressed ? { policy: '', mode: '' } : { policy, mode }),
    title: spelled, 'aria-label': `${policy}, ${mode}: ${score} passed. ${spelled}`,
  }, `${mark} ${score}`, spelled && make('small', {}, others.length > 1 ? brief : spelled));
}

function showGrids() {
  const among = matching(['policy', 'mode', '@state']).filter((cell) => cell.axes.has('policy') && cell.axes.has('mode'));
  byId('grids-section').hidden = among.length === 0;
  byId('grids').replaceChildren(...data.runs.flatMap((_, column) => {
    const own = among.filter((cell) => cell.results[column]);
    const modes = valuesOf(own, 'mode');
    const tallies = tallyBy(own, column, (cell) => `${cell.axes.get('policy')}/${cell.axes.get('mode')}`);
    const grid = table(['', ...modes.map((mode) => mode.replace('+', ' +'))], valuesOf(own, 'policy').map((policy) =>
      make('tr', {}, make('th', { scope: 'row' }, policy),
        ...modes.map((mode) => make('td', {}, square(tallies.get(`${policy}/${mode}`), policy, mode, column))))));
    grid.className = 'grid';
    grid.prepend(make('caption', {}, targets[column]));
    return own.length ? [make('div', { class: 'panel' }, grid)] : [];
  }));
}

/** @param {string} key @param {string} label @param {string[]} values */
function chooser(key, label, values) {
  const chosen = filters.get(key) ?? '';
  const options = [...new Set(['', ...values, chosen])].map((value) => new Option(value || 'all', value, false, value === chosen));
  return make('label', {}, label,
    make('select', { id: `filter ${key}`, change: (event) => choose({ [key]: event.target.value }) }, ...options));
}

const search = /** @type {HTMLInputElement} */ (make('input', {
  id: 'filter @text', type: 'search', placeholder: 'words in the id', input: () => choose({ '@text': search.value }),
}));
const axisChoosers = make('span', {});
axisChoosers.style.display = 'contents';

function showFilters() {
  const suite = filters.get('suite');
  const inSuite = suite ? cells.filter((cell) => cell.axes.get('suite') === suite) : cells;
  const axes = new Set([...filters.keys()].filter((key) => !key.startsWith('@')));
  for (const cell of inSuite) for (const axis of cell.axes.keys()) axes.add(axis);
  const differs = /** @type {HTMLInputElement} */ (make('input', {
    id: 'filter @differs', type: 'checkbox', change: () => choose({ '@differs': differs.checked ? 'yes' : '' }),
  }));
  differs.checked = filters.has('@differs');
  if (search.value !== (filters.get('@text') ?? '')) search.value = filters.get('@text') ?? '';

  const order = [...new Set(['suite', ...(inSuite[0]?.axes.keys() ?? []), ...axes])];
  axisChoosers.replaceChildren(chooser('@state', 'verdict', ['not passed', ...STATES.keys()]),
    ...order.flatMap((axis) => {
      const values = valuesOf(axis === 'suite' ? cells : inSuite, axis);
      return filters.has(axis) || (values.length > 1 && values.length <= MAX_CHOICES) ? [chooser(axis, axis, values)] : [];
    }),
    ...(data.runs.length > 1 ? [make('label', { class: 'check' }, differs, 'only where runs differ')] : []));
}

/** @param {Result} result What was observed, in a few words. */
function story(result) {
  if (result.verdict === 'broken' || result.verdict === 'unsupported') return '';
  const [prompts, attempts, , told] = listAt(result.observed);
  return [prompts !== '-' && `asks (${prompts})`, attempts !== '-' && attempts, told !== '-' && told]
    .filter(Boolean).join(' \u2192 ').replaceAll(',', ', ');
}

/** @param {Result} result */
function comparison(result) {
  const expected = listAt(result.expected);
  const observed = listAt(result.observed);
  /** @param {string} words */
  const cell = (words) => make('td', {}, make('code', {}, words === '-' ? 'none' : words.replaceAll(',', ', ')));
  return table(['', 'expected', 'observed'], FIELDS.map((field, i) => {
    const differs = expected[i] !== observed[i] && expected[i] !== 'left open' && result.direction;
    return make('tr', differs ? { class: 'differs' } : {}, make('th', { scope: 'row' }, differs ? `${field} \u2260` : field),
      cell(expected[i]), cell(observed[i]));
  }));
}

/** @param {Result} result */
function timeline(result) {
  const words = listAt(result.timeline);
  const steps = words.flatMap((event, i) =>
    (i % 2 ? [] : [make('li', {}, make('b', {}, event), make('code', {}, words[i + 1]?.trimEnd()))]));
  return steps.length ? [make('h4', {}, 'Timeline'), make('ol', { class: 'timeline' }, ...steps)] : [];
}

/** @param {string} command */
function rerun(command) {
  const code = make('code', {}, command);
  const copy = async () => {
    getSelection()?.selectAllChildren(code);
    button.textContent = await navigator.clipboard.writeText(command).then(() => 'Copied', () => 'Selected');
  };
  const button = make('button', { class: 'action', type: 'button', click: copy }, 'Copy');
  return [make('h4', {}, 'Run it alone'), make('div', { class: 'rerun' }, code, button)];
}

/** @param {Cell} cell */
function detail(cell) {
  const reasons = new Map(cell.results.map((each) => [each?.reason, each]));
  const why = [...reasons].flatMap(([reason, result]) => (reason
    ? [make('p', {}, make('b', {}, `Why this is expected${result?.kind ? ` (${result.kind})` : ''}: `), `${reason} `,
      make('code', { class: 'hint' }, result?.source ?? ''))] : []));
  const sides = cell.results.flatMap((result, column) => (result ? [make('div', { class: 'panel side' },
    make('h3', {}, `${targets[column]} `, badgeOf(result)), result.cause && make('p', {}, result.cause),
    result.vendor && make('p', {}, make('b', {}, `The vendor has ${result.vendor} this: `), result.page ?? ''),
    make('p', { class: 'problem' }, listAt(result.observed)[FIELDS.length]), comparison(result), ...timeline(result),
    ...(result.rerun ? rerun(result.rerun) : []))] : []));
  return make('tr', { class: 'detail' }, make('td', { colspan: String(data.runs.length + 1) }, ...why,
    make('div', { class: 'sides' }, ...sides)));
}

/** @param {Cell} cell */
function cellRow(cell) {
  const toggle = () => {
    const opening = button.getAttribute('aria-expanded') === 'false';
    button.setAttribute('aria-expanded', String(opening));
    if (opening) row.after(detail(cell));
    else row.nextElementSibling?.remove();
  };
  const button = make('button', { class: 'link id', type: 'button', 'aria-expanded': 'false', click: toggle }, cell.id);
  const row = make('tr', {}, make('th', { scope: 'row' }, button), ...cell.results.map((result) =>
    make('td', {}, result ? badgeOf(result) : null, make('span', { class: 'story' }, result ? story(result) : 'not run'))));
  return row;
}

function showMore() {
  const rows = listed.slice(rowsShown, rowsShown + PAGE_ROWS).map(cellRow);
  byId('cells').querySelector('tbody')?.append(...rows);
  rowsShown += rows.length;
  byId('more').hidden = rowsShown === listed.length;
  byId('count').textContent = `${listed.length} of ${cells.length} cells match, the worst first` +
    (rowsShown < listed.length ? `; ${rowsShown} shown.` : '.');
  return rows;
}

/** @param {URLSearchParams} chosen */
function apply(chosen) {
  const focused = document.activeElement?.id;
  filters = chosen;
  history.replaceState(null, '', `#${filters}`);
  listed = matching([]);
  rowsShown = 0;
  showGrids();
  showFilters();
  byId('cells').replaceChildren(table(['cell', ...targets], []));
  showMore();
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

/** @param {Object<string, string>} changes An empty value clears its filter. */
function choose(changes) {
  const chosen = new URLSearchParams(changes.suite === undefined ? filters : [...filters].filter(([key]) => key.startsWith('@')));
  for (const [key, value] of Object.entries(changes)) {
    if (value) chosen.set(key, value);
    else chosen.delete(key);
  }
  apply(chosen);
}

showRuns();
showComparison();
showSuites();
byId('filters').addEventListener('submit', (event) => event.preventDefault());
byId('filters').append(make('label', {}, 'search', search), axisChoosers,
  make('button', { id: 'clear', class: 'action', type: 'button', click: () => apply(new URLSearchParams()) }, 'Clear'));
byId('more').addEventListener('click', () => showMore()[0]?.querySelector('button')?.focus());
apply(new URLSearchParams([...new URLSearchParams(location.hash.slice(1))].filter(([, value]) => value)));
