// Opens reports in headless Chromium. Shared by the tests and the benchmark.
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { chromium } = require('playwright-core');

const launch = () => chromium.launch({
  executablePath: execFileSync('sh', ['-c', 'command -v chromium']).toString().trim(),
});

// The words are folders, and options that may name another format.
function writeReport(file, ...words) {
  const output = fs.openSync(file, 'w');
  execFileSync(process.env.PERMATRIX, ['report', '--format', 'html', ...words], { stdio: ['ignore', output, 'inherit'] });
  fs.closeSync(output);
  return `file://${file}`;
}

// A copy of a folder of results, with its cells replaced by what `change` makes of them.
function derive(from, to, change, facts = {}) {
  const results = change(fs.readFileSync(path.join(from, 'results.jsonl'), 'utf8').trim().split('\n').map(JSON.parse));
  const run = { ...JSON.parse(fs.readFileSync(path.join(from, 'run.json'))), cells: results.length, ...facts };
  fs.mkdirSync(to);
  fs.writeFileSync(path.join(to, 'run.json'), JSON.stringify(run));
  fs.writeFileSync(path.join(to, 'results.jsonl'), results.map((each) => `${JSON.stringify(each)}\n`).join(''));
  return to;
}

// That many cells, each with a class, a command and an output of its own kind.
const multiply = (count) => (results) => Array.from({ length: count }, (_, index) => {
  const cell = structuredClone(results[index % results.length]);
  const name = `${cell.axes.class}-${Math.floor(index / results.length)}`;
  cell.id = cell.id.replace(`/${cell.axes.class}/`, `/${name}/`);
  cell.axes.class = name;
  cell.rerun = `permatrix run --only ${cell.id}`;
  cell.timeline.at(-1).text += ` ${index}`;
  return cell;
});

module.exports = { launch, writeReport, derive, multiply };
