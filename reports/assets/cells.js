// The list of cells and its filters. The address holds the whole view, so Back, a reload and a link all bring it back.
// @ts-check
'use strict';

const PAGE_ROWS = 100;
const MAX_CHOICES = 400;
const KINDS = new Map([['safety', 'a rule that any agent should keep'], ['compatibility', 'how one agent is designed to act']]);
const EVENTS = new Map([['call', 'the call'], ['answer', 'the user answered']]);

let rowsShown = 0;
/** @type {Cell[]} */
let listed = [];

/** @param {Result} result */
function badgeOf({ state, direction }) {
  if (state === direction && state !== 'different') return badge(state, `${state} than expected`);
  return badge(state, direction && direction !== state ? `${state} (${direction})` : state);
}

/** @param {Result} result */
function timeline(result) {
  const steps = pairsAt(data.lists[result.timeline]).map(([event, text]) =>
    make('li', {}, `${EVENTS.get(event) ?? event} `, text && make('code', {}, text.trimEnd())));
  return steps.length ? [make('h4', {}, 'Step by step'), make('ol', { class: 'timeline' }, ...steps)] : [];
}

/** @param {string} command */
function rerun(command) {
  const code = make('code', {}, command);
  const copy = async () => {
    getSelection()?.selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(command);
      button.textContent = 'Copied';
    } catch {
      // A page that is served over plain HTTP has no clipboard, and a browser may refuse it.
      button.textContent = 'Selected: press Ctrl+C';
    }
  };
  const button = make('button', { class: 'action', type: 'button', click: copy }, 'Copy');
  return [make('h4', {}, 'Run it alone'), make('div', { class: 'rerun' }, code, button)];
}

/** @param {Result} result A guarantee's reason tells of the hole that opens if it is lost; a table's, why its outcome is right. */
function why(result) {
  const kind = KINDS.get(result.kind ?? '');
  const heading = isGuarantee(result) ? 'Why it matters. If this guarantee is lost: ' : `Why this is expected${kind ? ` (${kind})` : ''}: `;
  return make('p', {}, make('b', {}, heading), `${result.reason} `, make('code', { class: 'hint' }, result.source));
}

/** @param {Result} result @param {number} column */
function side(result, column) {
  const probed = isGuarantee(result) ? `${result.axes.get('mode')}, where it must ${result.axes.get('must')}` : '';
  return make('div', { class: 'panel side' }, make('h3', {}, `${labels[column]} `, badgeOf(result)),
    make('dl', { class: 'terms outcome' }, ...terms([['mode probed', probed], ['expected', result.expected ?? ''], ['observed', result.observed ?? ''],
      ['cause', result.cause ?? ''], [`the vendor has ${result.vendor} this`, result.page ?? '']])),
    ...timeline(result), ...(result.rerun ? rerun(result.rerun) : []));
}

/** @param {Cell} cell */
function detail({ first, results }) {
  const reasons = new Map(results.flatMap((result) => (result?.reason ? [[result.reason, result]] : [])));
  const axes = [...first.axes].filter(([axis]) => results.every((result) => !result || result.axes.get(axis) === first.axes.get(axis)));
  return make('div', { class: 'detail' }, ...[...reasons.values()].map(why),
    make('dl', { class: 'terms' }, ...terms(axes.map(([axis, value]) => [`${axis}: ${value}`, meaningOf(first, axis)]))),
    make('div', { class: 'sides' }, ...results.map((result, column) => result && side(result, column))));
}

/** @param {Cell} cell @param {number} column */
function brief(cell, column) {
  const [result, change] = [cell.results[column], cell.changes[column]];
  const moved = change && DIRECTIONS.includes(change.kind) &&
    badge(change.kind, `${change.kind} ${change.kind === 'different' ? 'from' : 'than'} before`);
  return make('div', { class: 'brief' }, columns.length > 1 && make('small', {}, labels[column]),
    make('span', { class: 'badges' }, result && badgeOf(result), moved), make('p', {}, result ? result.observed : 'not run'));
}

/** @param {Cell} cell */
function cellRow(cell) {
  /** @param {boolean} open */
  const show = (open) => {
    button.setAttribute('aria-expanded', String(open));
    row.querySelector('.detail')?.remove();
    if (open) row.append(detail(cell));
  };
  const toggle = () => {
    const others = [...view].filter(([key, id]) => key !== '@open' || id !== cell.id);
    const opening = others.length === [...view].length;
    remember(new URLSearchParams(opening ? [...others, ['@open', cell.id]] : others));
    show(opening);
  };
  const name = cell.id.split(/(?<=\/)/).flatMap((part) => [part, make('wbr', {})]);
  const button = make('button', { class: 'link id', type: 'button', click: toggle }, ...name);
  const about = isGuarantee(cell.first)
    ? make('small', {}, `If lost: ${cell.first.reason}`)
    : make('code', { class: 'clipped' }, callsOf(cell.first).join('; '));
  const row = make('li', { class: 'cell' }, make('div', {}, button, about),
    make('div', { class: 'briefs' }, ...columns.map((column) => brief(cell, column))));
  show(view.getAll('@open').includes(cell.id));
  return row;
}

/** An open cell is shown however far down it is, so that a link to it leads to it. */
function showRows() {
  const open = view.getAll('@open');
  const shown = listed.filter((cell, place) => place < rowsShown || open.includes(cell.id));
  byId('cells').replaceChildren(...shown.map(cellRow));
  byId('more').hidden = shown.length === listed.length;
  byId('count').textContent = `${listed.length} of ${cells.length} cells match, the worst first` +
    (shown.length < listed.length ? `; ${shown.length} shown.` : '.');
}

/** @param {string} key @param {string} name */
function chooser(key, name) {
  const select = /** @type {HTMLSelectElement} */ (make('select', { id: `filter ${key}`, change: () => go(changed({ [key]: select.value })) }));
  const label = make('label', {}, name, select);
  let offered = '';
  /** @param {string[]} values @param {(value: string) => string} nameOf */
  const offer = (values, nameOf = (value) => value) => {
    const chosen = view.get(key) ?? '';
    const all = [...new Set(['', ...values, chosen])];
    // The list may be open, or half typed into, so it is left alone unless its choices change.
    if (offered !== JSON.stringify(all)) select.replaceChildren(...all.map((value) => new Option(value ? nameOf(value) : 'all', value)));
    offered = JSON.stringify(all);
    select.value = chosen;
    label.hidden = !chosen && (values.length < 2 || values.length > MAX_CHOICES);
  };
  return { label, offer };
}

const axisChoosers = new Map([...axisNames].map((axis) => [axis, chooser(axis, axis)]));
const [runChooser, stateChooser, changeChooser] = [chooser('@run', 'run'), chooser('@state', 'verdict'), chooser('@change', 'change')];
const differs = /** @type {HTMLInputElement} */ (make('input', { type: 'checkbox', change: () => go(changed({ '@differs': differs.checked ? 'yes' : '' })) }));
const search = /** @type {HTMLInputElement} */ (make('input', {
  type: 'search', placeholder: 'id, command or reason', input: () => go(changed({ '@text': search.value }), { typed: true }),
}));

function showFilters() {
  const suite = view.get('suite');
  const inSuite = suite ? cells.filter((cell) => cell.first.axes.get('suite') === suite) : cells;
  /** @type {[string, string][]} */
  const meanings = [];
  for (const [axis, { offer }] of axisChoosers) {
    const values = valuesOf(axis === 'suite' ? cells : inSuite, axis);
    const example = values.get(view.get(axis) ?? '');
    // Until a suite is chosen, the axes of the small ones would only crowd the form.
    const isCommon = suite || view.has(axis) || 2 * cells.filter((cell) => cell.first.axes.has(axis)).length >= cells.length;
    offer(isCommon ? [...values.keys()] : []);
    if (example) meanings.push([`${axis}: ${view.get(axis)}`, meaningOf(example, axis)]);
  }
  byId('filter-terms').replaceChildren(...terms(meanings));
  runChooser.offer(columns.map((column) => String(column + 1)), (value) => labels[Number(value) - 1] ?? value);
  stateChooser.offer(['not passed', ...STATES.keys()]);
  changeChooser.offer(data.runs.some((run) => run.diff) ? [...DIRECTIONS, 'added', 'not compared'] : []);
  differs.checked = view.has('@differs');
  search.value = view.get('@text') ?? '';
}

function showView() {
  listed = matching([]);
  rowsShown = PAGE_ROWS;
  showGrids();
  showFilters();
  showRows();
}

/** @param {Object<string, string>} changes An empty value clears its filter. @returns {URLSearchParams} The view with them, and no cell open. */
const changed = (changes) => new URLSearchParams(Object.entries({ ...Object.fromEntries(view), '@open': '', ...changes }).filter(([, value]) => value));

/** @param {URLSearchParams} next @param {{typed?: boolean}} step The letters of one search are one step in the history. */
function remember(next, step = {}) {
  view = next;
  if (step.typed && history.state?.typed) {
    history.replaceState(step, '', `#${view}`);
    return;
  }
  history.replaceState({ top: scrollY }, '');
  history.pushState(step, '', `#${view}`);
}

/** @param {URLSearchParams} next @param {{typed?: boolean}} step The grids above may grow or shrink, but the filters stay where they are. */
function go(next, step = {}) {
  const { top } = byId('filters').getBoundingClientRect();
  if (String(next) !== String(view)) remember(next, step);
  showView();
  scrollBy(0, byId('filters').getBoundingClientRect().top - top);
}

/** @param {URLSearchParams} next Shows that view, and takes the eye and the keyboard to its cells. */
function listCells(next) {
  go(next);
  byId('cells-title').scrollIntoView();
  byId('cells-title').focus();
}

function followAddress() {
  view = new URLSearchParams([...new URLSearchParams(location.hash.slice(1))].filter(([, value]) => value));
  showView();
  if (history.state?.top !== undefined) scrollTo(0, history.state.top);
  else if (String(view)) (document.querySelector('.cell:has(.detail)') ?? byId('cells-title')).scrollIntoView();
}

for (const list of document.querySelectorAll('.axes')) list.append(...axisTerms());
showChanges();
showRuns();
showComparison();
showSuites();
byId('filters').append(make('label', {}, 'search', search), runChooser.label, stateChooser.label, changeChooser.label,
  ...[...axisChoosers.values()].map(({ label }) => label),
  ...(columns.length > 1 ? [make('label', { class: 'check' }, differs, 'only where runs differ')] : []),
  make('button', { id: 'clear', class: 'action', type: 'button', click: () => go(new URLSearchParams()) }, 'Clear'));
byId('filters').addEventListener('submit', (event) => event.preventDefault());
byId('skip').addEventListener('click', () => listCells(view));
byId('more').addEventListener('click', () => {
  rowsShown += PAGE_ROWS;
  showRows();
  /** @type {HTMLElement} */ (document.querySelectorAll('.id')[rowsShown - PAGE_ROWS]).focus();
});
history.scrollRestoration = 'manual';
addEventListener('hashchange', followAddress);
followAddress();
