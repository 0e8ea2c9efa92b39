// Achieved against peak bandwidth, for the regions that take the most time themselves.
import { card, html, note } from './dom.js';
import { marked, nameWithLane, pathOf, starred, textOf, valueOf } from './model.js';

const MOST_RATES = 10;

const describeLimit = (times, rates) => [
  rates.share && `, ${textOf(marked(times, rates.share))} of peak`,
  rates.perThread && ' per thread',
  rates.abovePeak && ', above peak',
  rates.mayFitCache && ', may fit in cache',
].filter(Boolean).join('');

function rateBar(model, row, percent) {
  const { rates } = row;
  const kind = rates.mayFitCache ? 'in-cache' : rates.abovePeak ? 'above-peak' : '';
  const achieved = textOf(starred(row, marked(model.times(row), rates.gbs)));
  return html('button', { class: 'rate', title: pathOf(row), onclick: () => model.select(row) },
    html('span', { class: 'clipped' }, html('bdi', {}, nameWithLane(row)),
      row.parent && html('span', { class: 'context' }, ` in ${row.parent.name}`)),
    html('span', { class: 'track' },
      html('span', { class: `achieved ${kind}`, style: `width:${percent(rates.gbs)}%` }),
      model.peak && row.clock === model.clock &&
        html('span', { class: 'peak', style: `left:${percent(model.peak)}%` })),
    html('span', {}, `${achieved} GB/s${describeLimit(model.times(row), rates)}`));
}

/** Nothing if no region has a rate. */
export function bandwidthCard(model) {
  const rated = model.bySelfTime().filter((row) => valueOf(row.rates?.gbs));
  if (rated.length === 0) return undefined;
  const shown = rated.slice(0, MOST_RATES);
  const widest = Math.max(valueOf(model.peak) ?? 0, ...shown.map((row) => valueOf(row.rates.gbs)));
  const percent = (figure) => (100 * valueOf(figure)) / widest;
  const sentences = [
    model.peak
      ? `Dashed: the measured memory bandwidth, ${textOf(model.peak)} GB/s.`
      : 'The peak bandwidth was not measured.',
    shown.some((row) => row.rates.mayFitCache) &&
      'Data that stays in cache need not be limited by it.',
    shown.length < rated.length &&
      `Of ${rated.length} regions with a rate, these ${shown.length} have the most self time.`,
  ];
  return card('bandwidth', 'Achieved bandwidth', [],
    shown.map((row) => rateBar(model, row, percent)), note(sentences.filter(Boolean).join(' ')));
}
