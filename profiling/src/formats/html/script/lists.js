// The small lists beside the regions: lanes, counters, spans and names. Each is absent if empty.
import { card, html, note, plural } from './dom.js';
import { marked, textOf } from './model.js';
import { pathOf, tooltipOf } from './names.js';

const MOST_LINES = 1000;

const titled = (text, title) => html('span', { title }, text);

/** A table of `lines`, whose first `names` cells are text and the rest figures. */
function plainTable({ isPrinted }, headings, lines, names) {
  const shown = isPrinted ? lines : lines.slice(0, MOST_LINES);
  const cells = (tag, line) => line.map((cell, index) =>
    html(tag, { class: index < names && 'text' }, html('bdi', {}, cell)));
  return [
    html('div', { class: 'list-view' }, html('table', {},
      html('thead', {}, html('tr', {}, cells('th', headings))),
      html('tbody', {}, shown.map((line) => html('tr', {}, cells('td', line)))))),
    shown.length < lines.length &&
      note(`Not listed: ${plural(lines.length - shown.length, 'further line')}.`),
  ];
}

export const laneCard = ({ lanes }) => lanes.length > 0 &&
  card('lanes', 'Lanes', [], html('ul', {}, lanes.map((line) => html('li', {}, line))));

/** A count that comes from one child alone is listed only for that child. */
export function counterCard(state) {
  const lines = state.model.rows.flatMap((row) => (row.counts ?? [])
    .filter(({ inherited }) => !inherited)
    .map(({ name, cells }) => [titled(pathOf(row), tooltipOf(row)), name, ...cells]));
  return lines.length > 0 && card('counters', 'Counters', [],
    plainTable(state, ['Region', 'Counter', 'Count', 'Per call', 'Rate', 'Each'], lines, 2));
}

export function spanCard(state) {
  const lines = state.model.spans.map(({ name, fullName, calls, open, times }) => [
    titled(name, fullName),
    ...[calls, open, marked(times, times.total), times.first, times.min, times.median, times.p99,
      times.max].map(textOf)]);
  return lines.length > 0 && card('spans', 'Spans', [],
    plainTable(state,
      ['Span', 'Calls', 'Open', 'Host', 'First', 'Min', 'Median', 'P99', 'Max'], lines, 1),
    note('Host time that need not nest. It is in no share.'));
}

/** Paper has no tooltips, so it lists the names that were shortened. */
export function fullNameCard(state) {
  const { names, spans } = state.model;
  const lines = [...names, ...spans].filter(({ name, fullName }) => name !== fullName)
    .map(({ name, fullName }) => [name, fullName]);
  return state.isPrinted && lines.length > 0 &&
    card('full-names', 'Full names', [], plainTable(state, ['Shown as', 'Name'], lines, 2));
}
