// All that the page shows for one executor label.
import { bandwidthCard } from './bandwidth.js';
import { capitalized, choice, fill, html, note, term } from './dom.js';
import { flameCard } from './flame.js';
import { historyCard } from './history.js';
import { hottestCard } from './hottest.js';
import { counterCard, fullNameCard, laneCard, spanCard } from './lists.js';
import { marked, textOf } from './model.js';
import { contextOf, nameElement, nameWithLane, tooltipOf } from './names.js';
import { rooflineCard } from './roofline.js';
import { selectedCard } from './selected.js';
import { tableCard } from './table.js';
import { printedTables } from './table_print.js';
import { timerCard } from './timer.js';

/** Many ranks lead with the slowest, which is the one that the others wait for. */
function totalTerms({ model, clock }) {
  const [main, workers] = model.groups;
  const total = (name, times) => times && term(name, textOf(marked(times, times.total)));
  const totals = (group, whose) => [
    total(whose ? `Device time, ${whose}` : 'Device time', group.device),
    total(whose ? `Host time, ${whose}` : 'Host time', group.host),
  ];
  const spread = main[clock]?.spread;
  const ofRank = (figure) => textOf(marked(main[clock], figure));
  return [
    spread?.max && [
      term(`Slowest rank (${textOf(spread.slowest)})`, ofRank(spread.max)),
      term('Mean rank', ofRank(spread.mean)),
      term('Fastest rank', ofRank(spread.min)),
    ],
    totals(main, workers && 'main thread'), workers && totals(workers, 'workers'),
    model.overhead && term('Profiling cost', `~${textOf(model.overhead)}`),
  ];
}

function overview(state) {
  const totals = html('dl', { class: 'totals' });
  state.watch(['clock'], () => fill(totals, totalTerms(state)));
  return html('div', { class: 'overview' },
    html('h2', {}, state.model.heading), state.model.rows.length > 0 && totals);
}

/** A finding opens with its verdict, up to a colon. */
function finding(sentence) {
  const end = sentence.indexOf(':') + 1;
  return html('p', { class: 'finding' },
    html('strong', {}, sentence.slice(0, end)), sentence.slice(end));
}

const answer = (paragraph) => html('p', { class: 'answer' }, paragraph);

const warning = (text) => html('p', { class: 'warning' }, html('strong', {}, 'Warning: '), text);

/** What all panels follow stays at the top of the window: the selection and the clock. */
function toolbar(state) {
  const { clocks, ranks } = state.model;
  const selection = html('div', { class: 'label', 'aria-live': 'polite' });
  state.watch(['selection', 'clock'], () => {
    selection.title = tooltipOf(state.selected);
    fill(selection, html('span', { class: 'context' }, 'Selected'),
      nameElement(nameWithLane(state.selected)), contextOf(state.selected),
      html('b', {}, textOf(state.totalOf(state.selected))),
      ranks > 1 && html('small', {}, `over ${ranks} ranks`));
  });
  return html('div', { id: 'toolbar' }, selection,
    clocks.length > 1 && choice('Clock', clocks.map(capitalized), clocks.indexOf(state.clock),
      (index) => state.showClock(clocks[index])));
}

/** `comparison` goes below the findings, and `chart` beside the section's own charts. */
export function sectionView(state, { comparison, chart }) {
  const { model, isPrinted } = state;
  const hasRows = model.rows.length > 0;
  return [
    overview(state), model.answer.map(answer), model.findings.map(finding),
    model.warnings.map(warning), comparison,
    !hasRows && !model.timer && model.spans.length === 0 && note('No regions were recorded.'),
    hasRows && [
      laneCard(model), !isPrinted && toolbar(state), hottestCard(state), flameCard(state),
      isPrinted ? printedTables(state) : tableCard(state), selectedCard(state), historyCard(state),
    ],
    html('div', { class: 'charts' }, bandwidthCard(state), rooflineCard(state), chart),
    counterCard(state), spanCard(state), timerCard(model), fullNameCard(state),
  ];
}
