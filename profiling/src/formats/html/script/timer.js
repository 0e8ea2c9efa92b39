// The spans of the executor's timer.
import { card, html, note, term } from './dom.js';
import { marked, textOf } from './model.js';

/** Nothing if the program read no timer. */
export function timerCard({ timer, rows, legends, clock }) {
  if (!timer) return undefined;
  const { calls, times, spread } = timer;
  const facts = [
    ['Calls', calls], ['Total', marked(times, times.total)], ['First', times.first],
    ['Min', times.min], ['Median', times.median], ['P99', times.p99], ['Max', times.max],
    ['Mean rank', spread?.mean], [`Slowest rank (${textOf(spread?.slowest)})`, spread?.max],
  ];
  return card('timer', 'Timer', [],
    html('dl', { class: 'facts' },
      facts.map(([name, figure]) => figure && term(name, textOf(figure)))),
    // The legend is otherwise below the table of regions.
    rows.length === 0 && legends[clock].map((line) => note(line)));
}
