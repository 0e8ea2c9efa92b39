// How a region's calls are spread over time per call: in full, and small for the table.
import { note, noteOf, plural, svg } from './dom.js';
import { valueOf } from './model.js';
import {
  PLOT, axisCount, axisDuration, linearScale, logTicks, multiples, plotFrame, plotText, roundStep,
} from './plot.js';

const COLUMNS_PER_OCTAVE = 12;
// laptime's own bins are up to 3.1% wide; a profile from elsewhere may have wider ones.
const WIDEST_BIN = 0.08;
const LEAST_REACH = 0.06;

/**
 * How far to either side of its time each bin's calls are drawn. A column holds now two bins and
 * now three, or now one step of a coarse clock and now none, so whole bins would turn one peak
 * into a comb. A bin without a neighbour stays where it is.
 */
const withReach = (bins, clockStepMs) => bins.map(([ms, count], index) => {
  const gaps = [bins[index - 1], bins[index + 1]].map((next) => Math.abs(next?.[0] - ms))
    .filter((gap) => gap <= Math.max(WIDEST_BIN * ms, 2.1 * clockStepMs));
  const reach = gaps.length > 0 ? Math.max(LEAST_REACH * ms, Math.min(...gaps, ms / 2)) : 0;
  return { ms, count, reach };
});

/** How many of the bin's calls lie below `edgeMs`, if they thin out evenly over its reach. */
function callsBelow({ ms, count, reach }, edgeMs) {
  if (Math.abs(edgeMs - ms) >= reach) return edgeMs > ms ? count : 0;
  const beyond = (1 - Math.abs(edgeMs - ms) / reach) ** 2 / 2;
  return count * (edgeMs > ms ? 1 - beyond : beyond);
}

/** Counts in columns of equal width in log2(ms), from `low` to `high`; null if there are none. */
function toColumns(times, mostColumns) {
  const filled = times?.histogram.filter(([ms, count]) => ms > 0 && count > 0) ?? [];
  if (filled.length === 0) return null;
  const bins = withReach(filled, times.clockStepMs ?? 0);
  const shortest = bins.reduce((least, { ms, reach }) => Math.min(least, ms - reach), Infinity);
  const longest = bins.reduce((most, { ms, reach }) => Math.max(most, ms + reach), 0);
  const margin = Math.max(0.1, (2 - Math.log2(longest / shortest)) / 2);
  const [low, high] = [Math.log2(shortest) - margin, Math.log2(longest) + margin];
  const length = Math.min(mostColumns, Math.round((high - low) * COLUMNS_PER_OCTAVE));
  const edge = linearScale(0, length, low, high);
  // Rounding the running sums keeps the columns whole, and their total exact.
  const below = Array.from({ length: length + 1 }, (_, index) => 2 ** edge(index))
    .map((ms) => Math.round(bins.reduce((sum, bin) => sum + callsBelow(bin, ms), 0)));
  const counts = below.slice(1).map((calls, index) => calls - below[index]);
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

function histogramPlot(times, { low, high, counts, tallest }) {
  const bottom = 150;
  const position = linearScale(low, high, PLOT.left, PLOT.right);
  const x = (ms) => position(Math.log2(ms));
  const y = linearScale(0, tallest, bottom, PLOT.top);
  const edge = linearScale(0, counts.length, low, high);
  const width = (0.92 * (PLOT.right - PLOT.left)) / counts.length;
  const bars = counts.map((count, index) => {
    // A single slow call among millions must stay visible.
    const height = Math.max(2, bottom - y(count));
    const range = [index, index + 1].map((at) => axisDuration(2 ** edge(at))).join(' to ');
    return count > 0 && svg('rect', { x: position(edge(index)), y: bottom - height, width, height },
      svg('title', {}, `${plural(count, 'call')} of about ${range}`));
  });
  const markers = [['median', 'end', -2], ['p99', 'start', 2]]
    .map(([name, anchor, dx]) => ({ name, anchor, dx, at: x(valueOf(times[name])) }))
    .filter(({ at }) => at >= PLOT.left && at <= PLOT.right);
  return plotFrame({
    title: 'Calls against time per call',
    bottom,
    xTicks: logTicks(2 ** low, 2 ** high).map((ms) => [x(ms), axisDuration(ms)]),
    yTicks: multiples(roundStep(Math.max(1, tallest / 4)), 0, tallest)
      .map((count) => [y(count), axisCount(count)]),
    marks: [bars, markers.map(({ at }) =>
      svg('line', { class: 'marker', x1: at, x2: at, y1: PLOT.top - 4, y2: bottom }))],
    overlay: markers.map(({ name, anchor, dx, at }) =>
      plotText(at, PLOT.top - 8, name, { dx, 'text-anchor': anchor })),
  });
}

export function histogram(entry, clock) {
  const times = entry[clock];
  const isTimed = times && (times.histogram.length > 0 || valueOf(entry.timed ?? entry.calls) > 0);
  if (!isTimed) return note(`No call was timed on the ${clock}.`);
  const columns = toColumns(times, 60);
  const zeros = times.histogram.reduce((sum, [ms, count]) => sum + (ms === 0 ? count : 0), 0);
  if (!columns && zeros === 0) return note('The profile has no histogram for this region.');
  return [
    columns && histogramPlot(times, columns),
    noteOf(columns && `Timed calls by ${clock} time per call, on a logarithmic scale.`,
      zeros > 0 && `Not drawn: ${plural(zeros, 'call')} that read 0.`),
  ];
}
