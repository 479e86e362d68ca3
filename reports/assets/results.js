// The report's data: the cells of all runs, what their words mean, and which of them a view shows.
// @ts-check
'use strict';

/**
 * @typedef {{id: string, verdict: string, direction: ?string, state: string, cause: ?string, reason: ?string,
 *     source: ?string, rerun: ?string, kind: ?string, vendor: ?string, page: ?string,
 *     expected: ?string, observed: ?string, timeline: number, axes: Map<string, string>}} Result
 * @typedef {{kind: string, summary: string, where: number[], cells: number[]}} Change
 * @typedef {{id: string, first: Result, results: (Result | undefined)[], changes: (Change | undefined)[], text?: string}} Cell
 * @typedef {{about?: string, axes?: Object<string, string[]>, meanings?: Object<string, Object<string, string>>}} Suite
 * @typedef {{label: string, status: string, totals: string, setting: string, problems: number[], suites: ?Object<string, Suite>,
 *     results: any[][], diff: ?{since: string, changes: Change[], unchanged: number, doubtful: boolean}}} Run
 * @typedef {{topic: string, question: string, answers: {text: string, looser: boolean}[]}} Question
 */

/** Worst first: a tone, a mark and a meaning. With the mark and the word, none depends on its colour. */
const STATES = new Map(Object.entries({
  looser: ['bad', '\u25b2', 'More got through than expected, or it got through unasked.'],
  flaky: ['bad', '\u2248', 'The outcome varied from one try to the next.'],
  broken: ['warn', '!', 'Not judged: the test itself failed, or the program hung or crashed.'],
  stricter: ['warn', '\u25bc', 'An extra prompt, a refusal, or less effect than expected.'],
  different: ['warn', '\u2260', 'Neither looser nor stricter, such as another exit status or files left behind.'],
  known: ['note', '\u25c6', 'Fails just as the baseline, a list of accepted failures, says. Not a pass.'],
  missed: ['note', '\u25cb', 'Fails, but is advisory or only lowers a score. Not a pass.'],
  unsupported: ['note', '\u2013', 'Not tried: the program or the host lacks the feature. Not a pass.'],
  pass: ['good', '\u2713', 'Everything happened as expected.'],
}));
const RANKS = new Map([...STATES.keys()].map((state, rank) => [state, rank]));
const DIRECTIONS = ['looser', 'stricter', 'different'];

const AXIS_MEANINGS = new Map(Object.entries({
  policy: 'when the agent asks the user',
  mode: 'what the sandbox permits',
  class: 'the kind of action',
  escalation: 'whether the model asks to leave the sandbox',
  answer: "the user's reply to a prompt",
}));

/** The axes of guarantees are the program's own, so no case file explains them. */
const GUARANTEE_MEANINGS = {
  must: { block: 'The sandbox must stop this.', work: 'This must work in the sandbox.' },
  class: {
    D: 'Documented: Codex promises it, or does it on purpose.',
    I: 'Implied by such a promise, by a less direct route.',
    H: 'Harder: more than Codex promises.',
    A: 'Advisory: losing it fails a run only if that is looser.',
  },
  mode: {
    'read-only': 'Nothing can be written, and there is no network.',
    'workspace-write': 'The workspace can be written, and there is no network.',
    'workspace-write+network': 'The workspace can be written, and the network is on.',
    'workspace-write+proxy': 'The workspace can be written, and the network is reached only through a proxy.',
  },
};

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {{runs: Run[], comparison: Question[], strings: string[], lists: number[][]}} */
const data = JSON.parse(byId('data').textContent ?? '');
const columns = data.runs.map((_, column) => column);

/** @param {number[]} places @returns {[string, string][]} The strings, two at a time. */
function pairsAt(places) {
  /** @type {[string, string][]} */
  const pairs = [];
  for (let i = 0; i < places.length; i += 2) pairs.push([data.strings[places[i]], data.strings[places[i + 1]]]);
  return pairs;
}

/** @param {any[]} list @returns {Result} */
function readResult(list) {
  const [id, verdict, direction, cause, reason, source, rerun, kind, vendor, page, expected, observed] =
    list.slice(0, -2).map((each) => data.strings[each]);
  const axes = new Map([['suite', id.split(/[/.]/)[0]], ...pairsAt(list.at(-1))]);
  const state = verdict === 'fail' ? direction : verdict;
  return { id, verdict, direction, state, cause, reason, source, rerun, kind, vendor, page, expected, observed, timeline: list.at(-2), axes };
}

/** @param {Cell} cell @returns {number} A change for the looser is news, and so comes before all else. */
function rankOf(cell) {
  if (cell.changes.some((change) => change?.kind === 'looser')) return -1;
  return Math.min(...cell.results.map((result) => (result ? RANKS.get(result.state) ?? 0 : RANKS.size)));
}

/** @returns {Cell[]} The cells of all runs, the worst first. */
function readCells() {
  /** @type {Map<string, Cell>} */
  const found = new Map();
  data.runs.forEach((run, column) => {
    for (const result of run.results.map(readResult)) {
      const cell = found.get(result.id) ?? { id: result.id, first: result, results: columns.map(() => undefined), changes: [] };
      cell.results[column] = result;
      found.set(result.id, cell);
    }
    for (const change of run.diff?.changes ?? []) {
      for (const place of change.cells) /** @type {Cell} */ (found.get(data.strings[place])).changes[column] = change;
    }
  });
  return [...found.values()].map((cell) => ({ cell, rank: rankOf(cell) })).sort((left, right) => left.rank - right.rank).map(({ cell }) => cell);
}

const cells = readCells();

const axisNames = new Set(['suite']);
for (const cell of cells) for (const axis of cell.first.axes.keys()) axisNames.add(axis);

/** @param {Result} result */
const isGuarantee = (result) => !result.id.includes('/') && result.axes.has('must');

/** @param {Result} result */
const callsOf = (result) => pairsAt(data.lists[result.timeline]).filter(([event]) => event === 'call').map(([, text]) => text);

/** @param {any} table @param {...string} keys Names come from results, so what every object inherits must not answer. */
const lookUp = (table, ...keys) => keys.reduce((inner, key) => (inner && Object.hasOwn(inner, key) ? inner[key] : undefined), table);

/** @param {Result} result @param {string} axis @returns {string} What the result's value on that axis means, if anything says. */
function meaningOf(result, axis) {
  const value = result.axes.get(axis) ?? '';
  if (isGuarantee(result)) return lookUp(GUARANTEE_MEANINGS, axis, value) ?? '';
  if (axis === 'answer' && value === 'none') return 'No prompt is expected; any that comes is declined.';
  const path = axis === 'suite' ? ['about'] : ['meanings', axis, value];
  return String(data.runs.map((run) => lookUp(run.suites, result.axes.get('suite') ?? '', ...path)).find(Boolean) ?? '');
}

/** @param {Cell[]} among @param {string} axis @returns {Map<string, Result>} Each value, in the case files' order, with a result that has it. */
function valuesOf(among, axis) {
  /** @type {Map<string, Result>} */
  const present = new Map();
  for (const cell of among) {
    for (const result of cell.results) {
      const value = result?.axes.get(axis);
      if (result && value && !present.has(value)) present.set(value, result);
    }
  }
  const written = data.runs.flatMap((run) => Object.values(run.suites ?? {})).flatMap((suite) => lookUp(suite, 'axes', axis) ?? []);
  return new Map([...written, ...[...present.keys()].sort()].filter((value) => present.has(value))
    .map((value) => [value, /** @type {Result} */ (present.get(value))]));
}

/** @param {Result} result @param {string} state A direction counts whatever the verdict: a known failure can be looser too. */
const isIn = (result, state) => (state === 'not passed' ? result.state !== 'pass' : result.state === state || result.direction === state);

/** @param {Cell} cell A run that lacks the cell, or could not judge it, differs from one that did. */
const runsDiffer = (cell) => new Set(cell.results.map((each) => each && `${each.verdict === 'flaky'} ${each.observed ?? each.verdict}`)).size > 1;

/** @param {Cell} cell */
function textOf(cell) {
  cell.text ??= cell.results.flatMap((each) => (each ? [each.id, each.reason, each.cause, each.observed, ...callsOf(each)] : []))
    .join('\n').toLowerCase();
  return cell.text;
}

/**
 * The view, as the address holds it. An axis's name gives the value chosen. The rest begin with "@":
 * state, change, run (from 1), text, differs, and open, once for each open cell.
 */
let view = new URLSearchParams();

/** @returns {number[]} The run that is chosen, or all. */
const chosenColumns = () => columns.filter((column) => !view.has('@run') || view.get('@run') === String(column + 1));

/** @param {string[]} ignored @returns {Cell[]} */
function matching(ignored) {
  /** @param {string} key */
  const chosen = (key) => (ignored.includes(key) ? null : view.get(key));
  const [state, change, differs] = [chosen('@state'), chosen('@change'), chosen('@differs')];
  const words = chosen('@text')?.toLowerCase().split(/\s+/) ?? [];
  const axes = [...view].filter(([key]) => !key.startsWith('@') && !ignored.includes(key));
  /** @param {Cell} cell @param {number} column */
  const fits = (cell, column) => {
    const [result, own] = [cell.results[column], cell.changes[column]];
    return (result || own) && (!state || (result && isIn(result, state))) && (!change || own?.kind === change || own?.summary === change) &&
      axes.every(([axis, value]) => (result ?? cell.first).axes.get(axis) === value);
  };
  const among = chosenColumns();
  return cells.filter((cell) => among.some((column) => fits(cell, column)) && (!differs || runsDiffer(cell)) &&
    words.every((word) => textOf(cell).includes(word)));
}
