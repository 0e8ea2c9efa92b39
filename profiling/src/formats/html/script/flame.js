// The flame graph: each region under its parent, as wide as its total time.
import { card, choice, control, fill, html, note, plural } from './dom.js';
import { errorBound, marked, pathOf, starred, textOf, valueOf } from './model.js';

const FRAME_HEIGHT = 26;
const NARROWEST_PERCENT = 0.25;
const NARROWEST_LABELLED_PERCENT = 2.5;
const MOST_OUTER_FRAMES = 3;
const HUES = [215, 170, 35, 265, 195, 345, 130, 15];

/** On the device, a region lies under its nearest ancestor on the same lane. */
const parentOn = (clock, row) => (clock === 'device' ? row.laneParent : row.parent);
const childrenOn = (clock, row) => (clock === 'device' ? row.laneChildren : row.children);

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

/** Frames for `outermost` and all inside, in percent. Narrow siblings share a frame, as `rest`. */
function layOutFrames(outermost, ms, clock, firstLevel, baseMs = 0) {
  const frames = [];
  const pending = [{ rows: outermost, parentMs: baseMs, level: firstLevel, left: 0, width: 100 }];
  while (pending.length > 0) {
    const { rows, parentMs, level, left, width } = pending.pop();
    // Estimates can make children add up to more than their parent; they then shrink to fit.
    const fullMs = Math.max(parentMs, rows.reduce((sum, row) => sum + ms[row.index], 0));
    const rest = { rest: 0, level, left, width: 0 };
    for (const row of rows.filter(({ index }) => ms[index] > 0)) {
      const frame = { row, level, left: rest.left, width: (width * ms[row.index]) / fullMs };
      if (frame.width < NARROWEST_PERCENT) {
        rest.rest += 1;
        rest.width += frame.width;
        continue;
      }
      frames.push(frame);
      const inside = childrenOn(clock, row);
      pending.push({ ...frame, rows: inside, parentMs: ms[row.index], level: level + 1 });
      rest.left += frame.width;
    }
    if (rest.rest > 0) frames.push(rest);
  }
  return frames;
}

const levelsOf = (frames) => frames.reduce((most, { level }) => Math.max(most, level + 1), 0);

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
function layOutGroups(groups, ms, clock) {
  return groups.flatMap((group) => bandsOf(group, clock)).reduce((above, band) => {
    const { heading, roots, times } = band;
    const level = levelsOf(above);
    const title = heading ? [{ heading, level, left: 0, width: 100 }] : [];
    return above.concat(title,
      layOutFrames(roots, ms, clock, level + title.length, valueOf(times.total)));
  }, []);
}

function outerFrames(zoomed, clock) {
  const rows = [];
  let outer = zoomed && parentOn(clock, zoomed);
  for (; outer && rows.length < MOST_OUTER_FRAMES; outer = parentOn(clock, outer)) {
    rows.unshift(outer);
  }
  return rows.map((row, level) => ({ row, level, left: 0, width: 100, isOuter: true }));
}

/** Names take the hues in order of appearance, so a name keeps its hue and neighbours differ. */
function huesByName(rows) {
  const names = new Set(rows.map((row) => row.name));
  return new Map([...names].map((name, index) => [name, HUES[index % HUES.length]]));
}

function frameTotal(model, row) {
  const times = row[model.shownClock];
  if (!times && row.deviceSum) return textOf(row.deviceSum);
  const total = marked(times, times?.total);
  return textOf(model.shownClock === row.clock ? starred(row, total) : total) ?? 'not timed';
}

function frameSummary(model, row) {
  const times = row[model.shownClock];
  const error = times?.error ? ` ${textOf(errorBound(times))}` : '';
  const share = textOf(marked(times, times?.share));
  const threads = row.group.heading ? 'worker-thread ' : 'main-thread ';
  const lane = row.lane && model.shownClock === 'device' ? "the lane's " : '';
  const whose = lane + (model.groups.length > 1 ? threads : '');
  return `${pathOf(row)}\n${frameTotal(model, row)}${error}` +
    (share ? `, ${share} of ${whose}${model.shownClock} time` : '') +
    `\nCalls: ${textOf(row.calls)}`;
}

export function flameCard(model) {
  const hues = huesByName(model.rows);
  const area = html('div', { class: 'frames' });
  const view = html('div', { class: 'flame-view' }, area);
  const caption = note('');
  const reset = control('Reset zoom', () => zoomTo(undefined));
  const elements = new Map();
  let zoomed;

  function frameElement({ row, rest, heading, level, left, width, isOuter }) {
    const style = `top:${level * FRAME_HEIGHT}px;left:${left}%;width:${width}%`;
    const hasLabel = width >= NARROWEST_LABELLED_PERCENT;
    if (heading) return html('div', { class: 'frame heading', style }, heading);
    if (!row) {
      const title = `${plural(rest, 'region')} too narrow to draw`;
      return html('div', { class: 'frame clipped rest', style, title }, hasLabel && title);
    }
    const element = html('button', {
      class: `frame clipped${isOuter ? ' outer' : ''}`,
      style: `${style};--hue:${hues.get(row.name)}`,
      title: frameSummary(model, row),
      onclick() {
        model.select(row);
        zoomTo(row);
        elements.get(row).focus({ preventScroll: true });
      },
    }, hasLabel && [html('bdi', {}, row.name), html('small', {}, frameTotal(model, row))]);
    elements.set(row, element);
    return element;
  }

  function markSelected() {
    area.querySelector('.selected')?.classList.remove('selected');
    elements.get(model.selected)?.classList.add('selected');
  }

  function draw() {
    const ms = frameTimes(model.rows, model.shownClock);
    if (zoomed && !(ms[zoomed.index] > 0)) zoomed = undefined;
    const outer = outerFrames(zoomed, model.shownClock);
    const frames = zoomed
      ? outer.concat(layOutFrames([zoomed], ms, model.shownClock, outer.length))
      : layOutGroups(model.groups, ms, model.shownClock);
    elements.clear();
    fill(area, frames.map(frameElement)).style.height = `${levelsOf(frames) * FRAME_HEIGHT}px`;
    reset.disabled = !zoomed;
    caption.textContent = frames.length > 0
      ? `Width is total ${model.shownClock} time. Click a region to zoom in and select it.`
      : `No ${model.shownClock} time was recorded.`;
    markSelected();
  }

  function zoomTo(row) {
    zoomed = row;
    draw();
    view.scrollTop = 0;
  }

  model.on('select', markSelected);
  model.on('clock', draw);
  draw();
  const clocks = model.clock === 'device' ? ['Device', 'Host'] : ['Host', 'Device'];
  const clockSwitch = model.rows.some((row) => row.clock === 'device') &&
    choice('Clock', clocks, (index) => model.showClock(clocks[index].toLowerCase()));
  return card('flame', 'Flame graph', [reset, clockSwitch], view, caption);
}
