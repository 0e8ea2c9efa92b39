// All panels of the HTML report follow one selection, clock and filter.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  cellsOf, frameOf, isInside, listedNames, named, press, rowOf, showClock, texts, withReport,
} from './support/browser.js';
import { convert } from './support/laptime.js';
import { executor, gpuExecutor, parent, profile, region, wideRegions } from './support/profiles.js';

const SELECTED = '[aria-selected="true"]';
const hardware = { bandwidth_gbs: 100 };
const wideReport = convert(profile([executor(wideRegions(), { hardware })]), '.html');

async function assertShownEverywhere(page, path) {
  const name = path.split(' > ').at(-1);
  for (const panel of ['#hottest', '#flame', '#regions', '#bandwidth', '#roofline']) {
    assert.deepEqual(await texts(page, `${panel} ${SELECTED} .name, ${panel} .frame-tag`), [name],
      panel);
  }
  assert.ok(await isInside(page.locator(`.frame${SELECTED}`), '.flame-view'));
  assert.ok(await isInside(rowOf(page, name).locator('.name'), '.table-view'));
  assert.deepEqual(await texts(page, '#toolbar .name, .detail .path'), [name, path]);
}

test('every panel follows the clock', () =>
  withReport(convert(profile([gpuExecutor()]), '.html'), async (page) => {
    await showClock(page, 'Host');
    assert.deepEqual(await texts(page, '#regions h3'), ['Regions, in host time']);
    assert.deepEqual(await cellsOf(page, 'spmv'),
      { Calls: '100', Host: '20.0 ms', Self: '20.0 ms', Share: '8.0%', Device: '60.0 ms' });
    assert.match(await page.textContent('.legend'), /^Share: of the 250 ms of host time/);
    assert.equal(await page.textContent('#toolbar b'), '20.0 ms');
    assert.match(await page.textContent('#flame .note'), /^Width is total host time/);
    assert.deepEqual(await texts(page, '.histogram rect').then((bars) => bars.map(parseFloat)),
      [100]);
    for (const panel of ['#bandwidth', '#roofline']) {
      assert.match(await page.textContent(`${panel} .note`), /no rates in host time/);
    }
    await press(page, 'Per call');
    assert.equal((await cellsOf(page, 'spmv')).Median, '200 us');
    await showClock(page, 'Device');
    assert.equal((await cellsOf(page, 'spmv')).Median, '500 us');
  }));

test('a region outside the zoom, and too small for any panel, is shown in all', () =>
  withReport(wideReport, async (page) => {
    assert.equal(await page.$eval('.table-view', (view) => view.scrollTop), 0);
    await frameOf(page, 'setup').click();
    assert.equal(await frameOf(page, 'k0').count(), 0);
    await page.$eval('.table-view', (view) => view.scrollTo(0, view.scrollHeight));
    await rowOf(page, 'k59').click();
    await assertShownEverywhere(page, 'solve > k59');
  }));

test('a region outside the filter, folded away or far down is shown in all panels', () =>
  withReport(wideReport, async (page) => {
    await page.fill('input', 's1');
    await press(page, 'Unfold all');
    await frameOf(page, 'k1').click();
    await assertShownEverywhere(page, 'solve > k1');
    assert.equal(await page.inputValue('input'), '');
    await press(page, 'Fold all');
    await named(page, '#bandwidth .bar-line', 's2').click();
    await assertShownEverywhere(page, 'setup > s2');
    await press(page, 'Unfold all');
    await named(page, '.point-key', 'k2').click();
    await assertShownEverywhere(page, 'solve > k2');
  }));

test('selecting a row does not move the table from under the pointer', () =>
  withReport(wideReport, async (page) => {
    const top = () => page.$eval('#regions', (card) => card.offsetTop);
    const before = await top();
    await rowOf(page, 's12').click();
    assert.equal(await top(), before);
  }));

test('the filter marks its matches and brings them into view', () =>
  withReport(wideReport, async (page) => {
    await page.fill('input', '5');
    assert.equal(await page.textContent('#regions .count'), '30 found in 125 regions');
    await page.fill('input', 'DOT ');
    assert.deepEqual(await listedNames(page), ['setup', 'inner', 'dot', 'solve', 'dot']);
    assert.deepEqual(await texts(page, 'mark, .frame.match .name'), Array(4).fill('dot'));
    assert.deepEqual(await texts(page, '.path'), ['solve > dot']);
    await page.press('input', 'Enter');
    assert.deepEqual(await texts(page, '.path'), ['setup > inner > dot']);
    await page.fill('input', 'k59');
    await assertShownEverywhere(page, 'solve > k59');
    await page.fill('input', 'nothing');
    assert.deepEqual(await texts(page, '#regions .note'), ['No region matches the filter.']);
  }));

test('the filter takes a path, and a match unfolds', () =>
  withReport(wideReport, async (page) => {
    for (const path of ['setup > inner > dot', 'setup>dot', 'inner/dot']) {
      await page.fill('input', path);
      assert.deepEqual(await listedNames(page), ['setup', 'inner', 'dot'], path);
    }
    await page.fill('input', 'inner');
    assert.deepEqual(await listedNames(page), ['setup', 'inner']);
    await rowOf(page, 'inner').locator('.fold').click();
    await rowOf(page, 'dot').click();
    assert.deepEqual(await listedNames(page), ['setup', 'inner', 'dot']);
  }));

test('the flat list sums equal names, with recursion counted once', () => {
  const regions = [
    parent('cycle', 10, [region('dot', 20), parent('cycle', 30, [region('dot', 40)])]),
  ];
  return withReport(convert(profile([executor(regions)]), '.html'), async (page) => {
    await press(page, 'Flat');
    assert.deepEqual(await listedNames(page), ['dot', 'cycle']);
    assert.deepEqual(await cellsOf(page, 'dot'),
      { Calls: '2', Host: '60.0 ms', Self: '60.0 ms', Share: '60.0%' });
    assert.deepEqual(await cellsOf(page, 'cycle'),
      { Calls: '2', Host: '100 ms', Self: '40.0 ms', Share: '100.0%' });
    await rowOf(page, 'dot').click();
    assert.deepEqual(await texts(page, `.frame${SELECTED} .name`), ['dot', 'dot']);
    assert.deepEqual(await texts(page, '.paths li > *'),
      ['cycle > cycle > dot', '40.0 ms', 'cycle > dot', '20.0 ms']);
  });
});

test('executors stand side by side, and the selection outlasts a change of tab', () => {
  const onHost = executor([parent('solve', 5, [region('dot', 15), region('spmv', 480)])]);
  const other = executor([region('write', 7)], { label: 'writer' });
  return withReport(convert(profile([gpuExecutor(), onHost, other]), '.html'), async (page) => {
    await rowOf(page, 'dot').click();
    assert.deepEqual(await page.$$eval('#executors tr', (rows) =>
      rows.slice(1).map(({ cells }) => [...cells].slice(0, 5).map((cell) => cell.textContent))), [
      ['Executor', 'Device time', 'Host time', 'Total', 'Clock'],
      ['cuda:0', '100 ms', '250 ms', '10.0 ms', 'device'],
      ['host', '-', '500 ms', '15.0 ms', 'host'],
      ['writer', '-', '7.00 ms', '-', '-'],
    ]);
    for (const [tab, path] of
      [['host', 'solve > dot'], ['writer', 'write'], ['cuda:0 (1 warning)', 'solve > dot']]) {
      await page.click(`#sections button:text-is("${tab}")`);
      assert.deepEqual(await texts(page, '.path'), [path]);
    }
  });
});

test('the flame graph is one tab stop, with the arrow keys inside', () =>
  withReport(wideReport, async (page) => {
    let stops = 0;
    while (stops < 10 && await page.locator('input:focus').count() === 0) {
      await page.keyboard.press('Tab');
      ++stops;
    }
    assert.ok(stops <= 4, `${stops} stops up to the filter`);
    for (const [key, path] of [['ArrowRight', 'setup > s1'], ['ArrowUp', 'setup'],
      ['ArrowRight', 'solve'], ['ArrowDown', 'solve > k0'], ['Enter', 'solve > k0']]) {
      await page.press('.flame-view', key);
      assert.deepEqual(await texts(page, '.path'), [path]);
    }
    assert.deepEqual(await texts(page, '.frame .name'), ['solve', 'k0']);
    await page.press('.flame-view', 'Escape');
    assert.equal(await frameOf(page, 'setup').count(), 1);
  }));
