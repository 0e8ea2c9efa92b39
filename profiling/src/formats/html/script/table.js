// The table of regions. Only the rows in view are in the document, however many there are.
import { card, choice, control, fill, html, plural } from './dom.js';
import { pathOf, textOf } from './model.js';
import { columnSets } from './table_columns.js';
import { TableOrder } from './table_order.js';

const ROW_HEIGHT = 27;
const ROWS_DRAWN = 40;
const ROWS_DRAWN_ABOVE = 10;
const INDENT = 14;
const DEEPEST_INDENT = 8;
const NAME_COLUMN = { heading: 'Region' };
const NARROWEST_NAME = 180;

const indentOf = (row) => INDENT * Math.min(row.depth, DEEPEST_INDENT);

function nameLabel(row, order, toggleFold) {
  const isTree = !order.isFlat;
  const indent = isTree ? indentOf(row) : 0;
  const badge = (text) => html('span', { class: 'badge' }, text);
  const fold = row.children.length === 0
    ? html('span', { class: 'fold' })
    : html('button', {
      class: 'fold',
      tabindex: -1,
      'aria-label': 'Fold or unfold',
      'aria-expanded': String(!order.isFolded(row)),
      onclick(event) {
        event.stopPropagation();
        toggleFold(row);
      },
    });
  return html('div', { class: 'label', style: `padding-left:${indent}px`, title: pathOf(row) },
    isTree && fold,
    html('bdi', { class: 'name clipped' }, row.name),
    row.lane && html('bdi', { class: 'badge lane' }, `@${row.lane}`),
    isTree && row.depth > DEEPEST_INDENT && badge(`level ${row.depth + 1}`),
    row.open && badge(`${textOf(row.open)} open`),
    row.captured && badge(`${textOf(row.captured)} captured`),
    !isTree && row.parent &&
      html('span', { class: 'context clipped' }, `in ${pathOf(row.parent, 2)}`));
}

class RegionTable {
  #model;
  #order;
  #columns;
  #listed = [];
  #firstDrawn;
  #head = html('tr');
  #body = html('tbody');
  #table = html('table', { role: 'treegrid', style: `--row-height:${ROW_HEIGHT}px` },
    html('thead', {}, this.#head), this.#body);
  count = html('span', { class: 'context' });
  view = html('div', {
    class: 'table-view',
    tabindex: 0,
    onscroll: () => this.#firstInReach() !== this.#firstDrawn && this.#drawRows(),
    onkeydown: (event) => this.#onKey(event),
  }, this.#table);

  constructor(model, order, columns) {
    this.#model = model;
    this.#order = order;
    this.showColumns(columns);
    this.update();
    model.on('select', () => this.#reveal(model.selected));
  }

  showColumns(columns) {
    this.#columns = columns;
    const all = [NAME_COLUMN, ...columns];
    const markSort = () => all.forEach((column, index) => {
      this.#head.children[index].ariaSort = this.#order.direction(column) ?? null;
    });
    const sortBy = (column) => {
      this.#order.sortBy(column);
      markSort();
      this.view.scrollTop = 0;
      this.update();
    };
    fill(this.#head, all.map((column) =>
      html('th', { style: column.width && `width:${column.width}px` },
        html('button', { onclick: () => sortBy(column) }, column.heading))));
    markSort();
    const indent = this.#model.rows.reduce((most, row) => Math.max(most, indentOf(row)), 0);
    const width = columns.reduce((sum, column) => sum + column.width, NARROWEST_NAME + indent);
    this.#table.style.minWidth = `${width}px`;
    this.#drawRows();
  }

  /** Follows a change in the order. */
  update() {
    this.#listed = this.#order.entries();
    const all = this.#model.rows.length;
    const listed = this.#listedRows().length;
    const some = listed < all ? `${listed} of ` : '';
    this.count.textContent = some + plural(all, 'region');
    this.#drawRows();
  }

  #listedRows() {
    return this.#listed.filter((entry) => !entry.heading);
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
    const heading = (text) =>
      html('tr', { class: 'heading' }, html('td', { colspan: this.#columns.length + 1 }, text));
    fill(this.#body, spacer(first),
      drawn.map((entry) => (entry.heading ? heading(entry.heading) : this.#rowElement(entry))),
      spacer(this.#listed.length - first - drawn.length));
  }

  #rowElement(row) {
    return html('tr', {
      class: 'region',
      'aria-level': row.depth + 1,
      'aria-selected': String(row === this.#model.selected),
      onclick: () => this.#model.select(row),
    },
    html('td', {}, nameLabel(row, this.#order, () => this.#fold(row, !this.#order.isFolded(row)))),
    this.#columns.map((column) => html('td', {}, column.draw(row))));
  }

  #fold(row, isFolded) {
    this.#order.setFolded(row, isFolded);
    this.view.focus({ preventScroll: true });
    this.update();
  }

  #reveal(row) {
    this.#order.unfoldTo(row);
    this.update();
    const top = this.#listed.indexOf(row) * ROW_HEIGHT;
    if (top < 0) return;
    // The heading takes one row of the view.
    const least = top + 2 * ROW_HEIGHT - this.view.clientHeight;
    this.view.scrollTop = Math.min(top, Math.max(this.view.scrollTop, least));
  }

  #onKey(event) {
    const { selected } = this.#model;
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    const isFolded = { ArrowLeft: true, ArrowRight: false }[event.key];
    const rows = this.#listedRows();
    if (step) this.#model.select(rows[rows.indexOf(selected) + step] ?? selected);
    else if (isFolded !== undefined) this.#fold(selected, isFolded);
    else return;
    event.preventDefault();
  }
}

export function tableCard(model) {
  const sets = columnSets(model);
  const order = new TableOrder(model);
  const table = new RegionTable(model, order, sets[0].columns);
  const folders = [['Fold all', true], ['Unfold all', false]].map(([label, isFolded]) =>
    control(label, () => {
      for (const row of model.rows) order.setFolded(row, isFolded);
      table.update();
    }));
  const filter = html('input', {
    class: 'control',
    type: 'search',
    placeholder: 'Filter by name',
    'aria-label': 'Filter by name',
    oninput() {
      order.filter(filter.value);
      table.update();
    },
  });
  const shape = choice('Shape', ['Tree', 'Flat'], (index) => {
    order.isFlat = index === 1;
    for (const folder of folders) folder.disabled = order.isFlat;
    table.update();
  });
  const columns = choice('Columns', sets.map(({ name }) => name),
    (index) => table.showColumns(sets[index].columns));
  const ofLanes = model.rows.some((row) => row.clock !== model.clock) ? '; lanes: device' : '';
  return card('regions', `Regions, in ${model.clock} time${ofLanes}`,
    [table.count, filter, folders, shape, columns], table.view,
    html('ul', { class: 'legend' }, model.legend.map((line) => html('li', {}, line))));
}
