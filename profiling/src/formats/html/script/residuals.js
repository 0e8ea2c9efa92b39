// A solve's relative residual against time, on a logarithmic scale.
import { card, noteOf, plural, svg } from './dom.js';
import { PLOT, axisDuration, linearScale, multiples, plotFrame, roundStep } from './plot.js';

function residualPlot(samples) {
  const bottom = 228;
  const powers = samples.filter(([, value]) => value > 0).map(([, value]) => Math.log10(value));
  if (powers.length === 0) return undefined;
  const lowest = Math.floor(powers.reduce((least, power) => Math.min(least, power)));
  const highest = Math.ceil(powers.reduce((most, power) => Math.max(most, power), lowest + 1));
  const endMs = samples.reduce((latest, [ms]) => Math.max(latest, ms), 0) || 1;
  const x = linearScale(0, endMs, PLOT.left, PLOT.right);
  const y = linearScale(lowest, highest, bottom, PLOT.top);
  const point = (ms, height) => `${x(ms).toFixed(1)} ${height.toFixed(1)}`;

  // The line breaks at a sample that has no logarithm. "h0" draws a lone point as a dot.
  let curve = '';
  let offScale = '';
  let isJoined = false;
  for (const [ms, value] of samples) {
    if (value > 0) {
      const at = point(ms, y(Math.log10(value)));
      curve += isJoined ? `L${at}` : `M${at}h0`;
    } else {
      offScale += `M${point(ms, value === 0 ? bottom + 4 : PLOT.top - 12)}h0`;
    }
    isJoined = value > 0;
  }
  return plotFrame({
    title: 'Relative residual against time',
    bottom,
    xTicks: multiples(roundStep(endMs / 7), 0, endMs).map((ms) => [x(ms), axisDuration(ms)]),
    yTicks: multiples(Math.ceil((highest - lowest) / 7), lowest, highest)
      .map((power) => [y(power), power === 0 ? '1' : `1e${power}`]),
    marks: [
      svg('path', { class: 'curve', d: curve }), svg('path', { class: 'off-scale', d: offScale }),
    ],
  });
}

/** Samples are [ms, residual], with null for what was not finite. Nothing if there are none. */
export function residualCard(allSamples) {
  const samples = allSamples.filter(([ms]) => ms !== null);
  if (samples.length === 0) return undefined;
  const plot = residualPlot(samples);
  const zeros = samples.filter(([, value]) => value === 0).length;
  const invalid = samples.filter(([, value]) => value === null || value < 0).length;
  const where = (side) => (plot ? `, marked ${side} the scale.` : '.');
  return card('residuals', 'Residual against time', [], plot, noteOf(
    `The relative residual since the solve began, in ${plural(samples.length, 'sample')}.`,
    zeros > 0 && `Exactly 0: ${zeros}${where('below')}`,
    invalid > 0 && `Not a valid number: ${invalid}${where('above')}`));
}
