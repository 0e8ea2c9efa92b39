// All that is known of the selected region, and how its calls are spread over time per call.
import { card, fill, html, note, plural, term } from './dom.js';
import { histogram } from './histogram.js';
import { errorBound, marked, starred, textOf } from './model.js';
import { pathOf } from './names.js';

const MOST_PATHS = 6;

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

/** Where a sum's time comes from. */
function pathList(state, { paths }) {
  const line = (row) => html('li', {},
    html('button', { onclick: () => state.select(row) }, pathOf(row)),
    html('span', {}, textOf(state.totalOf(row))));
  return paths.length > 1 && [
    html('ul', { class: 'paths' }, paths.slice(0, MOST_PATHS).map(line)),
    paths.length > MOST_PATHS && note(`And ${plural(paths.length - MOST_PATHS, 'shorter path')}.`),
  ];
}

export function selectedCard(state) {
  const detail = html('div', { class: 'detail' });
  state.watch(['selection', 'clock'], () => {
    const entry = state.selected;
    const clock = state.clockOf(entry);
    fill(detail,
      html('div', {},
        html('p', { class: 'path' }, pathOf(entry)),
        entry.fullName !== entry.name && html('p', { class: 'full-name' }, entry.fullName),
        regionFacts(entry), clockFigures(entry), pathList(state, entry)),
      html('div', { class: 'histogram' }, histogram(entry, clock)));
  });
  return card('distribution', 'Selected region', [], detail);
}
