// What the HTML report makes of a profile: title, answer, hottest names, histograms and roofline.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { frameOf, listedNames, named, rowOf, texts, withReport } from './support/browser.js';
import { convert } from './support/laptime.js';
import {
  executor, gpuExecutor, killedJob, parent, profile, region, times, wideRegions,
} from './support/profiles.js';

const oneLine = (text) => text.replace(/\s+/g, ' ').trim();
const textReport = (saved) => fs.readFileSync(convert(saved, '.txt'), 'utf8');

test('the title tells reports apart', async () => {
  for (const [saved, title] of [
    [profile([killedJob()]), 'solver, host, 23.0 s, 2026-03-01 12:30 UTC'],
    [profile([gpuExecutor()], { metadata: { matrix: 'in/a.mtx' } }), 'a.mtx, cuda:0, 250 ms'],
    [profile([executor([region('io', 500, { device: times(2) })])]), 'io, host, 500 ms'],
    [profile([executor([region('</title>&lt;', 5)])]), '</title>&lt;, host, 5.00 ms'],
  ]) {
    await withReport(convert(saved, '.html'), async (page) =>
      assert.equal(await page.title(), `${title} - laptime`));
  }
});

test('it opens with the answer, findings and hottest names of the text report', () => {
  const saved = profile([1, 3].map((scale, rank) => executor([
    ...wideRegions(),
    parent('factor', 1, [8, 16, 32].map((size) =>
      region(`dgemm NN ${size}x${size}x${size}`, 40 * scale * size, { calls: 10 }))),
  ], { rank })));
  const text = textReport(saved);
  return withReport(convert(saved, '.html'), async (page) => {
    const opening = await texts(page, '.answer, .finding');
    assert.ok(opening.length >= 2 && oneLine(text).includes(opening.join(' ')), opening);
    const lines = text.slice(text.indexOf('\nName ')).split('\n').slice(2).map(oneLine);
    const [names, figures] =
      [await texts(page, '#hottest .name'), await texts(page, '#hottest .figure')];
    assert.deepEqual([names.length, ...names.slice(0, 2), figures[1]],
      [8, 'dgemm', 'dot', '1.20 s, 13.4%']);
    names.forEach((name, index) => assert.ok(lines[index].startsWith(`${name} `) &&
      lines[index].includes(figures[index].replace(',', '')), `${name}: ${lines[index]}`));
    await named(page, '#hottest .bar-line', 'dgemm').click();
    assert.equal(await page.locator('.frame[aria-selected="true"]').count(), 3);
    assert.equal(await page.textContent('.paths button'), 'factor > dgemm NN 32x32x32');
  });
});

test('template arguments are collapsed, names stay apart, and the full name is at hand', () => {
  const fullNames = ['double', 'float'].map((type) =>
    `Solver<Matrix<${type}, int, RowMajor>, Preconditioner<Jacobi, Blocked>, Tolerance>::apply`);
  const saved = profile([executor(fullNames.map((name, index) => region(name, 10 + index)))]);
  return withReport(convert(saved, '.html'), async (page) => {
    const names = await listedNames(page);
    assert.deepEqual(names, ['Solver<...>::apply [double]', 'Solver<...>::apply [float]']);
    assert.ok((await frameOf(page, names[0]).getAttribute('title')).includes(fullNames[0]));
    await rowOf(page, names[0]).click();
    assert.deepEqual(await texts(page, '.full-name'), [fullNames[0]]);
    await page.fill('input', 'Matrix<float, int, RowMajor>');
    assert.deepEqual(await listedNames(page), [names[1]]);
  });
});

/** Calls spread as bell curves in log(ms), in `bins` of equal width for each octave. */
function bellCurves(name, medians, spread, bins = 32) {
  const density = (ms) => medians.reduce((sum, median) =>
    sum + Math.exp(-((Math.log(ms / median) / spread) ** 2) / 2) / ms, 0);
  const histogram = Array.from({ length: bins * 12 }, (_, index) => {
    const width = 2 ** (13 + Math.floor(index / bins)) / bins / 1e6;
    const ms = (bins + 0.5 + (index % bins)) * width;
    return [Number(ms.toPrecision(3)), Math.round((2e4 * width * density(ms)) / spread)];
  }).filter(([, count]) => count > 0);
  const calls = histogram.reduce((sum, [, count]) => sum + count, 0);
  return { name, calls, host: times(calls * medians[0], calls, { histogram }) };
}

test('a histogram has as many peaks as the calls have', () => {
  const cases = [
    [[0.3], 0.2], [[0.9], 0.1], [[0.13], 0.15], [[2.3], 0.3], [[0.9], 0.2, 16], [[0.2, 0.4], 0.1],
  ];
  const regions = cases.map((one, index) => bellCurves(`bell${index}`, ...one));
  return withReport(convert(profile([executor(regions)]), '.html'), async (page) => {
    for (const [index, { name, calls }] of regions.entries()) {
      await rowOf(page, name).click();
      const counts = (await texts(page, '.histogram rect')).map(parseFloat);
      const peaks = counts.filter((count, at) =>
        count > calls / 1000 && count > counts[at - 1] && count >= counts[at + 1]);
      assert.equal(peaks.length, cases[index][0].length, `${name}: ${counts}`);
      assert.equal(counts.reduce((sum, count) => sum + count), calls);
    }
  });
});

test('the roofline puts each region on its axes, under its roofs', () => {
  const hardware = { bandwidth_gbs: 10, gflops: { fp64: 100, fp32: 200, threads: 1 } };
  const regions = [
    region('stream', 2000, { bytes: 1e10, flops: 1e9, precision: 'fp64' }),
    region('dense', 1000, { bytes: 1e9, flops: 1e11, precision: 'fp64' }),
    region('unrated', 10),
    region('negligible', 1, { bytes: 1e3, flops: 1, precision: 'fp64' }),
  ];
  return withReport(convert(profile([executor(regions, { hardware })]), '.html'), async (page) => {
    const numbers = (selector, ...names) => page.locator(`#roofline ${selector}`).evaluate(
      (one, all) => all.map((name) => parseFloat(one.getAttribute(name))), names);
    const tick = async (axis, label) =>
      (await numbers(`.${axis}-tick:text-is("${label}")`, axis))[0];
    const assertNear = (found, expected) => assert.ok(
      found.every((value, at) => Math.abs(value - expected[at]) < 0.2), `${found}: ${expected}`);
    const corner = [10 * await tick('x', '10'), await tick('y', '100')];
    assertNear(await numbers('line.memory', 'x2', 'y2'),
      [corner[0] + 10 * (await tick('x', '100') - await tick('x', '10')) * Math.log10(2),
        (await numbers('line.fp32', 'y1'))[0]]);
    assertNear(await numbers('line.fp64', 'x1', 'y1'), corner);
    assertNear(await numbers('.point:has-text("dense")', 'cx', 'cy'),
      [await tick('x', '100'), corner[1]]);
    assert.deepEqual(await texts(page, '.point'), [
      'dense\n100 GFLOP/s at 100 flops a byte, 100% of fp64 peak',
      'stream\n0.500 GFLOP/s at 0.100 flops a byte, 50% of memory peak',
    ]);
    assert.deepEqual(await texts(page, '.roof-keys > *'),
      ['memory 10.0 GB/s', 'fp64 100 GFLOP/s', 'fp32 200 GFLOP/s']);
    await page.click('.point:has-text("dense")');
    assert.deepEqual(await texts(page, '.path'), ['dense']);
    await rowOf(page, 'negligible').click();
    assert.equal(await page.locator('#roofline .point').count(), 3);
    await rowOf(page, 'unrated').click();
    assert.match(await page.textContent('#roofline .note'), /unrated, has no point\.$/);
  });
});

test("the host's peaks are no roofs over a device's times", () => {
  const kernel = region('gemm', 1, { bytes: 1e6, flops: 1e9, device: times(10) });
  const process = executor([kernel], { label: 'process', hardware: { bandwidth_gbs: 10 } });
  return withReport(convert(profile([process]), '.html'), async (page) => {
    assert.deepEqual(await texts(page, '#bandwidth .figure'), ['0.100 GB/s']);
    assert.equal(await page.locator('#roofline').count(), 0);
  });
});
