// How a region's calls are spread over time per call: in full, and small for the table.
import { card, fill, html, note, plural, svg, term } from './dom.js';
import { errorBound, marked, pathOf, starred, textOf, valueOf } from './model.js';
import {
  PLOT, axisCount, axisDuration, linearScale, multiples, plotFrame, roundStep,
} from './plot.js';

// Columns finer than the profile's own bins would leave gaps between them.
const COLUMNS_PER_OCTAVE = 12;

/** Counts in columns of equal width in log2(ms), from `low` to `high`; null if there are none. */
function toColumns(times, mostColumns) {
  const bins = times?.histogram.filter(([ms, count]) => ms > 0 && count > 0) ?? [];
  if (bins.length === 0) return null;
  const shortest = Math.log2(bins.reduce((least, [ms]) => Math.min(least, ms), Infinity));
  const longest = Math.log2(bins.reduce((most, [ms]) => Math.max(most, ms), 0));
  const margin = Math.max(0.1, (2 - (longest - shortest)) / 2);
  const [low, high] = [shortest - margin, longest + margin];
  const length = Math.min(mostColumns, Math.round((high - low) * COLUMNS_PER_OCTAVE));
  const column = linearScale(low, high, 0, length);
  const counts = Array(length).fill(0);
  for (const [ms, count] of bins) counts[Math.floor(column(Math.log2(ms)))] += count;
  return { low, high, counts, tallest: Math.max(...counts) };
}

export function sparkline(times) {
  const columns = toColumns(times, 24);
  if (!columns) return undefined;
  const { counts, tallest } = columns;
  const bars = counts.map((count, x) =>
    count > 0 ? `M${x} 18h.85v-${Math.max(1.5, (18 * count) / tallest)}h-.85z` : '');
  const viewBox = `0 0 ${counts.length} 18`;
  return svg('svg', { class: 'sparkline', viewBox, preserveAspectRatio: 'none' },
    svg('path', { d: bars.join('') }));
}

function logTicks(lowMs, highMs) {
  const [low, high] = [Math.log10(lowMs), Math.log10(highMs)];
  const decades = high - low;
  const factors = decades < 1 ? [1, 1.5, 2, 3, 5, 7] : decades < 2.7 ? [1, 2, 5] : [1];
  return multiples(Math.ceil(decades / 7), Math.floor(low), high)
    .flatMap((power) => factors.map((factor) => factor * 10 ** power))
    .filter((ms) => ms >= lowMs && ms <= highMs);
}

function histogramPlot(times, { low, high, counts, tallest }) {
  const bottom = 150;
  const position = linearScale(low, high, PLOT.left, PLOT.right);
  const x = (ms) => position(Math.log2(ms));
  const y = linearScale(0, tallest, bottom, PLOT.top);
  const edge = linearScale(0, counts.length, low, high);
  const width = (PLOT.right - PLOT.left) / counts.length;
  const bars = counts.map((count, index) => {
    // A single slow call among millions must stay visible.
    const height = Math.max(2, bottom - y(count));
    const range = [index, index + 1].map((at) => axisDuration(2 ** edge(at))).join(' to ');
    return count > 0 &&
      svg('rect', { x: position(edge(index)), y: bottom - height, width: width - 1, height },
        svg('title', {}, `${plural(count, 'call')} of about ${range}`));
  });
  const markers = [['median', 'end'], ['p99', 'start']].map(([name, anchor]) => {
    const at = x(valueOf(times[name]));
    return at >= PLOT.left && at <= PLOT.right && [
      svg('line', { class: 'marker', x1: at, x2: at, y1: PLOT.top - 4, y2: bottom }),
      svg('text', { x: at, y: PLOT.top - 8, dx: anchor === 'end' ? -2 : 2, 'text-anchor': anchor },
        name),
    ];
  });
  return plotFrame({
    title: 'Calls against time per call',
    bottom,
    xTicks: logTicks(2 ** low, 2 ** high).map((ms) => [x(ms), axisDuration(ms)]),
    yTicks: multiples(roundStep(Math.max(1, tallest / 4)), 0, tallest)
      .map((count) => [y(count), axisCount(count)]),
  }, bars, markers);
}

function histogram(row, clock) {
  const times = row[clock];
  const isTimed = times && (times.histogram.length > 0 || valueOf(row.timed ?? row.calls) > 0);
  if (!isTimed) return note(`No call was timed on the ${clock}.`);
  const columns = toColumns(times, 60);
  const zeros = times.histogram.reduce((sum, [ms, count]) => sum + (ms === 0 ? count : 0), 0);
  if (!columns && zeros === 0) return note('The profile has no histogram for this region.');
  return [
    columns && histogramPlot(times, columns),
    note((columns ? `Timed calls by ${clock} time per call, on a logarithmic scale. ` : '') +
      (zeros > 0 ? `Not drawn: ${plural(zeros, 'call')} that read 0.` : '')),
  ];
}

function clockFigures(row) {
  const line = (clock) => {
    const times = row[clock];
    const total = marked(times, times.total);
    const figures = [clock === row.clock ? starred(row, total) : total,
      times.first, times.min, times.median, times.p99, times.max];
    return html('tr', {}, html('th', {}, clock),
      figures.map((figure) => html('td', {}, textOf(figure) ?? '-')));
  };
  const headings = ['', 'Total', 'First', 'Min', 'Median', 'P99', 'Max'];
  return html('div', { class: 'figures' }, html('table', {},
    html('tr', {}, headings.map((heading) => html('th', {}, heading))),
    row.device && line('device'), line('host')));
}

function regionFacts(row) {
  const facts = [
    ['Calls', row.calls], ['Timed', row.timed], ['Still open', row.open],
    ['Open for', row.openFor],
    ['Captured', row.captured], ['Threads', row.threads], ['Moved', row.bytes],
    ['Waiting', row.waiting],
    ['Error of device total', errorBound(row.device)],
    ['Error of host total', errorBound(row.host)],
    ['Device time inside', row.deviceSum],
  ];
  const counted = ({ name, cells: [count, , rate, each] }) =>
    term(name, rate ? `${count} (${rate}, ${each} each)` : count);
  return html('dl', { class: 'facts' },
    facts.map(([name, figure]) => figure && term(name, textOf(figure))), row.counts?.map(counted));
}

export function distributionCard(model) {
  const detail = html('div', { class: 'detail' });
  function draw() {
    const row = model.selected;
    fill(detail,
      html('div', {},
        html('p', { class: 'path' }, pathOf(row)), regionFacts(row), clockFigures(row)),
      html('div', { class: 'histogram' }, histogram(row, model.shownClock)));
  }
  model.on('select', draw);
  model.on('clock', draw);
  draw();
  return card('distribution', 'Selected region', [], detail);
}
