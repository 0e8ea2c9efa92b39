// Which entries the table lists, and in what order.
import { valueOf } from './model.js';

/** Entries without the figure come last in either direction. */
function sorted(entries, sort) {
  if (!sort) return [...entries];
  const { figure, direction } = sort;
  const sign = direction === 'ascending' ? 1 : -1;
  const compare = (left, right) => {
    if (left === right) return 0;
    if (left === undefined || right === undefined) return left === undefined ? 1 : -1;
    return left < right ? -sign : sign;
  };
  return entries
    .map((entry) => ({ entry, key: figure ? valueOf(figure(entry)) : entry.name.toLowerCase() }))
    .sort((left, right) => compare(left.key, right.key))
    .map(({ entry }) => entry);
}

/** A tree sorts siblings, which are otherwise in the order of the run. */
function treeOf(state, group, sort) {
  const listed = [];
  const pending = sorted(group.roots, sort).reverse();
  while (pending.length > 0) {
    const row = pending.pop();
    if (!state.isUnfolded(row)) continue;
    listed.push(row);
    for (const child of sorted(row.children, sort).reverse()) pending.push(child);
  }
  return listed;
}

function namesOf(state, group, sort) {
  const { filter, model } = state;
  return sorted(state.bySelfTime(model.names.filter((entry) =>
    entry.group === group && (!filter.isOn || filter.matches(entry)))), sort);
}

/** The entries of each group of threads, after the group itself if it has a heading. */
export function listedEntries(state, columns) {
  const column = columns.find(({ heading }) => heading === state.sort?.heading);
  const sort = column && { ...column, ...state.sort };
  return state.model.groups.flatMap((group) => {
    const entries = (state.isFlat ? namesOf : treeOf)(state, group, sort);
    return group.heading && entries.length > 0 ? [group, ...entries] : entries;
  });
}
