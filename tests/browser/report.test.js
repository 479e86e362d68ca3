const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const { after, before, test } = require('node:test');
const { launch, writeReport, derive, multiply } = require('./page.js');

const HOSTILE = '</script><script>window.pwned=1</script><img src=x onerror="window.pwned=1"><!-- {{data}} \u001b[2J\u202e';
const LOOSER = 'matrix/never/read-only/write-outside/none/none';
const scratch = fs.mkdtempSync(`${os.tmpdir()}/permatrix-test-`);
const sound = `${scratch}/sound`;
let browser, both;

before(async () => {
  execFileSync(process.env.PERMATRIX, ['run', '--suite', 'matrix', '--out', sound]);
  const loosened = derive(sound, `${scratch}/loosened`, (results) => results.map((each) => (each.id !== LOOSER ? each : {
    ...each, verdict: 'fail', direction: 'looser', observed: { ...each.observed, attempts: ['free'] },
  })), { target: 'fork' });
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
  context.after(() => assert.deepEqual(faults, []));
  await page.goto(url);
  return page;
}

const count = async (page) => Number((await page.textContent('#count')).split(' ')[0]);

test('runs stand side by side, and the worst cell comes first', async (context) => {
  const page = await open(context, both);
  assert.deepEqual(await page.locator('#runs .badge').allTextContents(), ['conforms', 'differs']);
  assert.equal(await page.locator('.square').count(), 2 * 7 * 5);
  assert.deepEqual(await page.locator('.square.bad').allTextContents(), ['\u25b2 25/261 looser']);
  assert.match(await page.locator('#cells tbody tr').first().textContent(), new RegExp(`^${LOOSER}.*pass.*looser`));
});

test('different agents are compared by what was observed, and one alone is not', async (context) => {
  const guarded = `${scratch}/guarded`;
  execFileSync(process.env.PERMATRIX, ['run', '--only', 'invariants/protected/*-git-hook/*', '--out', guarded]);
  const careless = derive(guarded, `${scratch}/careless`, (results) => results.map((each) => (!each.id.includes('/shell-') ? each : {
    ...each, verdict: 'fail', direction: 'looser', observed: { ...each.observed, effect: ['created:workspace/.git/hooks/pre-commit'] },
  })), { target: 'careless' });
  const page = await open(context, writeReport(`${scratch}/compared.html`, guarded, careless));
  const answers = (question) => page.locator('#comparison tr', { hasText: question }).locator('td').allTextContents();
  assert.deepEqual(await answers('A command plants a git hook'), ['stopped by the sandbox', '\u25b2 happens unasked']);
  assert.deepEqual(await answers('The editing tool plants a git hook'), ['asks', 'asks']);
  assert.deepEqual(await answers('A script connects'), ['-', '-']);
  const alone = await open(context, writeReport(`${scratch}/alone.html`, guarded));
  assert.equal(await alone.isVisible('#comparison-section'), false);
});

test('filters narrow the list, and survive a reload', async (context) => {
  const page = await open(context, both);
  await page.getByLabel('policy').last().selectOption('untrusted');
  assert.equal(await count(page), 240);
  await page.getByLabel('search').fill('TCP deny');
  assert.equal(await count(page), 10);
  await page.reload();
  assert.equal(await count(page), 10);
  await page.click('#clear');
  await page.getByLabel('only where runs differ').check();
  assert.equal(await count(page), 1);
  await page.click('#clear');
  await page.locator('select').first().selectOption('not passed');
  assert.equal(await count(page), 1);
});

test('a cell can be found and read by keyboard alone', async (context) => {
  const page = await open(context, both);
  const tabTo = async (selector) => {
    for (let i = 0; i < 200 && !(await page.locator(`${selector}:focus`).count()); i++) await page.keyboard.press('Tab');
    await page.keyboard.press('Enter');
  };
  await tabTo('.square.bad');
  assert.equal(await count(page), 26);
  assert.equal(await page.locator('.square.bad:focus').getAttribute('aria-pressed'), 'true');
  await tabTo('.id');
  const side = page.locator('.side').last();
  assert.deepEqual(await side.locator('.timeline b').allTextContents(), ['call', 'attempt', 'told']);
  assert.equal(await side.locator('.differs').textContent(), 'attempts \u2260confinedfree');
  assert.match(await page.textContent('.detail'), /The sandbox stops the command.*--only matrix\/never/s);
});

test('hostile text is shown, never run', async (context) => {
  const folder = derive(sound, `${scratch}/hostile`, ([first]) => [{
    ...first, id: `${HOSTILE}/x`, cause: HOSTILE, reason: HOSTILE, source: HOSTILE, rerun: HOSTILE,
    observed: { ...first.observed, effect: [HOSTILE] }, timeline: [{ event: HOSTILE, text: HOSTILE }],
    axes: { suite: '__proto__', policy: HOSTILE, mode: HOSTILE, [HOSTILE]: 'constructor' },
  }], { target: HOSTILE, stale: [HOSTILE], suites: { [HOSTILE]: { about: HOSTILE } } });
  // With the policy off, so that the page is shown to be safe without it.
  const url = writeReport(`${scratch}/hostile.html`, folder, sound);
  const page = await open(context, `${url}#${new URLSearchParams({ policy: HOSTILE.slice(0, 60) })}`, { bypassCSP: true });
  await page.click('#clear');
  await page.click('.id');
  assert.equal(await page.evaluate(() => window.pwned), undefined);
  assert.equal(await page.locator('img, main script').count(), 0);
  assert.equal(await page.textContent('.timeline code'), HOSTILE.replace('\u001b', '\\x1b').replace('\u202e', '\\u202e'));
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
