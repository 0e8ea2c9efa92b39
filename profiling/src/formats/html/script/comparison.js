// The executors side by side: their totals, and the selected region on each.
import { card, fill, html, noteOf } from './dom.js';
import { marked, textOf, valueOf } from './model.js';
import { pathOf } from './names.js';
import { ViewState } from './view_state.js';

const totalIn = (times) => marked(times, times?.total);

// Each takes an executor's main `group` of threads, its `state`, and the selected `entry` in it.
const TOTAL_COLUMNS = [
  ['Max rank', ({ group, state }) => marked(group[state.clock], group[state.clock]?.spread?.max)],
  ['Device time', ({ group }) => totalIn(group.device)],
  ['Host time', ({ group }) => totalIn(group.host)],
  ['Workers', ({ state }) => totalIn(state.model.groups[1]?.[state.clock])],
];
const REGION_COLUMNS = [
  ['Total', ({ entry, state }) => state.totalOf(entry)],
  ['Clock', ({ entry, state }) => [null, state.clockOf(entry)]],
  ['Calls', ({ entry }) => entry.calls],
  ['Median', ({ entry, state }) => state.timesOf(entry)?.median],
  ['GB/s', ({ entry, state }) => marked(state.timesOf(entry), state.ratesOf(entry)?.gbs)],
  ['Found as', ({ entry, isElsewhere }) => (isElsewhere ? [null, pathOf(entry)] : undefined)],
].map(([heading, figure]) => [heading, (line) => line.entry && figure(line)]);

const WITH_BARS = ['Device time', 'Host time', 'Total'];

function comparedLine(shown, model) {
  const entry = shown.selected && model.counterpartOf(shown.selected);
  const isElsewhere = entry && pathOf(entry) !== pathOf(shown.selected);
  return { state: new ViewState(model, shown), group: model.groups[0], entry, isElsewhere };
}

function comparisonTable(shown, lines) {
  const [totals, ofRegion] = [TOTAL_COLUMNS, REGION_COLUMNS]
    .map((columns) => columns.filter(([, figure]) => lines.some(figure)));
  const columns = [...totals, ...ofRegion].map(([heading, figure]) => {
    const most = lines.reduce((high, line) => Math.max(high, valueOf(figure(line)) ?? 0), 0);
    const withBar = (one) => html('div',
      { class: 'share', style: `--share:${(100 * valueOf(one)) / most}%` }, textOf(one));
    const draw = WITH_BARS.includes(heading) && most > 0 ? withBar : textOf;
    return { heading, cell: (line) => (figure(line) ? draw(figure(line)) : '-') };
  });
  const over = ({ length }, text) =>
    length > 0 && html('th', { class: 'over', colspan: length }, html('bdi', {}, text));
  return html('table', {},
    html('thead', {},
      html('tr', {}, html('th'), over(totals, 'All regions'),
        over(ofRegion, shown.selected && pathOf(shown.selected, 3))),
      html('tr', {}, html('th', { class: 'text' }, 'Executor'),
        columns.map(({ heading }) => html('th', {}, heading)))),
    html('tbody', {}, lines.map((line) =>
      html('tr', { 'aria-current': line.state.model === shown.model && 'true' },
        html('td', { class: 'text' }, html('bdi', {}, line.state.model.label)),
        columns.map(({ cell }) => html('td', {}, cell(line)))))));
}

/** Nothing if there is only one section. */
export function comparisonCard(state, models) {
  if (models.length < 2) return undefined;
  const view = html('div', { class: 'list-view' });
  state.watch(['selection', 'clock'], () =>
    fill(view, comparisonTable(state, models.map((model) => comparedLine(state, model)))));
  return card('executors', 'Executors side by side', [], view, noteOf(
    'They may run at the same time or inside one another, so their times do not add up.',
    models.some(({ ranks }) => ranks > 1) && 'All but Max rank are summed over the ranks.'));
}
