// What concerns the whole profile and so comes before any section: open regions, and the run.
import { capitalized, card, html, term } from './dom.js';

export const openRegionsCard = (lines) => lines.length > 0 &&
  card('open', 'Open regions', [], html('ul', {}, lines.map((line) => html('li', {}, line))));

export const runCard = (run) => run &&
  card('run', run.heading,
    [run.ending && html('span', { class: run.endedBySignal ? 'badge' : 'context' }, run.ending)],
    html('dl', { class: 'facts' },
      run.figures.map(([name, figure]) => term(capitalized(name), figure))));
