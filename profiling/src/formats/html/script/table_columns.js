// The table's columns. `figure(row)` gives what a cell shows and sorts by; `draw` may replace
// the text. Widths are in pixels.
import { sparkline } from './distribution.js';
import { html } from './dom.js';
import { errorBound, marked, shareOfPeak, starred, textOf, valueOf } from './model.js';

const CHARACTER_WIDTH = 8.5;
const CELL_PADDING = 20;

const column = (heading, figure, draw = (row) => textOf(figure(row)), leastWidth = 0) =>
  ({ heading, figure, draw, leastWidth });

/** Sized for all rows, so that no figure is cut and nothing moves as rows scroll into view. */
function withWidth(unsized, rows) {
  const { heading, figure, leastWidth } = unsized;
  const characters =
    rows.reduce((most, row) => Math.max(most, textOf(figure(row))?.length ?? 0), heading.length);
  return { ...unsized, width: Math.max(leastWidth, characters * CHARACTER_WIDTH + CELL_PADDING) };
}

/** The sets of columns by name. Columns and sets without any entry are left out. */
export function columnSets(model) {
  const times = (row) => model.times(row);
  const scaled = (pick) => (row) => marked(times(row), pick(row));
  const total = (row, clock) => {
    const figure = marked(row[clock], row[clock]?.total);
    return clock === row.clock ? starred(row, figure) : figure;
  };
  const deviceTotal = (row) => total(row, 'device') ?? row.deviceSum;
  const device = column('Device', deviceTotal,
    (row) => textOf(deviceTotal(row)) ?? (row.clock === 'device' && '-'));
  const host = column('Host', (row) => total(row, 'host'));
  const share = scaled((row) => times(row)?.share);
  const shareBar = (row) => share(row) &&
    html('div', { class: 'share', style: `--share:${valueOf(share(row))}%` }, textOf(share(row)));
  const perCall = (heading) => column(heading, (row) => times(row)?.[heading.toLowerCase()]);
  const overRanks = (heading) =>
    column(heading, scaled((row) => row.spread?.[heading.toLowerCase()]));
  const onDevice = model.clock === 'device';

  const calls = column('Calls', (row) => row.calls);
  const error = column('Error', (row) => errorBound(times(row)));
  // Sorts by how far the slow calls lie above the typical one.
  const tail = (row) => times(row)?.histogram.length > 0
    ? [valueOf(times(row).p99) / valueOf(times(row).median) || 1] : undefined;
  const distribution = column('Distribution', tail,
    (row) => valueOf(row.calls) > 1 && sparkline(times(row)));

  const sets = [
    ['Totals', [
      calls,
      ...(onDevice ? [device] : [host, device]),
      error,
      column('Self', scaled((row) => times(row)?.self)),
      column('Share', share, shareBar, 110),
      ...(onDevice ? [host] : []),
      column('Waiting', (row) => row.waiting),
      column('GB/s', scaled((row) => row.rates?.gbs)),
      column('GFLOP/s', scaled((row) => row.rates?.gflops)),
      column('Peak', (row) => shareOfPeak(times(row), row.rates)),
      distribution,
    ]],
    ['Per call', [
      calls,
      column('Timed', (row) => row.timed),
      ...['First', 'Min', 'Median', 'P99', 'Max'].map(perCall),
      distribution,
    ]],
    ['Per rank', [
      column('Ranks', (row) => row.spread?.ranks),
      ...['Min', 'Mean', 'Max'].map(overRanks),
      column('Slowest rank', (row) => row.spread?.slowest),
      overRanks('Imbalance'),
    ]],
  ];
  const inUse = (all) => all
    .filter(({ figure }) => model.rows.some(figure)).map((one) => withWidth(one, model.rows));
  return sets
    .map(([name, all]) => ({ name, columns: inUse(all) }))
    .filter(({ columns }) => columns.length > 0);
}
