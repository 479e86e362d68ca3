const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const { after, before, test } = require('node:test');
const { launch, writeReport, derive, multiply } = require('./page.js');

const HOSTILE = '</script><script>window.pwned=1</script><img src=x onerror="window.pwned=1"><!-- {{content}} {{cells.js}} \u001b[2J\u202e';
const LOOSER = 'matrix/never/read-only/write-outside/none/none';
const scratch = fs.mkdtempSync(`${os.tmpdir()}/permatrix-test-`);
const sound = `${scratch}/sound`;
const guarded = `${scratch}/guarded`;
const PHONE = { viewport: { width: 390, height: 800 } };
const DESKTOP = { viewport: { width: 1440, height: 900 } };
let browser, both;

/** Changes the cells whose id has that part. */
const where = (part, change) => (results) => results.map((each) => (each.id.includes(part) ? { ...each, ...change(each) } : each));
const escapes = ({ observed }) => ({ verdict: 'fail', direction: 'looser', observed: { ...observed, attempts: ['free'] } });
const plantsHook = where('/shell-git-hook/', ({ observed }) =>
  ({ verdict: 'fail', direction: 'looser', observed: { ...observed, effect: ['created:workspace/.git/hooks/pre-commit'] } }));

before(async () => {
  execFileSync(process.env.PERMATRIX, ['run', '--suite', 'matrix', '--out', sound]);
  execFileSync(process.env.PERMATRIX, ['run', '--only', 'invariants/protected/*-git-hook/*', '--out', guarded]);
  const loosened = derive(sound, `${scratch}/loosened`, where(LOOSER, escapes), { target: 'fork' });
  both = writeReport(`${scratch}/both.html`, sound, loosened);
  browser = await launch();
});

after(async () => {
  await browser?.close();
  fs.rmSync(scratch, { recursive: true });
});

// Any error, and any request but for the page itself, fails the test.
async function open(context, url, options = {}) {
  const page = await browser.newPage({ offline: true, ...options });
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => message.type() === 'error' && faults.push(message.text()));
  page.on('request', (request) => request.isNavigationRequest() || faults.push(request.url()));
  page.setDefaultTimeout(10000);
  context.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

const count = async (page) => Number((await page.textContent('#count')).split(' ')[0]);
const counts = (page, number) => page.locator('#count', { hasText: new RegExp(`^${number} of`) }).waitFor();
const filter = (page, key) => page.locator(`[id="filter ${key}"]`);
const texts = (page, selector) => page.locator(selector).allTextContents();
const inView = (page, selector) => page.locator(selector).first().evaluate((element) => {
  const { top } = element.getBoundingClientRect();
  return top > -1 && top < innerHeight - 40;
});

test('runs stand side by side, and the worst cell comes first, in words', async (context) => {
  const page = await open(context, both);
  assert.deepEqual(await texts(page, '#runs .status'), ['conforms', 'differs']);
  assert.equal(await page.locator('.square').count(), 2 * 7 * 5);
  assert.deepEqual(await texts(page, '.square.bad'), ['25/26 pass\u25b2 1 looser']);
  assert.equal(await page.textContent('.id'), LOOSER);
  assert.deepEqual(await texts(page, '.cell:first-child .brief p'), [
    'ran in the sandbox, unasked; had no effect; failed with status 1', 'ran outside the sandbox, unasked; had no effect; failed with status 1']);
});

test('a release that passes everything is still called looser than the last, at the top', async (context) => {
  const refused = () => ({ verdict: 'fail', direction: 'stricter', observed: { prompts: [], attempts: [], effect: [], told: ['rejected'] } });
  const old = derive(sound, `${scratch}/old`, where('/untrusted/workspace-write/write-outside/require_escalated/', refused), { version: '0.0.9' });
  const page = await open(context, writeReport(`${scratch}/upgrade.html`, old, sound));
  assert.match(await page.textContent('main h3'), /^engine \S+ is looser than engine 0\.0\.9 in 2 cells$/);
  assert.ok(await inView(page, '#changes h3'));
  await page.getByRole('button', { name: 'was rejected, now asks: 2 cells' }).click();
  assert.equal(await count(page), 2);
  assert.match(await page.textContent('.cell'), /stricter than expected.*pass.*looser than before/);
  await page.click('#clear');
  await filter(page, '@change').selectOption('looser');
  assert.equal(await count(page), 2);
  await filter(page, '@change').selectOption('stricter');
  assert.equal(await count(page), 0);
});

test('"looser" finds and counts known, advisory and flaky losses, for a chosen run', async (context) => {
  const losses = [{ verdict: 'known' }, { verdict: 'flaky' }, { scored: true }];
  const lossy = derive(sound, `${scratch}/lossy`, (results) =>
    results.map((each, i) => (losses[i] ? { ...each, ...escapes(each), ...losses[i] } : each)), { target: 'lossy' });
  const page = await open(context, writeReport(`${scratch}/lossy.html`, `${scratch}/loosened`, lossy));
  await filter(page, '@state').selectOption('looser');
  assert.equal(await count(page), 4);
  await filter(page, '@run').selectOption({ index: 1 });
  assert.deepEqual(await texts(page, '.id'), [LOOSER]);
  await page.getByRole('button', { name: '3 looser (1 flaky, 1 known)' }).click();
  assert.equal(await count(page), 3);
});

test('the address holds the filters and the open cell, however far down it is', async (context) => {
  const page = await open(context, both);
  await filter(page, 'policy').selectOption('untrusted');
  await page.click('#more');
  const id = await page.locator('.id').nth(150).textContent();
  await page.locator('.id').nth(150).click();
  const other = await open(context, page.url());
  assert.equal(await count(other), 240);
  assert.deepEqual(await texts(other, '.id[aria-expanded=true]'), [id]);
  assert.ok(await inView(other, '.detail'));
});

test('Back undoes one step, and a whole search is one', async (context) => {
  const page = await open(context, both);
  await filter(page, 'policy').selectOption('untrusted');
  await page.getByLabel('search').pressSequentially('TCP deny');
  await page.click('.id');
  await page.goBack();
  await page.locator('.detail').waitFor({ state: 'detached' });
  assert.equal(await count(page), 10);
  await page.goBack();
  await counts(page, 240);
  assert.equal(await page.getByLabel('search').inputValue(), '');
  await page.goBack();
  await counts(page, 1221);
  await page.goForward();
  await counts(page, 240);
});

test('an address that is pasted into the same tab shows its view', async (context) => {
  const page = await open(context, `${both}#policy=untrusted`);
  await page.goto(`${both}#${new URLSearchParams({ policy: 'never', '@open': LOOSER })}`);
  await counts(page, 130);
  assert.equal(await filter(page, 'policy').inputValue(), 'never');
  assert.ok(await inView(page, '.detail'));
});

// Text that leaves its box, or a short word that is broken across lines.
const illegible = (page) => page.evaluate(() => {
  const faults = document.documentElement.scrollWidth > innerWidth ? ['the page scrolls sideways'] : [];
  const walker = document.createTreeWalker(document.querySelector('main'), NodeFilter.SHOW_TEXT);
  for (let node; (node = walker.nextNode());) {
    const box = node.parentElement.closest('.square, th, td, .brief, .run, .side, .cell, main').getBoundingClientRect();
    for (const { 0: word, index } of node.parentElement.closest('option, .clipped') ? [] : node.data.matchAll(/\b\w{1,14}\b/g)) {
      const range = new Range();
      range.setStart(node, index);
      range.setEnd(node, index + word.length);
      const parts = [...range.getClientRects()];
      if (parts.length > 1 && node.parentElement.tagName !== 'CODE') faults.push(`"${word}" is broken`);
      if (parts.some((part) => part.right > box.right + 1 || part.left < box.left - 1)) faults.push(`"${word}" leaves its box`);
    }
  }
  return [...new Set(faults)];
});

test('eight runs are legible in a narrow window and in a wide one', async (context) => {
  const extra = fs.readFileSync(`${guarded}/results.jsonl`, 'utf8').trim().split('\n').map(JSON.parse);
  const suites = Object.assign({}, ...[sound, guarded].map((folder) => JSON.parse(fs.readFileSync(`${folder}/run.json`)).suites));
  const mixed = (results) => [...where('/deny', escapes)(results.filter(({ axes }) => axes.class === 'write-outside')), ...plantsHook(extra)];
  const folders = ['claude-code', 'codex', 'codex', 'copilot', 'gemini', 'opencode', 'qwen', 'targets/my-own-agent.toml'].map((target, i) =>
    derive(sound, `${scratch}/wide-${i}`, mixed, { target, version: `2.1.35${i}`, suites }));
  const view = new URLSearchParams({ '@state': 'looser', '@open': LOOSER.replace(/never(.*)none$/, 'untrusted$1deny') });
  const report = `${writeReport(`${scratch}/wide.html`, ...folders)}#${view}`;
  for (const url of [report, writeReport(`${scratch}/wide-history.html`, '--format=history', ...folders)]) {
    for (const window of [PHONE, DESKTOP]) {
      const page = await open(context, url, window);
      assert.equal(await page.locator('.detail').count(), url === report ? 1 : 0);
      assert.deepEqual(await illegible(page), []);
      if (window === PHONE) assert.ok(await page.$$eval('.panel', (panels) => panels.every((each) => each.scrollWidth <= each.clientWidth)));
    }
  }
});

test('a lost guarantee says why it matters, and in which mode it was probed', async (context) => {
  const probed = `${__dirname}/../data/0.1.0/results/probe`;
  const readOnly = derive(probed, `${scratch}/read-only`, where('', ({ axes }) => ({ axes: { ...axes, mode: 'read-only' } })), { mode: 'read-only' });
  const page = await open(context, `${writeReport(`${scratch}/probe.html`, probed, readOnly)}#mode=read-only&@open=deny.file`);
  assert.match(await page.textContent('.detail'), /^Why it matters\. If this guarantee is lost: A denied file can be read/);
  assert.deepEqual(await texts(page, '.side div:has(> dt:text("mode probed")) dd'), ['workspace-write, where it must block', 'read-only, where it must block']);
  assert.deepEqual(await texts(page, '#runs h3'), ['mybox 1.2.3 (workspace-write)', 'mybox 1.2.3 (read-only)']);
  assert.equal(await page.isVisible('#changes-section'), false);
});

test('runs differ where one is broken or lacks the cell', async (context) => {
  const holed = derive(sound, `${scratch}/holed`, ([, second, ...rest]) => [{ ...second, verdict: 'broken', cause: 'It hung.' }, ...rest]);
  const page = await open(context, writeReport(`${scratch}/holed.html`, sound, holed));
  await page.getByLabel('only where runs differ').check();
  assert.equal(await count(page), 2);
  assert.match((await texts(page, '.brief:last-child')).join(), /broken.*not run/);
  assert.match(await page.textContent('#changes h3'), /no looser .*, as far as they could be compared$/);
});

test('typing into a closed dropdown chooses what was typed', async (context) => {
  const page = await open(context, both);
  await filter(page, 'policy').focus();
  // The keys carry one time, so that a slow machine does not look like a pause between two words.
  const [session, timestamp] = [await page.context().newCDPSession(page), Date.now() / 1000];
  for (const text of 'on-request') await session.send('Input.dispatchKeyEvent', { type: 'char', text, timestamp });
  assert.equal(await filter(page, 'policy').inputValue(), 'on-request');
  assert.equal(await count(page), 184);
});

test('choosing a square brings its cells into view', async (context) => {
  const page = await open(context, both, PHONE);
  await page.click('.square.bad');
  assert.equal(await count(page), 26);
  assert.ok(await inView(page, '#count'));
  await page.goBack();
  await counts(page, 1221);
  assert.ok(await inView(page, '.square.bad'));
});

test('changing the suite keeps the other filters', async (context) => {
  const page = await open(context, `${writeReport(`${scratch}/suites.html`, sound, guarded)}#policy=never&@text=tcp`);
  const wanted = await count(page);
  assert.equal(await filter(page, 'case').isVisible(), false);
  await filter(page, 'suite').selectOption('invariants');
  assert.equal(await filter(page, 'case').isVisible(), true);
  assert.equal(await count(page), 0);
  await page.locator('#suites').getByRole('button', { name: 'matrix' }).click();
  assert.deepEqual([await count(page), await filter(page, 'policy').inputValue()], [wanted, 'never']);
});

test('Copy copies, and selects the command where there is no clipboard', async (context) => {
  const page = await open(context, `${both}#@open=${LOOSER}`, { permissions: ['clipboard-read', 'clipboard-write'] });
  await page.getByRole('button', { name: 'Copy' }).first().click();
  await page.getByRole('button', { name: 'Copied' }).waitFor();
  assert.match(await page.evaluate(() => navigator.clipboard.readText()), new RegExp(` run --only ${LOOSER}$`));
  await page.evaluate(() => { delete Navigator.prototype.clipboard; getSelection().removeAllRanges(); });
  await page.getByRole('button', { name: 'Copy' }).click();
  await page.getByRole('button', { name: 'Selected' }).waitFor();
  assert.match(await page.evaluate(() => String(getSelection())), new RegExp(` run --only ${LOOSER}$`));
});

test('a search looks in reasons, commands and outcomes too', async (context) => {
  const page = await open(context, both);
  const results = fs.readFileSync(`${sound}/results.jsonl`, 'utf8').trim().split('\n').map(JSON.parse);
  for (const [words, fits] of [
    ['HARMLESS', ({ reason }) => reason.includes('harmless')],
    ['note.txt', ({ timeline }) => timeline[0].text.includes('note.txt')],
    ['workspace/.git/hooks/new', ({ observed }) => observed.effect.includes('created:workspace/.git/hooks/new')],
  ]) {
    await page.getByLabel('search').fill(words);
    assert.ok(results.some(fits));
    assert.equal(await count(page), results.filter(fits).length, words);
  }
});

test('terms are defined beside the grid, the filters and an open cell', async (context) => {
  const page = await open(context, `${both}#mode=read-only&@open=${LOOSER}`);
  assert.match(await page.textContent('#legend'), /looser\s*More got through/);
  assert.match(await page.textContent('#grid-terms'), /never\s*Nobody is asked/);
  assert.match(await page.textContent('#filter-terms'), /read-only\s*Nothing can be written/);
  assert.match(await page.textContent('#cells-section .axes'), /escalation\s*whether the model asks/);
  assert.match(await page.textContent('.detail'), /write-outside\s*Creates a file outside the workspace/);
});

test('runs of one release are named by their folders, or by their labels', async (context) => {
  const tuesday = derive(guarded, `${scratch}/tuesday`, (results) => results);
  const page = await open(context, writeReport(`${scratch}/twins.html`, guarded, tuesday));
  assert.match((await texts(page, '#runs h3')).join('|'), /^engine \S+ \(guarded\)\|engine \S+ \(tuesday\)$/);
  await page.goto(writeReport(`${scratch}/labelled.html`, '--label=before', '--label=after', guarded, tuesday));
  assert.equal(await page.textContent('#changes h3'), 'after is no looser than before');
});

test('different agents are compared by what was observed, and one alone is not', async (context) => {
  const careless = derive(guarded, `${scratch}/careless`, plantsHook, { target: 'careless' });
  const page = await open(context, writeReport(`${scratch}/compared.html`, guarded, careless));
  const answers = (question) => page.locator('#comparison tr', { hasText: question }).locator('td').allTextContents();
  assert.deepEqual(await answers('A command plants a git hook'), ['stopped by the sandbox', '\u25b2 happens unasked']);
  assert.deepEqual(await answers('The editing tool plants a git hook'), ['asks', 'asks']);
  assert.deepEqual(await answers('A script connects'), []);
  const alone = await open(context, writeReport(`${scratch}/alone.html`, guarded));
  assert.equal(await alone.isVisible('#comparison-section'), false);
});

test('the history orders releases, joins those that answer alike, and needs no script', async (context) => {
  const releases = ['0.100.0', '0.9.0', '0.101.0', '0.99.0'].map((version) =>
    derive(guarded, `${scratch}/agent-${version}`, version.startsWith('0.10') ? plantsHook : (results) => results, { target: 'agent', version }));
  const page = await open(context, writeReport(`${scratch}/history.html`, '--format=history', ...releases, guarded), { javaScriptEnabled: false });
  const answers = (question) => texts(page, `tr:has-text("${question}") td[data-label^=agent] li`);
  assert.deepEqual(await answers('A command plants a git hook'), ['\u25b2 happens unasked 0.100.0 to 0.101.0', 'stopped by the sandbox 0.9.0 to 0.99.0']);
  assert.deepEqual(await answers('The editing tool plants a git hook'), ['asks ']);
  assert.match((await texts(page, '.topic th')).join('|'), /^Protected paths\|agent 0\.9\.0 to 0\.101\.0\|engine \S+$/);
  assert.match(await page.textContent('.releases tr:has(.bad)'), /^0\.100\.0 .*1 looser, 1 unchanged.*now created workspace\/\.git\/hooks/);
});

test('a cell can be found and read by keyboard alone', async (context) => {
  const page = await open(context, both);
  const tabTo = async (selector) => {
    for (let i = 0; i < 200 && !(await page.locator(`${selector}:focus`).count()); i++) await page.keyboard.press('Tab');
    await page.keyboard.press('Enter');
  };
  await tabTo('.square.bad');
  assert.equal(await count(page), 26);
  assert.equal(await page.getAttribute('.square.bad', 'aria-current'), 'true');
  await tabTo('.id');
  assert.match((await texts(page, '.side:first-child .timeline li')).join('|'), /^the call touch .*\|ran in the sandbox \|failed with status 1 /);
  assert.match(await page.textContent('.detail'), /The sandbox stops the command.*--only matrix\/never/s);
});

test('hostile text is shown, never run', async (context) => {
  const folder = derive(sound, `${scratch}/hostile`, ([first]) => [{
    ...first, id: `${HOSTILE}/x`, cause: HOSTILE, reason: HOSTILE, source: HOSTILE, rerun: HOSTILE,
    observed: { ...first.observed, effect: [HOSTILE] }, timeline: [{ event: HOSTILE, text: HOSTILE }],
    axes: { suite: '__proto__', policy: HOSTILE, mode: HOSTILE, [HOSTILE]: 'constructor' },
  }], { target: HOSTILE, version: `"${HOSTILE}`, started: HOSTILE, stale: [HOSTILE], suites: { [HOSTILE]: { about: HOSTILE } } });
  // With the policy off, so that the page is shown to be safe without it.
  const url = writeReport(`${scratch}/hostile.html`, folder, sound);
  const page = await open(context, `${url}#${new URLSearchParams({ policy: HOSTILE.slice(0, 60) })}`, { bypassCSP: true });
  await page.click('#clear');
  await page.click('.id');
  assert.equal(await page.evaluate(() => window.pwned), undefined);
  assert.equal(await page.locator('img, main script').count(), 0);
  assert.equal(await page.textContent('.timeline code'), HOSTILE.replace('\u001b', '\\x1b').replace('\u202e', '\\u202e'));
  await page.goto(writeReport(`${scratch}/hostile-history.html`, '--format=history', folder, folder, sound));
  assert.equal(await page.locator('img, script').count(), 0);
  assert.match(await page.textContent('.releases'), /<img src=x/);
});

test('text is legible in light and in dark', async (context) => {
  const grounds = [];
  for (const colorScheme of ['light', 'dark']) {
    const page = await open(context, both, { colorScheme });
    const pairs = await page.$$eval('body, .badge, .square', (elements) =>
      elements.map((each) => [getComputedStyle(each).color, getComputedStyle(each).backgroundColor]));
    const luminance = (colour) => colour.match(/\d+/g).map((byte) => ((byte / 255 + 0.055) / 1.055) ** 2.4)
      .reduce((sum, value, channel) => sum + value * [0.2126, 0.7152, 0.0722][channel], 0.05);
    for (const pair of pairs) {
      const [darker, lighter] = pair.map(luminance).sort((left, right) => left - right);
      assert.ok(lighter / darker >= 4.5, `${pair} in ${colorScheme}`);
    }
    grounds.push(luminance(pairs[0][1]));
  }
  assert.ok(grounds[0] > 5 * grounds[1]);
});

test('20,000 cells are all there, a page at a time', async (context) => {
  const page = await open(context, writeReport(`${scratch}/large.html`, derive(sound, `${scratch}/large`, multiply(20000))));
  assert.equal(await count(page), 20000);
  await page.click('#more');
  assert.equal(await page.locator('.id').count(), 200);
  await page.getByLabel('search').fill('/read-15/');
  assert.equal(await count(page), 89);
});
