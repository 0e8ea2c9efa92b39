// The table's columns. `figure(entry)` gives what a cell shows and sorts by; `draw` may replace
// the text. Widths are in pixels.
import { html } from './dom.js';
import { sparkline } from './histogram.js';
import { errorBound, marked, shareOfPeak, textOf, valueOf } from './model.js';

const CHARACTER_WIDTH = 8.5;
const CELL_PADDING = 20;

const NAME_COLUMN = { heading: 'Region', width: 0 };

const column = (heading, figure, draw = (entry) => textOf(figure(entry)), leastWidth = 0) =>
  ({ heading, figure, draw, leastWidth });

/** Sized for all entries, so that no figure is cut and nothing moves as rows scroll into view. */
function withWidth(unsized, entries) {
  const { heading, figure, leastWidth } = unsized;
  const characters = entries
    .reduce((most, entry) => Math.max(most, textOf(figure(entry))?.length ?? 0), heading.length);
  return { ...unsized, width: Math.max(leastWidth, characters * CHARACTER_WIDTH + CELL_PADDING) };
}

function allColumnSets(state) {
  const times = (entry) => state.timesOf(entry);
  const scaled = (pick) => (entry) => marked(times(entry), pick(entry));
  const deviceTotal = (entry) => state.totalOf(entry, 'device');
  const device = column('Device', deviceTotal,
    (entry) => textOf(deviceTotal(entry)) ?? (state.clockOf(entry) === 'device' && '-'));
  const host = column('Host', (entry) => state.totalOf(entry, 'host'));
  const share = (entry) => times(entry)?.share;
  const shareBar = (entry) => share(entry) && html('div',
    { class: 'share', style: `--share:${valueOf(share(entry))}%` }, textOf(share(entry)));
  const perCall = (heading) => column(heading, (entry) => times(entry)?.[heading.toLowerCase()]);
  const overRanks = (heading, key) => column(heading, scaled((one) => times(one)?.spread?.[key]));

  const calls = column('Calls', (entry) => entry.calls);
  // Sorts by how far the slow calls lie above the typical one.
  const tail = (entry) => times(entry)?.histogram.length > 0
    ? [valueOf(times(entry).p99) / valueOf(times(entry).median) || 1] : undefined;
  const distribution = column('Distribution', tail,
    (entry) => valueOf(entry.calls) > 1 && sparkline(times(entry)));

  return [
    ['Totals', [
      calls,
      overRanks('Max rank', 'max'),
      overRanks('Mean rank', 'mean'),
      state.clock === 'device' ? device : host,
      column('Error', (entry) => errorBound(times(entry))),
      column('Self', scaled((entry) => times(entry)?.self)),
      column('Share', share, shareBar, 110),
      state.clock === 'device' ? host : device,
      column('Waiting', (entry) => entry.waiting),
      column('GB/s', scaled((entry) => state.ratesOf(entry)?.gbs)),
      column('GFLOP/s', scaled((entry) => state.ratesOf(entry)?.gflops)),
      column('Peak', (entry) => shareOfPeak(times(entry), state.ratesOf(entry))),
      distribution,
    ]],
    ['Per call', [
      calls,
      column('Timed', (entry) => entry.timed),
      ...['First', 'Min', 'Median', 'P99', 'Max'].map(perCall),
      distribution,
    ]],
    ['Per rank', [
      column('Ranks', (entry) => times(entry)?.spread?.ranks),
      ...['Max', 'Mean', 'Min'].map((heading) => overRanks(heading, heading.toLowerCase())),
      column('Slowest rank', (entry) => times(entry)?.spread?.slowest),
      overRanks('Imbalance', 'imbalance'),
    ]],
  ];
}

/** The sets of columns on the state's clock. Columns and sets without any figure are left out. */
export function columnSets(state) {
  const entries = [...state.model.rows, ...state.model.sums];
  const inUse = (all) =>
    all.filter(({ figure }) => entries.some(figure)).map((one) => withWidth(one, entries));
  return allColumnSets(state)
    .map(([name, all]) => ({ name, columns: [NAME_COLUMN, ...inUse(all)] }))
    .filter(({ columns }) => columns.length > 1);
}
