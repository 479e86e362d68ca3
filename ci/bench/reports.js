// @ts-check
// Makes a run of 20,000 cells from the one in FOLDER/small, and times its HTML page.
const { launch, writeReport, derive, multiply } = require('../../tests/browser/page.js');

/** @param {number[]} times */
const median = (times) => times.sort((left, right) => left - right)[times.length >> 1];

/** @param {string} folder */
async function main(folder) {
  const url = writeReport(`${folder}/large.html`, derive(`${folder}/small`, `${folder}/large`, multiply(20000)));
  const browser = await launch();
  const opening = [];
  const filtering = [];
  for (const policy of ['never', 'untrusted', 'on-request', 'never', 'untrusted']) {
    const page = await browser.newPage();
    await page.goto(url);
    opening.push(await page.evaluate('new Promise((done) => requestAnimationFrame(() => done(performance.now())))'));
    filtering.push(await page.evaluate(`(() => {
      const start = performance.now();
      go(changed({ policy: '${policy}' }));
      document.body.offsetHeight;
      return performance.now() - start;
    })()`));
    await page.close();
  }
  await browser.close();
  console.log(median(opening), median(filtering));
}

main(process.argv[2]);
