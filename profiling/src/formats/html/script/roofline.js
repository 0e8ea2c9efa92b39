// The roofline: each region's GFLOP/s against its flops for each byte, under the measured limits.
import { ARITHMETIC_LIMITS, describeLimit, describePeak, noRatesNote } from './bandwidth.js';
import { barList, firstAndSelected } from './bars.js';
import { card, fill, html, noteOf, svg } from './dom.js';
import { marked, starred, textOf, valueOf } from './model.js';
import { contextOf, nameElement, nameWithLane, tooltipOf } from './names.js';
import { PLOT, across, linearScale, logTicks, plotFrame, plotText, threeDigits } from './plot.js';

const MOST_POINTS = 10;
const LEAST_PART_OF_LONGEST = 0.005;
const ROOFLINE_BOTTOM = 228;
const SLOPED_ROOFS = ['memory', 'cache'];

/** The peaks are the whole machine's, and of the section's own clock. */
const isUnderRoofs = (model, { rates, clock }) => clock === model.clock && !rates?.perThread &&
  valueOf(rates?.intensity) > 0 && valueOf(rates.gflops) > 0;

function logAxis(values, from, to) {
  const [low, high] = [Math.min(...values) / 2, Math.max(...values) * 2];
  const linear = linearScale(Math.log(low), Math.log(high), from, to);
  const at = (value) => linear(Math.log(value));
  return { low, high, at, ticks: logTicks(low, high).map((tick) => [at(tick), threeDigits(tick)]) };
}

/** The axes take in every point, the roofs above it and the corners where roofs meet. */
function rooflineAxes(peaks, entries) {
  const [slopes, flats] = [SLOPED_ROOFS, ARITHMETIC_LIMITS]
    .map((limits) => limits.map((limit) => valueOf(peaks[limit])).filter(Boolean));
  const ceiling = flats.length > 0 ? Math.max(...flats) : Infinity;
  const intensities = entries.map(({ rates }) => valueOf(rates.intensity));
  const corners = slopes.flatMap((gbs) => flats.map((gflops) => gflops / gbs));
  const roofsAbove =
    slopes.flatMap((gbs) => intensities.map((one) => Math.min(gbs * one, ceiling)));
  const reached = entries.map(({ rates }) => valueOf(rates.gflops));
  return {
    x: logAxis([...intensities, ...corners], PLOT.left, PLOT.right),
    y: logAxis([...reached, ...flats, ...roofsAbove], ROOFLINE_BOTTOM, PLOT.top),
    ceiling,
    steepest: slopes.length > 0 ? Math.max(...slopes) : Infinity,
  };
}

/** A sloped roof ends at the highest flat one, and a flat one begins at the steepest slope. */
function roofLine(limit, peak, { x, y, ceiling, steepest }) {
  const isFlat = ARITHMETIC_LIMITS.includes(limit);
  const [from, to] = isFlat
    ? [Math.max(x.low, peak / steepest), x.high]
    : [Math.max(x.low, y.low / peak), Math.min(x.high, Math.min(ceiling, y.high) / peak)];
  const height = (intensity) => y.at(isFlat ? peak : peak * intensity);
  return svg('line',
    { class: `roof ${limit}`, x1: x.at(from), y1: height(from), x2: x.at(to), y2: height(to) });
}

function rooflinePoint(state, entry, { x, y }) {
  const { rates } = entry;
  const times = state.timesOf(entry);
  const reached = textOf(starred(entry, marked(times, rates.gflops)));
  return svg('circle', {
    class: state.isSelected(entry) ? 'point selected' : 'point',
    style: `--hue:${state.model.hues.get(entry.name)}`,
    cx: across(x.at(valueOf(rates.intensity))),
    cy: y.at(valueOf(rates.gflops)),
    r: 5,
    onclick: () => state.select(entry),
  }, svg('title', {}, `${tooltipOf(entry)}\n${reached} GFLOP/s at ` +
    `${textOf(rates.intensity)} flops a byte${describeLimit(times, rates)}`));
}

function rooflinePlot(state, limits, entries) {
  const { peaks } = state.model;
  const axes = rooflineAxes(peaks, entries);
  // Later points cover earlier ones, so the selected and then the hottest are drawn last.
  const points = [...entries].reverse()
    .sort((one, other) => state.isSelected(one) - state.isSelected(other));
  return [
    plotFrame({
      title: 'GFLOP/s against flops for each byte',
      bottom: ROOFLINE_BOTTOM,
      xTicks: axes.x.ticks,
      yTicks: axes.y.ticks,
      marks: limits.map((limit) => roofLine(limit, valueOf(peaks[limit]), axes)),
      overlay: [
        plotText(PLOT.left, PLOT.top - 8, 'GFLOP/s', { class: 'unit' }),
        plotText(PLOT.right, ROOFLINE_BOTTOM - 6, 'flops for each byte',
          { class: 'unit', 'text-anchor': 'end' }),
        points.map((entry) => rooflinePoint(state, entry, axes)),
      ],
    }),
    html('div', { class: 'roof-keys' }, limits.map((limit) =>
      html('span', { class: `roof ${limit}` }, describePeak(peaks, limit)))),
  ];
}

const pointKey = (state, entry) => html('span', {
  class: 'label point-key',
  style: `--hue:${state.model.hues.get(entry.name)}`,
  role: 'option',
  'aria-selected': String(state.isSelected(entry)),
  title: tooltipOf(entry),
  onclick: () => state.select(entry),
}, nameElement(nameWithLane(entry)), contextOf(entry));

/** Nothing without a measured limit, or without a region that declares both bytes and flops. */
export function rooflineCard(state) {
  const { model } = state;
  const limits = [...SLOPED_ROOFS, ...ARITHMETIC_LIMITS].filter((limit) => model.peaks[limit]);
  const rows = model.rows.filter((row) => isUnderRoofs(model, row));
  if (limits.length === 0 || rows.length === 0) return undefined;
  // A region that takes next to no time would only stretch the axes.
  const totalOf = (row) => valueOf(row[model.clock].total);
  const longest = rows.reduce((most, row) => Math.max(most, totalOf(row)), 0);
  const weighty = rows.filter((row) => totalOf(row) >= LEAST_PART_OF_LONGEST * longest);
  let shown;
  const [plot, caption] = [html('div'), html('div')];
  const keys = barList(state, 'Regions in the roofline', () => shown);
  keys.className = 'point-keys';
  state.watch(['selection', 'clock'], () => {
    const { selected } = state;
    shown = firstAndSelected(state.bySelfTime(weighty), MOST_POINTS,
      isUnderRoofs(model, selected) && selected);
    keys.hidden = state.clock !== model.clock;
    fill(plot, !keys.hidden && rooflinePlot(state, limits, shown));
    fill(keys, shown.map((entry) => pointKey(state, entry)));
    fill(caption, keys.hidden ? noRatesNote(state) : noteOf(
      'From the declared bytes and flops, on logarithmic scales.',
      !ARITHMETIC_LIMITS.some((limit) => model.peaks[limit]) && 'No arithmetic peak is known.',
      rows.length > shown.length && `Of ${rows.length} regions, those with the most self time.`,
      !shown.includes(selected) &&
        `The selected region, ${nameWithLane(selected)}, has no point.`));
  });
  return card('roofline', 'Roofline', [], plot, keys, caption);
}
