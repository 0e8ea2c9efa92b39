// A section's rows as a tree, and what the reader has chosen in it.
// A figure is [value, text], and is absent where it does not apply.

export const valueOf = (figure) => figure?.[0] ?? undefined;
export const textOf = (figure) => figure?.[1];

/** A figure that rests on the total in `times`, marked if that is an estimate. */
export const marked = (times, figure) =>
  figure && times?.estimated ? [figure[0], `~${figure[1]}`] : figure;

/** A figure of the section's clock, starred if the row's calls are too short for that clock. */
export const starred = (row, figure) =>
  figure && row.nearResolution ? [figure[0], `${figure[1]}*`] : figure;

/** A percentage, or the word that says why there is none. */
export const shareOfPeak = (times, rates) =>
  rates?.share ? marked(times, rates.peak) : rates?.peak;

export function errorBound(times) {
  if (!times?.estimated) return undefined;
  return times.error ? [valueOf(times.error), `\u00b1${textOf(times.error)}`] : [null, 'unknown'];
}

export const nameWithLane = ({ name, lane }) => (lane ? `${name} @${lane}` : name);

/** Such as "solve > iteration > dot", with only the innermost names of a long one. */
export function pathOf(row, most = 6) {
  const names = [];
  for (let link = row; link && names.length < most; link = link.parent) {
    names.unshift(nameWithLane(link));
  }
  return (row.depth >= most ? '\u2026 > ' : '') + names.join(' > ');
}

export class SectionModel {
  #listeners = { select: [], clock: [] };

  constructor(section) {
    Object.assign(this, section);
    this.rows.forEach((row, index) => {
      const parent = this.rows[row.parentIndex];
      Object.assign(row, { index, parent, depth: parent ? parent.depth + 1 : 0, children: [] });
      parent?.children.push(row);
      // A device span covers only what ran on its own lane, which makes a second tree.
      row.laneParent = this.rows[row.laneParentIndex ?? row.parentIndex];
      row.laneChildren = [];
      row.laneParent?.laneChildren.push(row);
      row.clock ??= this.clock;
    });
    // There is one group, or else the main thread's and then, with a heading, the workers'.
    for (const group of this.groups) {
      const rows = this.rows.slice(group.firstRow, group.endRow);
      for (const row of rows) row.group = group;
      group.roots = rows.filter((row) => !row.parent);
      group.laneRoots = rows.filter((row) => !row.laneParent);
    }
    // The flame graph and the selected region's plots follow `shownClock`. All else is on each
    // row's `clock`, which is the section's, except for a lane's device times in a host section.
    this.shownClock = this.clock;
    this.selected = this.bySelfTime()[0];
  }

  times(row) {
    return row[row.clock];
  }

  bySelfTime() {
    const selfMs = (row) => valueOf(this.times(row)?.self) ?? 0;
    return [...this.rows].sort((left, right) => selfMs(right) - selfMs(left));
  }

  on(change, listener) {
    this.#listeners[change].push(listener);
  }

  select(row) {
    this.selected = row;
    for (const listener of this.#listeners.select) listener();
  }

  showClock(clock) {
    this.shownClock = clock;
    for (const listener of this.#listeners.clock) listener();
  }
}
