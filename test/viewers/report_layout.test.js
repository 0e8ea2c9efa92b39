// The HTML report on paper and on narrow screens.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  isInside, press, printedLines, rowOf, showClock, texts, withReport,
} from './support/browser.js';
import { convert } from './support/laptime.js';
import { executor, gpuExecutor, profile, region, times, wideRegions } from './support/profiles.js';

/** Two ranks of a GPU run, which have every column there is. */
function gpuRanks() {
  const slow = region('slow', 3, { bytes: 7e4, flops: 7e4, device: times(10) });
  return [0, 1].map((rank) => {
    const one = gpuExecutor();
    return { ...one, rank, regions: [...one.regions, slow] };
  });
}

/** Scrolls through the table, and gives the text of its headings and of each row. */
const linesOnScreen = (page) => page.$eval('.table-view', async (view) => {
  const lines = new Set();
  for (let top = 0; top < view.scrollHeight; top += view.clientHeight) {
    view.scrollTop = top;
    view.dispatchEvent(new Event('scroll'));
    for (const { cells } of view.querySelectorAll('thead tr, .region')) {
      const [label, ...figures] = cells;
      const name = label.querySelector('.name') ?? label;
      lines.add([name, ...label.querySelectorAll('.badge'), ...figures]
        .map(({ textContent }) => textContent).filter(Boolean).join(' '));
    }
  }
  return [...lines];
});

async function linesOfAllColumns(page) {
  const lines = [];
  for (const name of await texts(page, '[aria-label="Columns"] button')) {
    await press(page, name);
    lines.push(...await linesOnScreen(page));
  }
  return lines;
}

test('a PDF holds every row and column of every executor, whatever the screen shows', () =>
  withReport(convert(profile([...gpuRanks(), executor(wideRegions())]), '.html'), async (page) => {
    const expected = await linesOfAllColumns(page);
    await showClock(page, 'Host');
    expected.push(...await linesOfAllColumns(page));
    await page.click('#sections button:text-is("host")');
    expected.push(...await linesOfAllColumns(page));
    assert.ok(expected.length > 2 * 125 + 5 * 8, `${expected.length} lines`);
    assert.ok(expected.some((line) => line.includes(' 0.007')));
    await page.fill('input', 'k1');
    await press(page, 'Fold all');
    for (const format of ['A4', 'Letter']) {
      const printed = await printedLines(page, format);
      assert.deepEqual(expected.filter((line) => !printed.includes(line)), []);
    }
    assert.equal(await page.locator('#paper *').count(), 0);
  }));

test('paper keeps the bars, and has the full names', () => {
  const name = `Solver<${'Matrix<double, int>, '.repeat(4)}Last>::apply`;
  const regions = [region(name, 10, { bytes: 1e6 })];
  return withReport(convert(profile([executor(regions)]), '.html'), async (page) => {
    assert.ok((await printedLines(page)).join('').replaceAll(' ', '')
      .includes(name.replaceAll(' ', '')));
    await page.emulateMedia({ media: 'print' });
    for (const mark of ['.bar', '.share', '.frame']) {
      assert.equal(await page.locator(`#paper ${mark}`).first()
        .evaluate((one) => one.offsetWidth > 0 && getComputedStyle(one).printColorAdjust), 'exact');
    }
  }, {});
});

/** Runs in the page: the texts that stick out of their card, other than in a view that scrolls. */
const textsOutsideCards = () => [...document.querySelectorAll('.card :is(.figure, text, p, dd)')]
  .filter((element) => {
    const range = document.createRange();
    range.selectNodeContents(element);
    const [box, card] = [range, element.closest('.card')].map((one) => one.getBoundingClientRect());
    return box.width > 0 && (box.left < card.left || box.right > card.right);
  }).map(({ textContent }) => textContent);

const residuals = [[0, 1], [1e5, 1e-12]];
const gpuReport = convert(profile([gpuExecutor()], { residuals }), '.html');

test('labels stay inside their cards at every width', () => {
  const alone = gpuExecutor();
  alone.regions[0].children.length = 1;
  return withReport(convert(profile([alone], { residuals }), '.html'), async (page) => {
    assert.match(await page.textContent('#bandwidth .figure'), /may fit in cache$/);
    for (const width of [320, 390, 601, 768, 960, 1280, 1920]) {
      await page.setViewportSize({ width, height: 800 });
      assert.deepEqual(await page.evaluate(textsOutsideCards), [], `at ${width} px`);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width);
    }
  }, {});
});

test('a phone shows whole figures, keeps the names in view and has legible axes', () =>
  withReport(gpuReport, async (page) => {
    const row = rowOf(page, 'spmv');
    assert.ok(await isInside(row.locator('td:text-is("60.0 ms")').first(), '.table-view'));
    await page.$eval('.table-view', (view) => view.scrollTo(view.scrollWidth, 0));
    assert.ok(await isInside(row.locator('td').last(), '.table-view'));
    assert.ok(await isInside(row.locator('.name'), '.table-view'));
    const heights = await page.$$eval('.plot text',
      (labels) => labels.map((label) => label.getBoundingClientRect().height).filter(Boolean));
    assert.ok(heights.length > 10 && Math.min(...heights) >= 11, `heights of ${heights}`);
  }, { viewport: { width: 390, height: 844 } }));
