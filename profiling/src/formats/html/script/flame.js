// The flame graph. It is one tab stop, inside which the arrow keys move the selection.
import { card, control, fill, html, noteOf, onKeys, plural, scrollToShow } from './dom.js';
import { layOutFlame, levelsOf } from './flame_layout.js';
import { errorBound, parentOn, summedOverRanks, textOf } from './model.js';
import { nameElement, nameWithLane, tooltipOf } from './names.js';

const FRAME_HEIGHT = 26;
const NARROWEST_LABELLED_PERCENT = 2.5;
const WIDEST_TAGGED_PERCENT = 8;

const frameTotal = (state, row) => textOf(state.totalOf(row, state.clock)) ?? 'not timed';

function frameSummary(state, row) {
  const { clock, model } = state;
  const times = row[clock];
  const error = times?.error ? ` ${textOf(errorBound(times))}` : '';
  const share = textOf(times?.share);
  const threads = row.group.heading ? 'worker-thread ' : 'main-thread ';
  const lane = row.lane && clock === 'device' ? "the lane's " : '';
  const whose = lane + (model.groups.length > 1 ? threads : '');
  return `${tooltipOf(row)}\n${frameTotal(state, row)}${error}` +
    (share ? `, ${share} of ${whose}${clock} time` : '') +
    `\nCalls: ${textOf(row.calls)}`;
}

function frameElement(state, { row, rest, heading, level, left, width, isOuter }) {
  const { filter, model } = state;
  const style = `top:${level * FRAME_HEIGHT}px;left:${left}%;width:${width}%`;
  const hasLabel = width >= NARROWEST_LABELLED_PERCENT;
  if (heading) return html('div', { class: 'frame heading', style }, heading);
  if (!row) {
    const title = `${plural(rest.length, 'region')} too narrow to draw`;
    const kind = filter.isOn && rest.some((one) => filter.passes(one)) ? 'rest match' : 'rest';
    return html('div', { class: `frame ${kind}`, style, title },
      hasLabel && html('span', { class: 'clipped' }, title));
  }
  const kind = filter.matches(row) ? 'match' : isOuter || filter.isOn ? 'faded' : '';
  return html('div', {
    class: `frame ${kind}`,
    style: `${style};--hue:${model.hues.get(row.name)}`,
    role: 'option',
    'aria-selected': String(state.isSelected(row)),
    title: frameSummary(state, row),
    onclick: () => state.zoomTo(row),
  }, hasLabel && [nameElement(row.name), html('small', {}, frameTotal(state, row))]);
}

/** Names a selected frame that has no room for its name, on the side with more space. */
function frameTag({ row, level, left, width }) {
  const side = left < 50 ? `left:${left + width}%` : `right:${100 - left}%`;
  return width < WIDEST_TAGGED_PERCENT &&
    html('div', { class: 'frame-tag', style: `top:${level * FRAME_HEIGHT}px;${side}` },
      nameElement(row.name));
}

function flameKeys(state, currentFrames) {
  const rowsWhere = (test) => currentFrames().filter((frame) => frame.row && test(frame))
    .sort((one, other) => one.left - other.left).map(({ row }) => row);
  const selectIf = (row) => row && state.select(row);
  const stepAcross = (step) => {
    const level = currentFrames().find(({ row }) => row === state.selectedRow)?.level ?? 0;
    state.selectAmong(rowsWhere((frame) => frame.level === level), step);
  };
  return onKeys({
    ArrowLeft: () => stepAcross(-1),
    ArrowRight: () => stepAcross(1),
    ArrowUp: () => selectIf(parentOn(state.clock, state.selectedRow)),
    ArrowDown: () =>
      selectIf(rowsWhere(({ row }) => parentOn(state.clock, row) === state.selectedRow)[0]),
    Enter: () => state.zoomTo(state.selectedRow),
    Escape: () => state.zoomTo(undefined),
  });
}

export function flameCard(state) {
  let frames;
  let levels = 0;
  const area = html('div', { class: 'frames' });
  const view = html('div', {
    class: 'flame-view',
    tabindex: 0,
    role: 'listbox',
    'aria-label': 'Flame graph',
    onkeydown: flameKeys(state, () => frames),
  }, area);
  const caption = html('div');
  const reset = control('Reset zoom', () => state.zoomTo(undefined));

  state.watch(['selection', 'clock', 'zoom'], () => {
    const { clock, selectedRow } = state;
    frames = layOutFlame(state);
    const selected = frames.find(({ row }) => row === selectedRow);
    fill(area, frames.map((frame) => frameElement(state, frame)), selected && frameTag(selected));
    area.style.height = `${levelsOf(frames) * FRAME_HEIGHT}px`;
    // The graph never shrinks, as that would move the table below from under the pointer.
    levels = Math.max(levels, levelsOf(frames));
    view.style.setProperty('--height', `${levels * FRAME_HEIGHT}px`);
    reset.disabled = !state.zoomed;
    fill(caption, frames.length === 0 ? noteOf(`No ${clock} time was recorded.`) : noteOf(
      `Width is total ${clock} time${summedOverRanks(state.model)}.`,
      !state.isPrinted && 'Click a region to zoom in and select it.',
      !selected && `The selected region, ${nameWithLane(selectedRow)}, has no ${clock} time.`));
    const top = (selected?.level ?? 0) * FRAME_HEIGHT;
    scrollToShow(view, top, top + FRAME_HEIGHT);
  });
  return card('flame', 'Flame graph', [reset], view, caption);
}
