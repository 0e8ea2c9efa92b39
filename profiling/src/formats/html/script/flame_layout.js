// Where the flame graph's frames lie: each region under its parent, as wide as its total time.
import { childrenOn, parentOn, valueOf } from './model.js';

const NARROWEST_PERCENT = 0.25;
const MOST_OUTER_FRAMES = 3;

/** Each row's total. One that was not timed on this clock is as wide as its children. */
function frameTimes(rows, clock) {
  const ms = Array(rows.length).fill(0);
  const inside = Array(rows.length).fill(0);
  for (const row of [...rows].reverse()) {
    ms[row.index] = valueOf(row[clock]?.total) ?? inside[row.index];
    const parent = parentOn(clock, row);
    if (parent) inside[parent.index] += ms[row.index];
  }
  return ms;
}

/**
 * Frames for `outermost` and all inside, in percent. Narrow siblings share a frame, as `rest`,
 * unless they are among the `kept`.
 */
function layOutFrames(outermost, { ms, clock, kept }, firstLevel, baseMs = 0) {
  const frames = [];
  const pending = [{ rows: outermost, parentMs: baseMs, level: firstLevel, left: 0, width: 100 }];
  while (pending.length > 0) {
    const { rows, parentMs, level, left, width } = pending.pop();
    // Estimates can make children add up to more than their parent; they then shrink to fit.
    const fullMs = Math.max(parentMs, rows.reduce((sum, row) => sum + ms[row.index], 0));
    const rest = { rest: [], level, left, width: 0 };
    for (const row of rows.filter(({ index }) => ms[index] > 0)) {
      const frame = { row, level, left: rest.left, width: (width * ms[row.index]) / fullMs };
      if (frame.width < NARROWEST_PERCENT && !kept.has(row)) {
        rest.rest.push(row);
        rest.width += frame.width;
        continue;
      }
      frames.push(frame);
      const inside = childrenOn(clock, row);
      pending.push({ ...frame, rows: inside, parentMs: ms[row.index], level: level + 1 });
      rest.left += frame.width;
    }
    if (rest.rest.length > 0) frames.push(rest);
  }
  return frames;
}

export const levelsOf = (frames) =>
  frames.reduce((most, { level }) => Math.max(most, level + 1), 0);

/** A group of threads has one band on the host, and on the device one for each lane. */
function bandsOf(group, clock) {
  const { heading, roots, laneRoots, lanes } = group;
  if (clock === 'host') return [{ heading, roots, times: group.host }];
  const rootsOn = (name) => laneRoots.filter(({ lane }) => lane === name);
  const ofLanes = lanes.map(({ name, device }) => ({
    heading: heading ? `${heading}: lane ${name}` : `Lane ${name}`,
    roots: rootsOn(name),
    times: device,
  }));
  return group.device
    ? [{ heading, roots: rootsOn(undefined), times: group.device }, ...ofLanes] : ofLanes;
}

/** A band's full width is the base of its shares. */
function layOutGroups(groups, scale) {
  return groups.flatMap((group) => bandsOf(group, scale.clock)).reduce((above, band) => {
    const { heading, roots, times } = band;
    const level = levelsOf(above);
    const title = heading ? [{ heading, level, left: 0, width: 100 }] : [];
    return above.concat(title,
      layOutFrames(roots, scale, level + title.length, valueOf(times.total)));
  }, []);
}

function outerFrames(zoomed, clock) {
  const rows = [];
  let outer = parentOn(clock, zoomed);
  for (; outer && rows.length < MOST_OUTER_FRAMES; outer = parentOn(clock, outer)) {
    rows.unshift(outer);
  }
  return rows.map((row, level) => ({ row, level, left: 0, width: 100, isOuter: true }));
}

/** The selected rows and their ancestors have frames of their own, however narrow. */
export function layOutFlame({ model, clock, zoomed, selected }) {
  const kept = new Set();
  for (const path of selected.paths) {
    for (let row = path; row && !kept.has(row); row = parentOn(clock, row)) kept.add(row);
  }
  const scale = { ms: frameTimes(model.rows, clock), clock, kept };
  if (!zoomed || !(scale.ms[zoomed.index] > 0)) return layOutGroups(model.groups, scale);
  const outer = outerFrames(zoomed, clock);
  return outer.concat(layOutFrames([zoomed], scale, outer.length));
}
