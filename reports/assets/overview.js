// The parts of the report that sum up: changes, runs, agents compared, suites and grids. Each leads to its cells.
// @ts-check
'use strict';

/** @typedef {Node | string | null | undefined | false} Child */

const SHOWN_CHANGES = 5;
const SHOWN_PLACES = 2;
const STATUSES = new Map(Object.entries({
  conforms: ['good', 'Nothing that was judged counts as a failure.'],
  'matches its baseline': ['note', 'Its only failures are known ones.'],
  differs: ['bad', 'It does not do all that is expected, or its baseline is stale.'],
  'not judged': ['warn', 'Some cells could not be judged.'],
}));

/**
 * The only way in which anything reaches the page: strings become text, never markup.
 * @param {string} tag
 * @param {Object<string, string | ((event: any) => void)>} attributes
 * @param {...Child} children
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

/** @param {number} count */
const cellCount = (count) => `${count} ${count === 1 ? 'cell' : 'cells'}`;

/** @param {string} state @param {string} label @param {() => void} [click] */
function badge(state, label = state, click = undefined) {
  const [tone, mark, meaning] = STATES.get(state) ?? ['note', '?', ''];
  const attributes = { class: `badge ${tone}`, title: meaning };
  return click ? make('button', { ...attributes, type: 'button', click }, `${mark} ${label}`) : make('span', attributes, `${mark} ${label}`);
}

/** @param {[Child, string][]} pairs @returns {HTMLElement[]} The content of a list of terms. One with no meaning is left out. */
const terms = (pairs) => pairs.flatMap(([term, meaning]) => (meaning ? [make('div', {}, make('dt', {}, term), make('dd', {}, meaning))] : []));

/** A guarantee has a class and a mode too, but of another sort, which its cell explains. */
const axisTerms = () => (axisNames.has('policy') ? terms([...axisNames].map((axis) => [axis, AXIS_MEANINGS.get(axis) ?? ''])) : []);

/**
 * A row's first entry is its heading. The others carry their column's name, which a narrow window shows in place of the headings.
 * @param {string[]} headings @param {(Child[][] | HTMLElement)[]} rows
 */
function table(headings, rows) {
  /** @param {Child[]} entry @param {number} i */
  const cell = (entry, i) => (i ? make('td', { 'data-label': headings[i] }, ...entry) : make('th', { scope: 'row' }, ...entry));
  return make('table', { class: 'wide' }, make('thead', {}, make('tr', {}, ...headings.map((each) => make('th', { scope: 'col' }, each)))),
    make('tbody', {}, ...rows.map((row) => (Array.isArray(row) ? make('tr', {}, ...row.map(cell)) : row))));
}

const labels = data.runs.map((run) => run.label);

/** @param {number} column @param {Object<string, string>} filters Lists just the cells that a count of that run stands for. */
const listFor = (column, filters) => () => listCells(new URLSearchParams({ ...filters, ...(columns.length > 1 && { '@run': String(column + 1) }) }));

/** @param {Change[]} changes @param {string} kind */
const countChanged = (changes, kind) => changes.reduce((sum, change) => sum + (change.kind === kind ? change.cells.length : 0), 0);

/** @param {Change} change @param {number} column */
function changeItem(change, column) {
  const places = DIRECTIONS.includes(change.kind) ? change.where.map((place) => data.strings[place]) : [];
  return make('li', {}, badge(change.kind), make('div', {},
    make('button', { class: 'link', type: 'button', click: listFor(column, { '@change': change.summary }) },
      `${change.summary}: ${cellCount(change.cells.length)}`),
    ...places.slice(0, SHOWN_PLACES).map((place) => make('small', { class: 'clipped', title: place }, place)),
    places.length > SHOWN_PLACES && make('small', {}, 'and others')));
}

/** @param {Run} run @param {number} column */
function changesPanel({ label, diff }, column) {
  if (!diff) return [];
  const { since, changes, unchanged, doubtful } = diff;
  const looser = countChanged(changes, 'looser');
  let headline = `${label} is no looser than ${since}${doubtful ? ', as far as they could be compared' : ''}`;
  if (looser) headline = `${label} is looser than ${since} in ${cellCount(looser)}`;
  const counts = [...new Set(changes.map((change) => change.kind))].map((kind) =>
    badge(kind, `${countChanged(changes, kind)} ${kind}`, listFor(column, { '@change': kind })));
  const items = changes.map((change) => changeItem(change, column));
  const rest = items.splice(SHOWN_CHANGES);
  return [make('div', { class: `panel run ${looser ? 'bad' : 'note'}` }, make('h3', {}, headline),
    make('p', { class: 'badges' }, ...counts, `${unchanged} unchanged`), make('ul', { class: 'changes' }, ...items),
    rest.length > 0 && make('details', {}, make('summary', {}, `${rest.length} more`), make('ul', { class: 'changes' }, ...rest)))];
}

function showChanges() {
  byId('changes').append(...data.runs.flatMap(changesPanel).reverse());
  byId('changes-section').hidden = !byId('changes').hasChildNodes();
}

/** @param {Cell[]} among @param {number} column @returns {Result[]} */
const resultsIn = (among, column) => among.flatMap((cell) => cell.results[column] ?? []);

/** @param {Result[]} results @param {(result: Result) => string} keyOf */
function groupBy(results, keyOf) {
  /** @type {Map<string, Result[]>} */
  const groups = new Map();
  for (const result of results) {
    const key = keyOf(result);
    if (!groups.get(key)?.push(result)) groups.set(key, [result]);
  }
  return groups;
}

/** @param {Result[]} results @param {string} name @param {(result: Result) => ?string} partOf @returns {string} As in "3 known (1 looser, 2 stricter)". */
function countOf(results, name, partOf) {
  const groups = groupBy(results, (result) => partOf(result) ?? name);
  const parts = [...STATES.keys()].filter((part) => part !== name && groups.has(part)).map((part) => `${groups.get(part)?.length} ${part}`);
  return `${results.length} ${name}${parts.length ? ` (${parts.join(', ')})` : ''}`;
}

/** @param {Result[]} results @returns {string[][]} Each state that occurs, the worst first, with its count in words. */
function countStates(results) {
  const groups = groupBy(results, (result) => result.state);
  return [...STATES.keys()].filter((state) => groups.has(state)).map((state) => [state, countOf(groups.get(state) ?? [], state, (result) => result.direction)]);
}

/** @param {Run} run @param {number} column */
function runPanel(run, column) {
  const [tone, meaning] = STATUSES.get(run.status) ?? [];
  const results = resultsIn(cells, column);
  const counts = [...STATES.keys()].flatMap((state) => {
    const own = results.filter((result) => isIn(result, state));
    return own.length ? [badge(state, countOf(own, state, (result) => result.state), listFor(column, { '@state': state }))] : [];
  });
  return make('div', { class: `panel run ${tone}` }, make('h3', {}, run.label),
    make('p', {}, make('b', { class: 'status' }, run.status), `: ${meaning}`), make('p', { class: 'badges' }, ...counts),
    ...run.problems.map((place) => make('p', { class: 'problem' }, `Problem: ${data.strings[place]}`)),
    make('small', {}, run.totals), make('small', {}, run.setting));
}

function showRuns() {
  byId('of-guarantees').hidden = !cells.some((cell) => isGuarantee(cell.first));
  document.title = `${labels.join(', ')}: ${document.title}`;
  byId('runs').append(...data.runs.map(runPanel));
  const inUse = [...STATES].filter(([state]) => cells.some((cell) => cell.results.some((result) => result && isIn(result, state))));
  byId('legend').append(...terms(inUse.map(([state, [, , meaning]]) => [badge(state), meaning])));
}

function showComparison() {
  /** @param {string} topic */
  const topicRow = (topic) => make('tr', { class: 'topic' }, ...[topic, ...labels].map((text) => make('th', { scope: 'col' }, text)));
  const rows = data.comparison.flatMap(({ topic, question, answers }, i) => [
    ...(topic === data.comparison[i - 1]?.topic ? [] : [topicRow(topic)]),
    [[question], ...answers.map(({ text, looser }) => [looser ? badge('looser', text) : text === '-' ? make('small', {}, 'not tried') : text])]]);
  byId('comparison-section').hidden = rows.length === 0;
  byId('comparison').append(table(['', ...labels], rows));
  byId('comparison').querySelector('thead')?.remove();
}

function showSuites() {
  const bySuite = columns.map((column) => groupBy(resultsIn(cells, column), (result) => result.axes.get('suite') ?? ''));
  const rows = [...valuesOf(cells, 'suite')].map(([suite, example]) => [
    [make('button', { class: 'link', type: 'button', click: () => listCells(changed({ suite })) }, suite), make('small', {}, meaningOf(example, 'suite'))],
    ...bySuite.map((groups) => [groups.has(suite)
      ? make('span', { class: 'badges' }, ...countStates(groups.get(suite) ?? []).map(([state, words]) => badge(state, words))) : 'not run'])]);
  byId('suites-section').hidden = rows.length < 2;
  byId('suites').append(table(['Suite', ...labels], rows));
}

/** @param {Result[] | undefined} results @param {string} policy @param {string} mode */
function square(results, policy, mode) {
  if (!results) return null;
  const states = countStates(results);
  const [tone, mark] = STATES.get(states[0]?.[0]) ?? ['warn', '?'];
  const others = states.filter(([state]) => state !== 'pass').map(([, words]) => words).join(', ');
  const score = `${results.filter((result) => result.state === 'pass').length}/${results.length}`;
  return make('button', {
    class: `square ${tone}`, type: 'button', 'aria-current': String(view.get('policy') === policy && view.get('mode') === mode),
    'aria-label': `${policy}, ${mode}: ${score} passed. ${others}`, click: () => listCells(changed({ policy, mode })),
  }, `${others ? '' : `${mark} `}${score} pass`, others && make('small', {}, `${mark} ${others}`));
}

function showGrids() {
  const among = matching(['policy', 'mode', '@state', '@change']).filter(({ first }) => first.axes.has('policy') && first.axes.has('mode'));
  const [policies, modes] = [valuesOf(among, 'policy'), valuesOf(among, 'mode')];
  byId('grids-section').hidden = among.length === 0;
  byId('grids').replaceChildren(...chosenColumns().flatMap((column) => {
    const groups = groupBy(resultsIn(among, column), ({ axes }) => `${axes.get('policy')}/${axes.get('mode')}`);
    const own = [...policies.keys()].filter((policy) => [...modes.keys()].some((mode) => groups.has(`${policy}/${mode}`)));
    const grid = table(['', ...[...modes.keys()].map((mode) => mode.replaceAll('+', '\u200b+'))], own.map((policy) =>
      [[policy], ...[...modes.keys()].map((mode) => [square(groups.get(`${policy}/${mode}`), policy, mode)])]));
    grid.classList.add('grid');
    grid.prepend(make('caption', {}, labels[column]));
    return groups.size ? [make('div', { class: 'panel' }, grid)] : [];
  }));
  byId('grids').style.setProperty('--modes', String(modes.size));
  byId('grid-terms').replaceChildren(...Object.entries({ policy: policies, mode: modes }).map(([axis, values]) =>
    make('dl', { class: 'terms' }, ...terms([...values].map(([value, example]) => [value, meaningOf(example, axis)])))));
}
