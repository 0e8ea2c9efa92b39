// What the HTML report shows, and that its controls work.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import {
  cellsOf, extentOf, frameOf, listedNames, press, rowOf, showClock, termsOf, texts, withReport,
} from './support/browser.js';
import { convert, solve } from './support/laptime.js';
import { executor, gpuExecutor, profile, region } from './support/profiles.js';

const gpuProfile = profile([gpuExecutor()],
  { metadata: { solver: 'cg', rows: 1234567, x: 1 / 3 } });
const gpuReport = convert(gpuProfile, '.html');
const RUN_ORDER = ['solve', 'dot', 'spmv', 'axpy', 'tiny', 'recorded', 'output'];
const oneLine = (text) => text.replace(/\s+/g, ' ');

test('a real solve shows the same figures as the text table', async () => {
  const [saved, report, table] = solve('poisson3d:32', '.html', '.txt');
  const lines = fs.readFileSync(table, 'utf8').split('\n').map((line) => oneLine(line).trim());
  const count = (regions) => regions.reduce((sum, { children }) => sum + 1 + count(children), 0);
  await withReport(report, async (page) => {
    const rows = await page.$$eval('.region', (all) =>
      all.map((row) => [...row.cells].map((cell) => cell.textContent).join(' ')));
    assert.equal(rows.length, count(saved.executors[0].regions));
    const first = lines.findIndex((line) => line.startsWith('Region ')) + 1;
    assert.deepEqual(rows.map((row) => oneLine(row).trim()),
      lines.slice(first, first + rows.length));
    assert.equal((await termsOf(page, '#metadata')).iterations, `${saved.metadata.iterations}`);
    const curve = await page.getAttribute('#residuals .curve', 'd');
    assert.equal(curve.match(/[ML]/g).length, saved.residuals.length);
  });
});

test('metadata, warnings, findings, legend and own cost are shown', () =>
  withReport(gpuReport, async (page) => {
    assert.deepEqual(await termsOf(page, '#metadata'),
      { rows: '1234567', solver: 'cg', x: '0.333333' });
    assert.equal(await page.getAttribute('#metadata :text("0.3")', 'title'), `${1 / 3}`);
    assert.deepEqual(await texts(page, 'h2'), ['cuda:0 (Test GPU) on n1']);
    assert.deepEqual(await termsOf(page, '.totals'),
      { 'Device time': '100 ms', 'Host time': '250 ms', 'Profiling cost': '~1.25 ms' });
    assert.deepEqual(await texts(page, '.finding strong'), ['Bound by memory bandwidth:']);
    const sentences = await texts(page, '.legend li, .warning, .finding');
    const table = oneLine(fs.readFileSync(convert(gpuProfile, '.txt'), 'utf8'));
    assert.equal(sentences.length, 10);
    for (const sentence of sentences) assert.ok(table.includes(sentence), sentence);
  }));

test('the table marks estimates, short calls, open calls and captured calls', () =>
  withReport(gpuReport, async (page) => {
    assert.deepEqual(await cellsOf(page, 'spmv'), {
      Calls: '100', Device: '60.0 ms', Self: '60.0 ms', Share: '60.0%', Host: '20.0 ms',
      'GB/s': '800', 'GFLOP/s': '100', Peak: '80% memory',
    });
    assert.deepEqual(await cellsOf(page, 'axpy'), {
      Calls: '100', Device: '~20.0 ms', Error: '±1.50 ms', Self: '~20.0 ms', Share: '~20.0%',
      Host: '40.0 ms', 'GB/s': '~2000', Peak: '>memory',
    });
    assert.equal((await cellsOf(page, 'dot')).Waiting, '90.0 ms');
    assert.equal((await cellsOf(page, 'tiny')).Device, '6.00 ms*');
    assert.deepEqual(await cellsOf(page, 'output'), { Calls: '0', Device: '-', Host: '50.0 ms' });
    assert.deepEqual(await texts(page, '.badge'), ['7 captured', '1 open']);
    await press(page, 'Per call');
    assert.deepEqual(await cellsOf(page, 'spmv'), {
      Calls: '100', First: '5.00 ms', Min: '500 us', Median: '500 us', P99: '1.00 ms',
      Max: '5.00 ms',
    });
    assert.equal((await cellsOf(page, 'axpy')).Timed, '10');
  }));

test('the table sorts by value, among siblings or flat', () =>
  withReport(gpuReport, async (page) => {
    const sortedByDevice = async () => {
      await page.click('th button:text-is("Device")');
      return (await listedNames(page)).join(' ');
    };
    assert.equal(await sortedByDevice(), 'solve spmv axpy dot tiny recorded output');
    assert.equal(await sortedByDevice(), 'solve tiny dot axpy spmv recorded output');
    assert.equal(await sortedByDevice(), RUN_ORDER.join(' '));
    await press(page, 'Flat');
    await press(page, 'Self');
    assert.equal((await listedNames(page)).join(' '), 'spmv axpy dot tiny solve recorded output');
  }));

test('the table folds, filters and follows the arrow keys', () =>
  withReport(gpuReport, async (page) => {
    await rowOf(page, 'solve').locator('.fold').click();
    assert.deepEqual(await listedNames(page), ['solve', 'output']);
    await page.fill('input', 'SP');
    assert.deepEqual(await listedNames(page), ['solve', 'spmv']);
    await page.fill('input', '');
    await page.press('.table-view', 'ArrowUp');
    assert.deepEqual(await texts(page, '.path'), ['solve > dot']);
    await page.press('.table-view', 'ArrowUp');
    await page.press('.table-view', 'ArrowLeft');
    assert.deepEqual(await listedNames(page), ['solve', 'output']);
    await press(page, 'Unfold all');
    assert.deepEqual(await listedNames(page), RUN_ORDER);
  }));

test('the flame graph is to scale on either clock, and zooms', () =>
  withReport(gpuReport, async (page) => {
    assert.deepEqual(await extentOf(frameOf(page, 'spmv')), [10, 60]);
    assert.match(await frameOf(page, 'axpy').getAttribute('title'), /~20.0 ms ±1.50 ms, ~20.0%/);
    assert.equal(await frameOf(page, 'output').count(), 0);
    await showClock(page, 'Host');
    assert.deepEqual(await extentOf(frameOf(page, 'spmv')), [40, 8]);
    assert.deepEqual(await extentOf(frameOf(page, 'output')), [80, 20]);
    assert.match(await frameOf(page, 'spmv').getAttribute('title'), /20.0 ms, 8.0% of host time/);
    await frameOf(page, 'solve').click();
    assert.deepEqual(await extentOf(frameOf(page, 'spmv')), [50, 10]);
    assert.deepEqual(await texts(page, '.region[aria-selected="true"] .name'), ['solve']);
    await press(page, 'Reset zoom');
    assert.deepEqual(await extentOf(frameOf(page, 'spmv')), [40, 8]);
  }));

test('the histogram holds every timed call of the selected region', () =>
  withReport(gpuReport, async (page) => {
    const counts = async () => (await texts(page, '.histogram rect')).map((bar) => parseInt(bar));
    assert.deepEqual(await texts(page, '.path'), ['solve > spmv']);
    assert.deepEqual(await counts(), [89, 10, 1]);
    const tick = await page.locator('.histogram .x-tick:text-is("1 ms")').boundingBox();
    const bar = await page.locator('.histogram rect').nth(1).boundingBox();
    assert.ok(Math.abs(tick.x + tick.width / 2 - (bar.x + bar.width / 2)) <= bar.width / 2 + 1);
    await rowOf(page, 'axpy').click();
    assert.deepEqual(await counts(), [10]);
    assert.equal((await termsOf(page, '.facts'))['Error of device total'], '±1.50 ms');
    await rowOf(page, 'recorded').click();
    assert.deepEqual(await texts(page, '.histogram'), ['No call was timed on the device.']);
  }));

test('bandwidth is drawn against the peak', () =>
  withReport(gpuReport, async (page) => {
    assert.deepEqual(await texts(page, '#bandwidth .figure'), [
      '800 GB/s, 80% of memory peak', '~2000 GB/s, above memory peak',
      '10.0 GB/s, 1% of memory peak',
    ]);
    assert.deepEqual(await extentOf(page.locator('#bandwidth .bar').first()), [0, 40]);
    assert.equal((await extentOf(page.locator('.peak').first()))[0], 50);
  }));

test('data with no larger neighbours is said to maybe fit in cache', () => {
  const alone = gpuExecutor();
  alone.regions[0].children.length = 1;
  return withReport(convert(profile([alone]), '.html'), async (page) => {
    assert.deepEqual(await texts(page, '#bandwidth .figure'),
      ['10.0 GB/s, 1% of memory peak, may fit in cache']);
    assert.ok((await texts(page, '.legend li')).some((text) => text.includes('50.0 MB cache')));
  });
});

test('residuals lie on their axes, and zeros and NaNs are set apart', () => {
  const residuals = [[0, 1], [10, 1e-2], [20, null], [30, 1e-4], [40, 0]];
  return withReport(convert(profile([], { residuals }), '.html'), async (page) => {
    const tick = async (axis, label) =>
      parseFloat(await page.getAttribute(`.${axis}-tick:text-is("${label}")`, axis));
    // Ticks are placed in percent of the width, and the curve in thousandths.
    const at = async (ms, residual) =>
      `${(10 * await tick('x', ms)).toFixed(1)} ${(await tick('y', residual)).toFixed(1)}`;
    assert.equal(await page.getAttribute('.curve', 'd'),
      `M${await at('0', '1')}h0L${await at('10 ms', '1e-2')}M${await at('30 ms', '1e-4')}h0`);
    assert.match(await page.textContent('#residuals .note'), /Exactly 0: 1,.*valid number: 1,/);
  });
});

test('each label has a section, and ranks show their spread', () => {
  const ranks = [10, 40, 10].map((ms, rank) => executor(
    [region('halo', ms), ...(rank === 2 ? [region('write', 1)] : [])], { rank }));
  return withReport(convert(profile([...ranks, gpuExecutor()]), '.html'), async (page) => {
    assert.deepEqual(await texts(page, 'h2'), ['host, summed over 3 ranks']);
    assert.equal(await page.locator('#toolbar .switch').count(), 0);
    await press(page, 'Per rank');
    assert.deepEqual(await cellsOf(page, 'halo'), {
      Ranks: '3/3', Min: '10.0 ms', Mean: '20.0 ms', Max: '40.0 ms', 'Slowest rank': '1',
      Imbalance: '100%',
    });
    assert.equal((await cellsOf(page, 'write')).Ranks, '1/3');
    await press(page, 'cuda:0 (1 warning)');
    assert.deepEqual(await listedNames(page), RUN_ORDER);
  });
});
