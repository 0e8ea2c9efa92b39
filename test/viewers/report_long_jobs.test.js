// What the HTML report shows of a long job: the run, open regions, workers, history and the timer.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  cellsOf, extentOf, frameOf, listedNames, press, rowOf, showClock, termsOf, texts, withReport,
} from './support/browser.js';
import { convert } from './support/laptime.js';
import { AWKWARD_NAMES, executor, killedJob, profile, region, times } from './support/profiles.js';

const killedReport = convert(profile([killedJob()]), '.html');

const curveHeights = async (page) => (await page.getAttribute('#history .curve', 'd'))
  .match(/ [\d.]+/g).map((y) => 150 - Number(y));

test('open regions come first, and then the run', () =>
  withReport(killedReport, async (page) => {
    assert.deepEqual((await texts(page, 'h3')).slice(0, 2),
      ['Open regions', 'Run of solver, job 77']);
    assert.deepEqual(await texts(page, '#open li'),
      ['solve > step, open for 2.00 s (solve for 22.5 s)']);
    assert.deepEqual(await termsOf(page, '#run'), {
      'Wall time': '23.0 s', 'Outside all regions': '500 ms', Threads: '4', 'Peak memory': '120 MB',
    });
    assert.deepEqual(await texts(page, '#run .badge'), ['Ended by SIGTERM.']);
  }));

test('workers have their own heading and base', () =>
  withReport(killedReport, async (page) => {
    assert.equal((await cellsOf(page, 'solve')).Share, '100.0%');
    assert.equal((await cellsOf(page, 'task')).Share, '75.0%');
    assert.deepEqual(await extentOf(frameOf(page, 'solve')), [0, 100]);
    assert.deepEqual(await extentOf(frameOf(page, 'task')), [0, 75]);
    assert.deepEqual(await texts(page, '.heading'), ['On worker threads', 'On worker threads']);
    assert.deepEqual(await termsOf(page, '.totals'),
      { 'Host time, main thread': '22.5 s', 'Host time, workers': '60.0 s' });
    await press(page, 'Host');
    assert.deepEqual(await listedNames(page), ['solve', 'step', 'task', 'pack']);
    await rowOf(page, 'step').click();
    await page.keyboard.press('ArrowDown');
    assert.deepEqual(await texts(page, '.detail .path'), ['task']);
    await page.fill('input', 'step');
    assert.deepEqual(await texts(page, '#regions .heading'), []);
  }));

test('the history follows the selected region', () =>
  withReport(killedReport, async (page) => {
    assert.deepEqual(await texts(page, '.finding strong'), ['Slower over time:']);
    assert.deepEqual(await texts(page, '#history .note'),
      ['The profile has no history for this region.']);
    await rowOf(page, 'step').click();
    const heights = await curveHeights(page);
    assert.equal(heights.length, 40);
    assert.equal(Math.round(heights.at(-1) / heights[0]), 4);
    const bars = await texts(page, '#history .calls title');
    assert.deepEqual([bars[0], bars.at(-1)],
      ['512 calls of about 1 ms', '128 calls of about 4 ms']);
  }));

test('the history follows the clock, and skips intervals without a time', () => {
  const intervals = [[2, 2, 8], [0, 0, null], [2, 2, null], [2, 2, 4]];
  const history = { begin_ms: 2 ** 20, interval_ms: 8, intervals };
  const kernel = region('kernel', 6, { calls: 6, device: times(18, 6), history });
  return withReport(convert(profile([executor([kernel])]), '.html'), async (page) => {
    const [first, last, ...others] = await curveHeights(page);
    assert.deepEqual([Math.round(first / last), others], [2, []]);
    assert.deepEqual(await texts(page, '#history .calls .x-tick'),
      ['+0', '+5 ms', '+10 ms', '+15 ms', '+20 ms', '+25 ms', '+30 ms']);
    await showClock(page, 'Host');
    const onHost = await curveHeights(page);
    assert.deepEqual(onHost, Array(3).fill(onHost[0]));
  });
});

test('a program that used only the timer has a report', () => {
  const timer = { calls: 10, ...times(20, 10) };
  return withReport(convert(profile([executor([], { timer })]), '.html'), async (page) => {
    assert.deepEqual(await termsOf(page, '#timer'), {
      Calls: '10', Total: '20.0 ms', First: '2.00 ms', Min: '2.00 ms', Median: '2.00 ms',
      P99: '2.00 ms', Max: '2.00 ms',
    });
    assert.ok(!(await page.textContent('main')).includes('No regions'));
  });
});

test('names in the run and in open regions stay text', () => {
  const name = AWKWARD_NAMES[2];
  const run = { wall_ms: 2, program: name, ended: 'running' };
  const awkward = executor([region(name, 1, { open_calls: 1 })], { run });
  return withReport(convert(profile([awkward]), '.html'), async (page) => {
    assert.deepEqual(await texts(page, '#open li, #run h3'), [name, `Run of ${name}`]);
    assert.deepEqual(await texts(page, '#run .badge'), []);
  });
});
