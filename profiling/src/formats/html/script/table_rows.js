// The rows of the table of regions, which are the same on screen and on paper.
import { html } from './dom.js';
import { textOf } from './model.js';
import { contextOf, nameElement, tooltipOf } from './names.js';

const DEEPEST_INDENT = 8;

export const indentOf = (row) => Math.min(row.depth, DEEPEST_INDENT);

const badge = (text) => html('span', { class: 'badge' }, text);

function foldButton(state, row) {
  if (row.children.length === 0) return html('span', { class: 'fold' });
  return html('span', {
    class: 'fold',
    role: 'button',
    'aria-label': 'Fold or unfold',
    'aria-expanded': String(!state.isFolded(row)),
    onclick(event) {
      event.stopPropagation();
      state.fold([row], !state.isFolded(row));
    },
  });
}

function nameLabel(state, entry) {
  const isTree = !state.isFlat;
  const name = nameElement(entry.name);
  const style = isTree && `--level:${indentOf(entry)}`;
  return html('div', { class: 'label', style, title: tooltipOf(entry) },
    isTree && foldButton(state, entry),
    state.filter.matches(entry) ? html('mark', {}, name) : name,
    entry.lane && html('bdi', { class: 'badge lane' }, `@${entry.lane}`),
    isTree && entry.depth > DEEPEST_INDENT &&
      html('span', { class: 'badge level' }, `level ${entry.depth + 1}`),
    entry.open && badge(`${textOf(entry.open)} open`),
    entry.captured && badge(`${textOf(entry.captured)} captured`),
    !isTree && contextOf(entry));
}

/** `entry` may also be a group of threads, which gives a heading. */
export function tableRow(state, columns, entry) {
  if (entry.heading) {
    return html('tr', { class: 'heading' }, html('td', { colspan: columns.length }, entry.heading));
  }
  return html('tr', {
    class: 'region',
    'aria-level': state.isFlat ? 1 : entry.depth + 1,
    'aria-selected': String(state.isSelected(entry)),
    onclick: () => state.select(entry),
  }, columns.map(({ draw }) => html('td', {}, draw ? draw(entry) : nameLabel(state, entry))));
}

/** Such as "in device time". */
export function describeClocks(state) {
  const hasLanes = state.model.rows.some((row) => state.clockOf(row) !== state.clock);
  return `in ${state.clock} time${hasLanes ? '; lanes: device' : ''}`;
}

export const legendOf = ({ model, clock }) =>
  html('ul', { class: 'legend' }, model.legends[clock].map((line) => html('li', {}, line)));
