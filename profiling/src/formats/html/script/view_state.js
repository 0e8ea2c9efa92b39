// What the reader has chosen. Panels keep none of it: they draw from here, and change it here.
import { Filter } from './filter.js';
import { heaviestFirst, marked, parentOn, starred, valueOf } from './model.js';

function isInside(row, outer, parentOf) {
  let link = row;
  while (link && link !== outer) link = parentOf(link);
  return link === outer;
}

/** After every change, neither the zoom, the filter nor a fold hides the selected entry. */
export class ViewState {
  #watchers = [];
  #folds = new Map();
  // What the reader last asked for. It outlasts a visit to a section that does not have it.
  #wantedEntry;
  #wantedClock;

  /** Takes over the choices in `earlier`, which may be of another section. */
  constructor(model, earlier, { isPrinted = false } = {}) {
    this.model = model;
    this.isPrinted = isPrinted;
    this.#wantedEntry = earlier?.#wantedEntry;
    this.#wantedClock = earlier?.#wantedClock;
    this.isFlat = earlier?.isFlat ?? false;
    this.columnSet = earlier?.columnSet;
    this.sort = earlier?.sort;
    this.zoomed = undefined;
    this.filter = new Filter(model.rows, isPrinted ? '' : earlier?.filter.text ?? '');
    const filtered = model.rows.filter((row) => this.filter.matches(row));
    this.selected = (this.#wantedEntry && model.counterpartOf(this.#wantedEntry)) ??
      this.bySelfTime(filtered.length > 0 ? filtered : model.rows)[0];
  }

  /** Calls `draw` now, and after each change to one of the aspects. */
  watch(aspects, draw) {
    this.#watchers.push({ aspects, draw });
    draw();
  }

  #announce(...changed) {
    for (const { aspects, draw } of this.#watchers) {
      if (aspects.some((aspect) => changed.includes(aspect))) draw();
    }
  }

  get clock() {
    return this.model.clocks.includes(this.#wantedClock) ? this.#wantedClock : this.model.clock;
  }

  /** On the section's own clock, a host profiler's lanes keep their device times. */
  clockOf(entry) {
    return this.clock === this.model.clock ? entry.clock : this.clock;
  }

  timesOf(entry) {
    return entry[this.clockOf(entry)];
  }

  /** Rates are true on the entry's own clock only. */
  ratesOf(entry) {
    return this.clockOf(entry) === entry.clock ? entry.rates : undefined;
  }

  totalOf(entry, clock = this.clockOf(entry)) {
    const total = marked(entry[clock], entry[clock]?.total);
    if (!total) return entry.deviceSum;
    return clock === entry.clock ? starred(entry, total) : total;
  }

  bySelfTime(entries) {
    return heaviestFirst(entries, (entry) => valueOf(this.timesOf(entry)?.self));
  }

  /** Until the reader selects or filters, the hottest region is selected for them. */
  get hasReaderChosen() {
    return this.#wantedEntry !== undefined || this.filter.isOn;
  }

  /** A name and its paths show as selected together. */
  isSelected(entry) {
    const isPartOf = (part, whole) => [part, part.sum, part.routine].includes(whole);
    return isPartOf(entry, this.selected) || isPartOf(this.selected, entry);
  }

  /** Under a filter, only the way to the matches is open until the reader unfolds more. */
  isFolded(row) {
    return this.#folds.get(row) ?? (this.filter.matches(row) || !this.filter.passes(row));
  }

  /** Whether the tree lists the row, provided that it lists the parent. */
  isUnfolded(row) {
    const isParentFolded = this.#folds.get(row.parent);
    return isParentFolded === undefined ? this.filter.passes(row) : !isParentFolded;
  }

  select(entry) {
    this.selected = this.#wantedEntry = entry;
    this.showSelection();
  }

  /** Has every panel bring the selection into view, which it can only once it is in the page. */
  showSelection() {
    if (!this.selected) return;
    this.#uncoverSelection();
    this.#announce('selection');
  }

  /** Selects the entry that is `step` places from the selected one, if there is one. */
  selectAmong(entries, step) {
    const place = entries.includes(this.selected)
      ? entries.indexOf(this.selected) : entries.findIndex((entry) => this.isSelected(entry));
    const next = entries[place < 0 ? 0 : place + step];
    if (next) this.select(next);
  }

  showClock(clock) {
    this.#wantedClock = clock;
    this.#leaveZoomIfOutside();
    this.#announce('clock');
  }

  /** Also selects the row. Without one, it resets the zoom. */
  zoomTo(row) {
    this.zoomed = row;
    if (row) this.select(row);
    else this.#announce('zoom');
  }

  /** Moves the selection to the match with the most time, unless it is on a match already. */
  filterBy(text) {
    this.filter = new Filter(this.model.rows, text);
    this.#folds.clear();
    const matches = this.model.rows.filter((row) => this.filter.matches(row));
    if (matches.length > 0 && !this.filter.matches(this.selected)) {
      this.select(heaviestFirst(matches, (row) => valueOf(this.totalOf(row)))[0]);
    } else {
      this.#announce('selection');
    }
  }

  /** A selection that is folded away moves out to the nearest row that is still listed. */
  fold(rows, isFolded) {
    for (const row of rows) this.#folds.set(row, isFolded);
    let outermostFolded;
    for (let row = this.selected.parent; row; row = row.parent) {
      if (this.#folds.get(row)) outermostFolded = row;
    }
    if (outermostFolded) this.select(outermostFolded);
    else this.#announce('rows');
  }

  showFlat(isFlat) {
    this.isFlat = isFlat;
    this.showSelection();
  }

  showColumns(name) {
    this.columnSet = name;
    this.#announce('columns');
  }

  /** Cycles through the column's natural direction, the other one, and no sorting. */
  sortBy({ heading, figure }) {
    const [natural, opposite] = figure ? ['descending', 'ascending'] : ['ascending', 'descending'];
    const current = this.sort?.heading === heading && this.sort.direction;
    this.sort =
      current === opposite ? undefined : { heading, direction: current ? opposite : natural };
    this.#announce('columns');
  }

  /** The one row that panels bring into view for the selected entry. */
  get selectedRow() {
    const { paths } = this.selected;
    return paths.find((row) => this.filter.matches(row)) ?? paths[0];
  }

  #leaveZoomIfOutside() {
    const isZoomedOn = (row) => isInside(row, this.zoomed, (link) => parentOn(this.clock, link));
    if (this.zoomed && !this.selected.paths.every(isZoomedOn)) this.zoomed = undefined;
  }

  #uncoverSelection() {
    this.#leaveZoomIfOutside();
    if (!this.#filterAdmitsSelection()) {
      this.filter = new Filter(this.model.rows, '');
      this.#folds.clear();
    }
    for (let row = this.selectedRow; row.parent; row = row.parent) {
      if (this.isUnfolded(row)) continue;
      if (this.filter.passes(row)) this.#folds.delete(row.parent);
      else this.#folds.set(row.parent, false);
    }
  }

  #filterAdmitsSelection() {
    const { filter, selected, selectedRow } = this;
    if (this.isFlat) return !filter.isOn || filter.matches(selected.sum ?? selected);
    for (let row = selectedRow.parent; row; row = row.parent) {
      const isOpened = filter.passes(row) && this.#folds.get(row) === false;
      if (isOpened || filter.matches(row)) return true;
    }
    return filter.passes(selectedRow);
  }
}
