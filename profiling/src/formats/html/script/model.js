// A section's rows as a tree, and summed by name. Nothing here changes as the reader explores.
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

export const summedOverRanks = ({ ranks }) => (ranks > 1 ? `, summed over ${ranks} ranks` : '');

/** On the device, a region lies under its nearest ancestor on the same lane. */
export const parentOn = (clock, row) => (clock === 'device' ? row.laneParent : row.parent);
export const childrenOn = (clock, row) => (clock === 'device' ? row.laneChildren : row.children);

/** The entries with the largest `weightOf` first; equal ones keep their order. */
export const heaviestFirst = (entries, weightOf) => entries
  .map((entry) => ({ entry, weight: weightOf(entry) ?? 0 }))
  .sort((left, right) => right.weight - left.weight)
  .map(({ entry }) => entry);

const HUES = [215, 170, 35, 265, 195, 345, 130, 15];

const hasSameName = (one, other) => one.fullName === other.fullName && one.lane === other.lane;

/**
 * An entry is one of `rows`; or one of `sums`, which adds up the rows of one name; or one of
 * `routines`, which adds up those of all shapes of a routine such as dgemm. All kinds have the
 * same figures, and `paths`, the rows that they stand for.
 */
export class SectionModel {
  constructor(section) {
    Object.assign(this, section);
    this.#linkRows();
    this.#linkSums();
    const entries = [...this.rows, ...this.sums, ...this.routines];
    for (const entry of entries) {
      entry.clock ??= this.clock;
      entry.fullName ??= entry.name;
    }
    /** One entry for each name. */
    this.names = [...new Set(this.rows.map((row) => row.sum ?? row))];
    /** The same, with the shapes of a routine as one. */
    this.broadNames = [...new Set(this.names.map((entry) => entry.routine ?? entry))];
    /** The section's own clock comes first. */
    this.clocks = [...new Set([this.clock, 'host', ...this.rows.map((row) => row.clock)])];
    // Names take the hues in order of appearance, so a name keeps its hue and neighbours differ.
    const names = new Set(entries.map(({ name }) => name));
    this.hues = new Map([...names].map((name, index) => [name, HUES[index % HUES.length]]));
  }

  #linkRows() {
    this.rows.forEach((row, index) => {
      const parent = this.rows[row.parentIndex];
      const depth = parent ? parent.depth + 1 : 0;
      Object.assign(row, { index, parent, depth, children: [], paths: [row] });
      parent?.children.push(row);
      // A device span covers only what ran on its own lane, which makes a second tree.
      row.laneParent = this.rows[row.laneParentIndex ?? row.parentIndex];
      row.laneChildren = [];
      row.laneParent?.laneChildren.push(row);
    });
    // There is one group, or else the main thread's and then, with a heading, the workers'.
    for (const group of this.groups) {
      const rows = this.rows.slice(group.firstRow, group.endRow);
      for (const row of rows) row.group = group;
      group.roots = rows.filter((row) => !row.parent);
      group.laneRoots = rows.filter((row) => !row.laneParent);
    }
  }

  #linkSums() {
    for (const sum of [...this.sums, ...this.routines]) {
      sum.paths = heaviestFirst(sum.rowIndices.map((index) => this.rows[index]),
        (row) => valueOf(row[row.clock ?? this.clock]?.total));
      sum.group = sum.paths[0].group;
      for (const row of sum.paths) row[sum.shapes ? 'routine' : 'sum'] = sum;
    }
    for (const sum of this.sums) sum.routine = sum.paths[0].routine;
  }

  /** What another section's entry is in this one: the same path, or else the same name. */
  counterpartOf(entry) {
    if (entry.paths[0] === this.rows[entry.paths[0].index]) return entry;
    const lineage = [];
    for (let row = entry; row; row = row.parent) lineage.push(row);
    let found = { children: this.groups.flatMap((group) => group.roots) };
    for (const link of lineage.reverse()) {
      found = found?.children.find((row) => hasSameName(row, link));
    }
    return (entry.paths.length === 1 && found) ||
      [...this.routines, ...this.names].find((one) => hasSameName(one, entry));
  }
}
