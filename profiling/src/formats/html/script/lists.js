// The small lists beside the regions: lanes, counters and spans. Each is absent if empty.
import { card, html, note, plural } from './dom.js';
import { marked, pathOf, textOf } from './model.js';

const MOST_LINES = 1000;

/** A table of `lines`, whose first `names` cells are text and the rest figures. */
function plainTable(headings, lines, names) {
  const cells = (tag, line) => line.map((cell, index) =>
    html(tag, { class: index < names && 'text' }, html('bdi', {}, cell)));
  return [
    html('div', { class: 'list-view' }, html('table', {},
      html('thead', {}, html('tr', {}, cells('th', headings))),
      html('tbody', {},
        lines.slice(0, MOST_LINES).map((line) => html('tr', {}, cells('td', line)))))),
    lines.length > MOST_LINES &&
      note(`Not listed: ${plural(lines.length - MOST_LINES, 'further line')}.`),
  ];
}

export const laneCard = ({ lanes }) => lanes.length > 0 &&
  card('lanes', 'Lanes', [], html('ul', {}, lanes.map((line) => html('li', {}, line))));

/** A count that comes from one child alone is listed only for that child. */
export function counterCard({ rows }) {
  const lines = rows.flatMap((row) => (row.counts ?? [])
    .filter(({ inherited }) => !inherited).map(({ name, cells }) => [pathOf(row), name, ...cells]));
  return lines.length > 0 && card('counters', 'Counters', [],
    plainTable(['Region', 'Counter', 'Count', 'Per call', 'Rate', 'Each'], lines, 2));
}

export function spanCard({ spans }) {
  const lines = spans.map(({ name, calls, open, times }) => [name,
    ...[calls, open, marked(times, times.total), times.first, times.min, times.median, times.p99,
      times.max].map(textOf)]);
  return lines.length > 0 && card('spans', 'Spans', [],
    plainTable(['Span', 'Calls', 'Open', 'Host', 'First', 'Min', 'Median', 'P99', 'Max'], lines, 1),
    note('Host time that need not nest. It is in no share.'));
}
