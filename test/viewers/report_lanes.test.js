// What the HTML report shows of lanes, kernels, counters and spans.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { cellsOf, extentOf, frameOf, press, texts, withReport } from './support/browser.js';
import { convert } from './support/laptime.js';
import { AWKWARD_NAMES, executor, profile, region, times } from './support/profiles.js';

const onDevice = (name, ms, more) => region(name, 1, { device: times(ms), ...more });
const reportOf = (regions, more) => convert(profile([executor(regions, more)]), '.html');

test('a lane has its own band and base, and a parent without a span shows a sum', () =>
  withReport(reportOf([region('step', 5, {
    children: [
      onDevice('pack', 20, { lane: 'halo' }), onDevice('send', 60, { lane: 'halo' }),
      onDevice('interior', 60), onDevice('wait for halo', 20),
    ],
  })], { kind: 'cuda' }), async (page) => {
    assert.equal((await cellsOf(page, 'step')).Device, '=80.0 ms');
    assert.equal((await cellsOf(page, 'send')).Share, '75.0%');
    assert.deepEqual(await texts(page, '.badge.lane'), ['@halo', '@halo']);
    assert.deepEqual(await extentOf(frameOf(page, 'interior')), [0, 75]);
    assert.deepEqual(await extentOf(frameOf(page, 'send')), [25, 75]);
    assert.deepEqual(await texts(page, '#lanes li'),
      ['Lane halo: 80.0 ms of device time, 60.0 ms (75%) hidden, 20.0 ms waited for.']);
  }));

test('a share is marked once if its time or its base is an estimate', () =>
  withReport(reportOf([
    onDevice('interior', 50), onDevice('pack', 20, { lane: 'halo' }),
    onDevice('send', 60, { lane: 'halo', device: times(60, 1, { estimated: true, error_ms: 5 }) }),
  ], { kind: 'cuda' }), async (page) => {
    assert.equal((await cellsOf(page, 'interior')).Share, '100.0%');
    assert.equal((await cellsOf(page, 'pack')).Share, '~25.0%');
    assert.equal((await cellsOf(page, 'send')).Share, '~75.0%');
    assert.match(await frameOf(page, 'pack').getAttribute('title'), /, ~25.0% of the lane's/);
  }));

test('a host profiler keeps its own clock beside a lane', () =>
  withReport(reportOf([region('step', 50, { children: [onDevice('axpy', 20, { lane: 'gpu' })] })]),
    async (page) => {
      assert.equal((await cellsOf(page, 'step')).Share, '100.0%');
      assert.equal((await cellsOf(page, 'axpy')).Self, '20.0 ms');
      await press(page, 'Device');
      assert.deepEqual(await extentOf(frameOf(page, 'axpy')), [0, 100]);
    }));

test('counters and spans are listed, and their names stay text', () => {
  const name = AWKWARD_NAMES[2];
  const counters = { [name]: 500 };
  const regions = [region('step', 20, { counters, children: [region('pack', 10, { counters })] })];
  return withReport(reportOf(regions, { spans: [region(name, 50)] }), async (page) => {
    assert.deepEqual(await texts(page, '#counters td'),
      ['step > pack', name, '500', '', '50.0 k/s', '20.0 us']);
    assert.deepEqual((await texts(page, '#spans td')).slice(0, 4), [name, '1', '', '50.0 ms']);
  });
});

test('kernels are listed under short names that stay text, beside busy and idle time', () => {
  const long = `void run<${'Parameter, '.repeat(20)}int>(double*)`;
  const kernels = [
    { name: long, calls: 2, total_ms: 4, min_ms: 1, max_ms: 3, deviation_ms: 1.5 },
    { name: AWKWARD_NAMES[4], calls: 1, total_ms: 1 },
  ];
  const step = onDevice('step', 20, { kernels, busy_ms: 5, idle_ms: 15 });
  return withReport(reportOf([step], { kind: 'cuda' }), async (page) => {
    assert.deepEqual(await texts(page, '#device-use td'), ['step', '5.00 ms', '15.0 ms', '75.0%']);
    assert.deepEqual(await texts(page, '#kernels td'), [
      'step', 'void run<...>(double*)', '2', '4.00 ms', '2.00 ms', '1.50 ms', '1.00 ms', '3.00 ms',
      'step', AWKWARD_NAMES[4], '1', '1.00 ms', '', '', '', '']);
  });
});
