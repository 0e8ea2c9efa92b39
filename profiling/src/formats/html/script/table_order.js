// Which rows the table lists, and in what order.
import { nameWithLane, valueOf } from './model.js';

export class TableOrder {
  #model;
  #folded = new Set();
  #sort;
  #filter = '';
  isFlat = false;

  constructor(model) {
    this.#model = model;
  }

  /** Cycles through the column's natural direction, the other one, and the order of the run. */
  sortBy(column) {
    const natural = column.figure ? 'descending' : 'ascending';
    const opposite = column.figure ? 'ascending' : 'descending';
    const current = this.direction(column);
    this.#sort =
      current === opposite ? undefined : { column, direction: current ? opposite : natural };
  }

  direction(column) {
    return this.#sort?.column === column ? this.#sort.direction : undefined;
  }

  /** Also unfolds everything, so that no match is hidden. */
  filter(text) {
    this.#filter = text.toLowerCase();
    this.#folded.clear();
  }

  isFolded(row) {
    return this.#folded.has(row);
  }

  setFolded(row, isFolded) {
    if (isFolded) this.#folded.add(row);
    else this.#folded.delete(row);
  }

  unfoldTo(row) {
    for (let outer = row.parent; outer; outer = outer.parent) this.#folded.delete(outer);
  }

  /** The rows of each group of threads, after the group itself if it has a heading. */
  entries() {
    return this.#model.groups.flatMap((group) => {
      const rows = this.#rowsOf(group);
      return group.heading && rows.length > 0 ? [group, ...rows] : rows;
    });
  }

  /** A tree sorts siblings, and keeps the rows that lead to a match. */
  #rowsOf(group) {
    const matches = this.#model.rows
      .filter((row) => row.group === group)
      .filter((row) => nameWithLane(row).toLowerCase().includes(this.#filter));
    if (this.isFlat) return this.#sorted(matches);
    const kept = new Set();
    for (const match of matches) {
      for (let row = match; row && !kept.has(row); row = row.parent) kept.add(row);
    }
    const listed = [];
    const pending = this.#sorted(group.roots).reverse();
    while (pending.length > 0) {
      const row = pending.pop();
      if (!kept.has(row)) continue;
      listed.push(row);
      if (this.isFolded(row)) continue;
      for (const child of this.#sorted(row.children).reverse()) pending.push(child);
    }
    return listed;
  }

  /** Rows without the figure come last in either direction. */
  #sorted(rows) {
    if (!this.#sort) return [...rows];
    const { column: { figure }, direction } = this.#sort;
    const sign = direction === 'ascending' ? 1 : -1;
    const compare = (left, right) => {
      if (left === right) return 0;
      if (left === undefined || right === undefined) return left === undefined ? 1 : -1;
      return left < right ? -sign : sign;
    };
    return rows
      .map((row) => ({ row, key: figure ? valueOf(figure(row)) : row.name.toLowerCase() }))
      .sort((left, right) => compare(left.key, right.key))
      .map(({ row }) => row);
  }
}
