// The names that take the most time themselves, wherever they are called from.
import { bar, barLine, barList, firstAndSelected } from './bars.js';
import { card, fill, html, noteOf } from './dom.js';
import { marked, textOf, valueOf } from './model.js';

const MOST_NAMES = 8;

function hottestOf(state, group) {
  const { model, selected } = state;
  return firstAndSelected(
    state.bySelfTime(model.broadNames.filter((entry) => entry.group === group)), MOST_NAMES,
    selected.group === group && (selected.routine ?? selected.sum ?? selected));
}

function hottestLines(state, entries) {
  const selfMs = (entry) => valueOf(state.timesOf(entry)?.self) ?? 0;
  return entries.map((entry) => {
    const times = state.timesOf(entry);
    const whose = entry.lane && state.clockOf(entry) === 'device' ? ' of its lane' : '';
    return barLine(state, entry, bar((100 * selfMs(entry)) / (selfMs(entries[0]) || 1)),
      [textOf(marked(times, times?.meanSelf ?? times?.self)) ?? '-',
        times?.selfShare && `, ${textOf(times.selfShare)}${whose}`]);
  });
}

/** Nothing if the table shows as much at a glance. */
export function hottestCard(state) {
  const { broadNames, rows, groups, ranks } = state.model;
  if (broadNames.length === rows.length && rows.length <= MOST_NAMES) return undefined;
  let shown;
  const title = html('span');
  const list = barList(state, 'Hottest names', () => shown.flat());
  state.watch(['selection', 'clock'], () => {
    shown = groups.map((group) => hottestOf(state, group));
    fill(title, `Hottest names, by self time on the ${state.clock}`);
    fill(list, groups.map(({ heading }, index) =>
      [heading && html('div', { class: 'heading' }, heading), hottestLines(state, shown[index])]));
  });
  return card('hottest', title, [], list, noteOf('Each name is summed over its paths.',
    ranks > 1 && `Times are the mean of ${ranks} ranks.`));
}
