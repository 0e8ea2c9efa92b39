// The table of regions on paper: every row, under every set of columns, on every clock.
import { card, html } from './dom.js';
import { columnSets } from './table_columns.js';
import { listedEntries } from './table_order.js';
import { describeClocks, legendOf, tableRow } from './table_rows.js';
import { ViewState } from './view_state.js';

function wholeTable(state, { name, columns }) {
  const subject = state.isFlat ? 'Names, summed over their paths' : name;
  const title = `${subject}, ${describeClocks(state)}`;
  return card(undefined, title, [], html('div', { class: 'table-view' }, html('table', {},
    html('thead', {}, html('tr', {}, columns.map(({ heading }) => html('th', {}, heading)))),
    html('tbody', {},
      listedEntries(state, columns).map((entry) => tableRow(state, columns, entry))))));
}

export function printedTables(shown) {
  const { model } = shown;
  const stateOf = (clock, isFlat) => {
    const state = new ViewState(model, shown, { isPrinted: true });
    state.showClock(clock);
    state.showFlat(isFlat);
    return state;
  };
  return model.clocks.map((clock) => {
    const [tree, flat] = [stateOf(clock, false), stateOf(clock, true)];
    const sets = columnSets(tree);
    return [
      model.sums.length > 0 && wholeTable(flat, sets[0]),
      sets.map((set) => wholeTable(tree, set)), legendOf(tree),
    ];
  });
}
