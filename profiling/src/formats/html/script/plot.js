// The frame, axes and ticks that all plots share. Heights are in pixels. Across, a plot has units
// of its own, which stretch to any screen or paper while its text keeps its size.
import { html, svg } from './dom.js';

export const PLOT = { left: 0, right: 1000, top: 20 };

export const threeDigits = (value) => String(Number(value.toPrecision(3)));

/** For labels on an axis. Measured figures need no formatting, as they come with their text. */
export function axisDuration(ms) {
  if (ms === 0) return '0';
  const units = [[1e3, 's'], [1, 'ms'], [1e-3, 'us'], [1e-6, 'ns']];
  const [size, name] = units.find(([unit]) => ms >= unit * 0.9995) ?? units.at(-1);
  return `${threeDigits(ms / size)} ${name}`;
}

export const axisCount = (count) => (count < 1e6 ? String(count) : count.toExponential());

/** The smallest of 1, 2 or 5 times a power of ten that is at least `least`. */
export function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= least);
}

/** The multiples of `step` from `low` to `high`. */
export function multiples(step, low, high) {
  const first = Math.ceil(low / step);
  const length = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({ length }, (_, index) => (first + index) * step);
}

export const linearScale = (low, high, from, to) => (value) =>
  from + ((value - low) / (high - low)) * (to - from);

/** Round values from `low` to `high` for a logarithmic axis. */
export function logTicks(low, high) {
  const [lowest, highest] = [Math.log10(low), Math.log10(high)];
  const decades = highest - lowest;
  const factors = decades < 1 ? [1, 1.5, 2, 3, 5, 7] : decades < 2.7 ? [1, 2, 5] : [1];
  return multiples(Math.ceil(decades / 7), Math.floor(lowest), highest)
    .flatMap((power) => factors.map((factor) => factor * 10 ** power))
    .filter((value) => value >= low && value <= high);
}

/** A position across the plot, for what is not stretched. */
export const across = (x) => `${((100 * x) / PLOT.right).toFixed(2)}%`;

export const plotText = (x, y, text, attributes) =>
  svg('text', { x: across(x), y, ...attributes }, text);

/**
 * Ticks are [position, label]; `bottom` is the position of the horizontal axis. `marks` are
 * stretched, and `overlay`, which lies on top of them, is not.
 */
export function plotFrame({ title, bottom, xTicks, yTicks, marks, overlay }) {
  const { left, right, top } = PLOT;
  const height = bottom + 22;
  const classOf = (index) => (xTicks.length > 4 && index % 2 === 1 ? 'x-tick spare' : 'x-tick');
  return html('div', { class: 'plot' }, svg('svg', { height, role: 'img', 'aria-label': title },
    svg('svg', { viewBox: `0 0 ${right} ${height}`, preserveAspectRatio: 'none' },
      xTicks.map(([x]) => svg('line', { class: 'grid', x1: x, x2: x, y1: top, y2: bottom + 4 })),
      yTicks.map(([y]) => svg('line', { class: 'grid', x1: left, x2: right, y1: y, y2: y })),
      marks),
    xTicks.map(([x, label], index) => plotText(x, bottom + 17, label, { class: classOf(index) })),
    yTicks.map(([y, label]) => plotText(left, y, label, { class: 'y-tick', dx: -8, dy: 4 })),
    overlay));
}
