// Achieved bandwidth against each region's limit, for those that take the most time themselves.
import { bar, barLine, barList, firstAndSelected } from './bars.js';
import { card, fill, html, note, noteOf } from './dom.js';
import { marked, starred, textOf, valueOf } from './model.js';
import { nameWithLane } from './names.js';

const MOST_RATES = 10;
export const ARITHMETIC_LIMITS = ['fp64', 'fp32'];

/** Such as "fp64 120 GFLOP/s". */
export const describePeak = (peaks, limit) =>
  `${limit} ${textOf(peaks[limit])} ${ARITHMETIC_LIMITS.includes(limit) ? 'GFLOP/s' : 'GB/s'}`;

/** For a panel of rates that has none on the clock that is shown. */
export const noRatesNote = ({ clock }) => note(
  `There are no rates in ${clock} time. Press ${clock === 'host' ? 'Device' : 'Host'} for them.`);

/** What follows a rate in a label, such as ", 80% of memory peak". */
export function describeLimit(times, rates) {
  const { share, limit, abovePeak } = rates;
  if (rates.perThread) return ' per thread';
  if (abovePeak) return `, above ${limit} peak`;
  if (!share) return limit === 'cache' ? ', in cache' : '';
  return `, ${textOf(marked(times, share))} of ${limit} peak` +
    (limit === 'memory' && rates.mayFitCache ? ', may fit in cache' : '');
}

function rateLine(state, entry, percent) {
  const { rates } = entry;
  const times = state.timesOf(entry);
  const kind = rates.abovePeak ? 'above-peak' : rates.mayFitCache ? 'in-cache' : '';
  const marks = [
    bar(percent(valueOf(rates.gbs)), kind),
    rates.gbsAtLimit &&
      html('span', { class: 'peak', style: `left:${percent(rates.gbsAtLimit)}%` }),
  ];
  return barLine(state, entry, marks,
    `${textOf(starred(entry, marked(times, rates.gbs)))} GB/s${describeLimit(times, rates)}`);
}

function bandwidthNote({ model: { peaks }, selected }, shown, ratedCount) {
  const limits =
    Object.keys(peaks).filter((limit) => shown.some(({ rates }) => rates.limit === limit));
  return noteOf(
    limits.length > 0 && "Dashed: each region's limit. " +
      `Measured peaks: ${limits.map((limit) => describePeak(peaks, limit)).join(', ')}.`,
    !peaks.memory && 'The peak bandwidth was not measured.',
    ratedCount > MOST_RATES && `Of ${ratedCount} regions, those with the most self time.`,
    !shown.includes(selected) && `The selected region, ${nameWithLane(selected)}, has no rate.`);
}

/** Nothing if no region has a rate. */
export function bandwidthCard(state) {
  const { rows } = state.model;
  if (!rows.some((row) => valueOf(row.rates?.gbs))) return undefined;
  const isRated = (entry) => valueOf(state.ratesOf(entry)?.gbs);
  let shown;
  const list = barList(state, 'Achieved bandwidth', () => shown);
  const caption = html('div');
  state.watch(['selection', 'clock'], () => {
    const rated = state.bySelfTime(rows.filter(isRated));
    shown = firstAndSelected(rated, MOST_RATES, isRated(state.selected) && state.selected);
    const widest =
      Math.max(...shown.flatMap(({ rates }) => [valueOf(rates.gbs), rates.gbsAtLimit ?? 0]));
    fill(list, shown.map((entry) => rateLine(state, entry, (gbs) => (100 * gbs) / widest)));
    list.hidden = shown.length === 0;
    fill(caption, list.hidden ? noRatesNote(state) : bandwidthNote(state, shown, rated.length));
  });
  return card('bandwidth', 'Achieved bandwidth', [], list, caption);
}
