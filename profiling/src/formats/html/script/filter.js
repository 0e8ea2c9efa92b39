// Which rows a text in the filter box finds.
import { fullNameWithLane, nameWithLane } from './names.js';

/** The names in a path. ">" also ends template arguments, so one between spaces is preferred. */
const partsOf = (text) => text.split(/\s>\s/.test(text) ? /\s>(?:\s|$)/ : /[>/]/)
  .map((part) => part.trim()).filter((part) => part !== '' && part !== '\u2026');

/** The rows with the last part in their name, and the others, in order, in their ancestors'. */
function rowsAlong(rows, parts) {
  const partsFound = [];
  return rows.filter((row) => {
    const names = [nameWithLane(row), fullNameWithLane(row)].map((name) => name.toLowerCase());
    const found = row.parent ? partsFound[row.parent.index] : 0;
    const hasNext = names.some((name) => name.includes(parts[found]));
    const isLast = found === parts.length - 1;
    partsFound[row.index] = hasNext && !isLast ? found + 1 : found;
    return hasNext && isLast;
  });
}

export class Filter {
  #matches = new Set();
  #leads = new Set();

  /** `text` is part of a name or, if no name has it, a path. Case and outer spaces do not count. */
  constructor(rows, text) {
    this.text = text;
    const wanted = text.trim().toLowerCase();
    this.isOn = wanted !== '';
    if (!this.isOn) return;
    const byName = rowsAlong(rows, [wanted]);
    this.#matches = new Set(byName.length > 0 ? byName : rowsAlong(rows, partsOf(wanted)));
    for (const match of this.#matches) {
      for (let row = match; row && !this.#leads.has(row); row = row.parent) this.#leads.add(row);
    }
  }

  get matchCount() {
    return this.#matches.size;
  }

  matches(entry) {
    return entry.paths.some((row) => this.#matches.has(row));
  }

  /** Whether the row is a match or has one inside it. Without a filter, all rows pass. */
  passes(row) {
    return !this.isOn || this.#leads.has(row);
  }
}
