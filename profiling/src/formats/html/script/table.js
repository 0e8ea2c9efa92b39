// The table of regions on screen. Only the rows in view are in the document.
import { card, choice, control, fill, html, note, onKeys, plural, scrollToShow } from './dom.js';
import { columnSets } from './table_columns.js';
import { listedEntries } from './table_order.js';
import { describeClocks, indentOf, legendOf, tableRow } from './table_rows.js';

const ROW_HEIGHT = 27;
const ROWS_DRAWN = 40;
const ROWS_DRAWN_ABOVE = 10;

class RegionTable {
  #state;
  #columns;
  #listed = [];
  #firstDrawn;
  #head = html('tr');
  #body = html('tbody');
  #table = html('table', { role: 'treegrid' }, html('thead', {}, this.#head), this.#body);
  sets;
  view = html('div', {
    class: 'table-view',
    tabindex: 0,
    onscroll: () => this.#firstInReach() !== this.#firstDrawn && this.#drawRows(),
    onkeydown: onKeys({
      ArrowUp: () => this.#state.selectAmong(this.entries, -1),
      ArrowDown: () => this.#state.selectAmong(this.entries, 1),
      ArrowLeft: () => this.#state.fold([this.#state.selectedRow], true),
      ArrowRight: () => this.#state.fold([this.#state.selectedRow], false),
    }),
  }, this.#table);

  constructor(state) {
    this.#state = state;
    const levels = state.model.rows.reduce((most, row) => Math.max(most, indentOf(row)), 0);
    this.view.style = `--row-height:${ROW_HEIGHT}px;--levels:${levels}`;
    state.watch(['clock'], () => (this.sets = columnSets(state)));
    state.watch(['clock', 'columns'], () => this.#drawHead());
    state.watch(['clock', 'columns', 'rows', 'selection'], () => {
      this.#listed = listedEntries(state, this.#columns);
      this.#drawRows();
    });
    state.watch(['clock', 'selection'], () => this.#revealSelection());
  }

  get shownSet() {
    return this.sets.find(({ name }) => name === this.#state.columnSet) ?? this.sets[0];
  }

  /** The listed entries, without the headings between them. */
  get entries() {
    return this.#listed.filter((entry) => !entry.heading);
  }

  #drawHead() {
    const { sort } = this.#state;
    this.#columns = this.shownSet.columns;
    const sortBy = (column, index) => {
      this.view.scrollTop = 0;
      this.#state.sortBy(column);
      this.#head.children[index].firstChild.focus({ preventScroll: true });
    };
    fill(this.#head, this.#columns.map((column, index) => html('th', {
      style: column.width > 0 && `width:${column.width}px`,
      'aria-sort': column.heading === sort?.heading && sort.direction,
    }, html('button', { onclick: () => sortBy(column, index) }, column.heading))));
    const width = this.#columns.reduce((sum, column) => sum + column.width, 0);
    this.#table.style.setProperty('--figures-width', `${width}px`);
  }

  #firstInReach() {
    const first = Math.floor(this.view.scrollTop / ROW_HEIGHT) - ROWS_DRAWN_ABOVE;
    return Math.max(0, Math.min(first, this.#listed.length - ROWS_DRAWN));
  }

  #drawRows() {
    const first = this.#firstDrawn = this.#firstInReach();
    const drawn = this.#listed.slice(first, first + ROWS_DRAWN);
    const spacer = (rows) => rows > 0 &&
      html('tr', { 'aria-hidden': 'true', style: `height:${rows * ROW_HEIGHT}px` }, html('td'));
    fill(this.#body, spacer(first),
      drawn.map((entry) => tableRow(this.#state, this.#columns, entry)),
      spacer(this.#listed.length - first - drawn.length));
  }

  #revealSelection() {
    const { hasReaderChosen, isFlat, selectedRow } = this.#state;
    const top = this.#listed.indexOf((isFlat && selectedRow.sum) || selectedRow) * ROW_HEIGHT;
    if (top < 0 || !hasReaderChosen) return;
    // The heading takes one row of the view.
    scrollToShow(this.view, top, top + 2 * ROW_HEIGHT);
    this.#drawRows();
  }
}

/** Enter goes on to the next match that is listed, and from the last to the first. */
function filterBox(state, table) {
  const nextMatch = () => {
    const matches = table.entries.filter((entry) => state.filter.matches(entry));
    const isLast = matches.at(-1) === (state.isFlat ? state.selected : state.selectedRow);
    state.selectAmong(matches, isLast ? 1 - matches.length : 1);
  };
  const box = html('input', {
    class: 'control',
    type: 'search',
    placeholder: 'Filter by name or path',
    'aria-label': 'Filter by name or path',
    oninput: () => state.filterBy(box.value),
    onkeydown: onKeys({ Enter: nextMatch }),
  });
  state.watch(['selection'], () => (box.value = state.filter.text));
  return box;
}

function describeCount({ model, isFlat, filter }, listed) {
  const all = (isFlat ? model.names : model.rows).length;
  const count = plural(all, isFlat ? 'name' : 'region');
  if (filter.isOn && !isFlat) return `${filter.matchCount} found in ${count}`;
  return listed < all ? `${listed} of ${count}` : count;
}

export function tableCard(state) {
  const table = new RegionTable(state);
  const [title, count] = [html('span'), html('span', { class: 'context count' })];
  const [columns, below] = [html('span'), html('div')];
  const folders = [['Fold all', true], ['Unfold all', false]]
    .map(([label, isFolded]) => control(label, () => state.fold(state.model.rows, isFolded)));
  const shape =
    choice('Shape', ['Tree', 'Flat'], Number(state.isFlat), (index) => state.showFlat(index === 1));
  state.watch(['clock'], () => {
    const names = table.sets.map(({ name }) => name);
    fill(columns, choice('Columns', names, names.indexOf(table.shownSet.name),
      (index) => state.showColumns(names[index])));
  });
  state.watch(['clock', 'rows', 'selection'], () => {
    const listed = table.entries.length;
    fill(title, state.isFlat ? 'Names, summed over their paths, ' : 'Regions, ',
      describeClocks(state));
    fill(count, describeCount(state, listed));
    fill(below, listed === 0 && note('No region matches the filter.'), legendOf(state));
    for (const folder of folders) folder.disabled = state.isFlat;
  });
  return card('regions', title, [count, filterBox(state, table), folders, shape, columns],
    table.view, below);
}
