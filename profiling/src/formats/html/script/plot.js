// The frame, axes and ticks that all plots share.
import { svg } from './dom.js';

export const PLOT = { width: 580, left: 54, right: 556, top: 20 };

const threeDigits = (value) => String(Number(value.toPrecision(3)));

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

/** Ticks are [position, label]; `bottom` is the position of the horizontal axis. */
export function plotFrame({ title, bottom, xTicks, yTicks }, ...marks) {
  const { width, left, right, top } = PLOT;
  const viewBox = `0 0 ${width} ${bottom + 22}`;
  return svg('svg', { class: 'plot', viewBox, role: 'img', 'aria-label': title },
    xTicks.map(([x, label]) => [
      svg('line', { class: 'grid', x1: x, x2: x, y1: top, y2: bottom + 4 }),
      svg('text', { class: 'x-tick', x, y: bottom + 17, 'text-anchor': 'middle' }, label),
    ]),
    yTicks.map(([y, label]) => [
      svg('line', { class: 'grid', x1: left, x2: right, y1: y, y2: y }),
      svg('text', { class: 'y-tick', x: left - 8, y, dy: 4, 'text-anchor': 'end' }, label),
    ]),
    marks);
}
