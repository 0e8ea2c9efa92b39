// The HTML report with empty, huge and awkward profiles, and in other surroundings.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  cellsOf, extentOf, frameOf, listedNames, press, rowOf, termsOf, texts, withReport,
} from './support/browser.js';
import { convert, reportOfMatrixNamed } from './support/laptime.js';
import {
  AWKWARD_NAMES, executor, gpuExecutor, profile, region, times,
} from './support/profiles.js';

const reportOf = (regions) => convert(profile([executor(regions)]), '.html');

test('an empty profile says so', async () => {
  await withReport(convert(profile([]), '.html'), async (page) =>
    assert.equal(await page.textContent('main'), 'No executors were profiled.'));
  await withReport(reportOf([]), async (page) =>
    assert.deepEqual(await texts(page, 'main p'), ['No regions were recorded.']));
});

test('a profile of zeros shows no made-up figure', () => {
  const zeros = profile([executor([region('instant', 0, { calls: 3, bytes: 8 })])],
    { residuals: [[0, 0]] });
  return withReport(convert(zeros, '.html'), async (page) => {
    assert.deepEqual(await cellsOf(page, 'instant'), { Calls: '3', Host: '0', Self: '0' });
    assert.match(await page.textContent('.histogram'), /3 calls that read 0/);
    assert.doesNotMatch(await page.innerHTML('main'), /NaN|undefined|Infinity|null/);
  });
});

test('an estimate without a bound does not claim to be exact', () =>
  withReport(reportOf([region('sampled', 5, { calls: 9, timed_calls: 1 })]), async (page) => {
    assert.equal((await cellsOf(page, 'sampled')).Error, 'unknown');
    assert.equal((await termsOf(page, '.totals'))['Host time'], '~5.00 ms');
  }));

test('an estimate whose bound is null is marked', () => {
  const host = times(5, 9, { error_ms: null });
  return withReport(reportOf([region('lost', 5, { calls: 9, timed_calls: 3, host })]),
    async (page) => {
      const cells = await cellsOf(page, 'lost');
      assert.deepEqual([cells.Host, cells.Error], ['~5.00 ms?', 'unknown']);
    });
});

test('the overview names the slowest rank', () => {
  const ranks = [10, 30].map((ms, rank) => executor([region('step', ms)], { rank }));
  return withReport(convert(profile(ranks), '.html'), async (page) =>
    assert.deepEqual(await termsOf(page, '.totals'), {
      'Host time': '40.0 ms', 'Fastest rank': '10.0 ms', 'Mean rank': '20.0 ms',
      'Slowest rank (1)': '30.0 ms',
    }));
});

test('no figure is cut off, however long', () => {
  const often = region('often', 9e6, { calls: 123456789012345, timed_calls: 9, bytes: 1e18 });
  return withReport(reportOf([often]), async (page) => {
    assert.equal((await cellsOf(page, 'often')).Calls, '123456789012345');
    assert.deepEqual(await page.$$eval('.region td', (cells) => cells
      .filter((cell) => cell.scrollWidth > cell.clientWidth).map((cell) => cell.textContent)), []);
  });
});

test('children that add up to more than their parent stay inside it', () => {
  const children = [region('left', 30), region('right', 90)];
  return withReport(reportOf([region('outer', 50, { children }), region('next', 50)]),
    async (page) => assert.deepEqual(await extentOf(frameOf(page, 'right')), [13, 38]));
});

test('awkward names stay text wherever they appear', () => {
  const all = AWKWARD_NAMES.join();
  const regions = AWKWARD_NAMES.map((name) => region(name, 1, { bytes: 1e6 }));
  const awkward = profile([executor(regions, { label: all, warnings: AWKWARD_NAMES })],
    { metadata: { [all]: all } });
  return withReport(convert(awkward, '.html'), async (page) => {
    assert.deepEqual(await listedNames(page), AWKWARD_NAMES);
    assert.deepEqual(await texts(page, '.frame bdi'), AWKWARD_NAMES);
    assert.deepEqual(await texts(page, '#bandwidth bdi'), AWKWARD_NAMES.slice(0, 10));
    assert.deepEqual(await texts(page, '.warning'), AWKWARD_NAMES.map((one) => `Warning: ${one}`));
    assert.deepEqual(await texts(page, 'h2, #metadata dt, #metadata dd'), [all, all, all]);
    assert.equal(await page.locator('script, img').count(), 2);
    assert.ok((await page.title()).includes('</script><script>'));
  });
});

test('invalid UTF-8 becomes the replacement character', () =>
  withReport(reportOfMatrixNamed(Buffer.from('a\xff\xc3<!--b', 'latin1')), async (page) =>
    assert.match((await termsOf(page, '#metadata')).matrix, /a\ufffd\ufffd<!--b$/)));

test('10,000 regions can all be reached in a small document', () => {
  const children = Array.from({ length: 9999 }, (_, index) => region(`r${index}`, index + 1));
  return withReport(reportOf([region('all', 5e7, { children })]), async (page) => {
    assert.ok(await page.locator('*').count() < 2000);
    assert.deepEqual(await texts(page, '.frame.rest'), ['9999 regions too narrow to draw']);
    await page.$eval('.table-view', (view) => view.scrollTo(0, view.scrollHeight));
    await rowOf(page, 'r9998').click();
    assert.deepEqual(await texts(page, '.path'), ['all > r9998']);
    const sortMs = await page.$eval('th button:text-is("Host")', (heading) => {
      const start = performance.now();
      heading.click();
      return performance.now() - start;
    });
    assert.ok(sortMs < 2000, `sorting took ${sortMs} ms`);
    assert.deepEqual((await listedNames(page)).slice(0, 3), ['all', 'r9998', 'r9997']);
    await page.fill('input', 'r5000');
    assert.deepEqual(await listedNames(page), ['all', 'r5000']);
  });
});

test('regions nested 1,000 deep can be reached and read', () => {
  let children = [];
  for (let level = 1000; level > 0; --level) {
    children = [region(`d${level}`, 2000 - level, { children })];
  }
  return withReport(reportOf(children), async (page) => {
    assert.equal(await page.locator('.frame').count(), 1000);
    await frameOf(page, 'd1000').click();
    assert.deepEqual(await texts(page, '.frame bdi'), ['d997', 'd998', 'd999', 'd1000']);
    const row = rowOf(page, 'd1000');
    assert.equal(await row.locator('.badge').textContent(), 'level 1000');
    assert.ok(await row.locator('.name').evaluate((name) => name.scrollWidth <= name.clientWidth));
    await press(page, 'Fold all');
    assert.deepEqual(await listedNames(page), ['d1']);
  });
});

/** Runs in the page: the lowest WCAG contrast of any text, and the luminance of the page. */
function measureContrast() {
  const luminance = (colour) => colour.match(/[\d.]+/g).slice(0, 3)
    .map((part) => (part <= 10 ? part / 3294 : (part / 269 + 0.052) ** 2.4))
    .reduce((sum, part, index) => sum + part * [0.2126, 0.7152, 0.0722][index], 0);
  const background = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return colour === 'rgba(0, 0, 0, 0)' ? background(element.parentElement) : luminance(colour);
  };
  const contrasts = [...document.querySelectorAll('header *, main *')]
    .filter((element) => [...element.childNodes].some((node) => node instanceof Text))
    .map((element) => {
      const { color, fill } = getComputedStyle(element);
      const text = luminance(element instanceof SVGElement ? fill : color);
      const ratio = (text + 0.05) / (background(element) + 0.05);
      return element.tagName === 'title' ? Infinity : Math.max(ratio, 1 / ratio);
    });
  return { lowest: Math.min(...contrasts), page: background(document.body) };
}

test('it is readable in light and dark, on a phone, under a decimal-comma locale', () =>
  withReport(convert(profile([gpuExecutor()]), '.html'), async (page) => {
    for (const colorScheme of ['light', 'dark']) {
      await page.emulateMedia({ colorScheme });
      const measured = await page.evaluate(measureContrast);
      assert.equal(measured.page < 0.5, colorScheme === 'dark');
      assert.ok(measured.lowest >= 4.5, `contrast of ${measured.lowest} in ${colorScheme}`);
    }
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 400);
    assert.equal((await cellsOf(page, 'spmv')).Device, '60.0 ms');
    assert.doesNotMatch((await texts(page, 'td, dd, svg text')).join(' '), /\d,\d/);
  }, { locale: 'de-DE', viewport: { width: 400, height: 800 } }));
