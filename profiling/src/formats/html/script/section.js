// All that the page shows for one executor label.
import { bandwidthCard } from './bandwidth.js';
import { distributionCard } from './distribution.js';
import { html, note, term } from './dom.js';
import { flameCard } from './flame.js';
import { historyCard } from './history.js';
import { counterCard, laneCard, spanCard } from './lists.js';
import { SectionModel, marked, textOf } from './model.js';
import { tableCard } from './table.js';
import { timerCard } from './timer.js';

function overview(model) {
  const [main, workers] = model.groups;
  const total = (name, times) => times && term(name, textOf(marked(times, times.total)));
  const totals = (group, whose) => [
    total(whose ? `Device time, ${whose}` : 'Device time', group.device),
    total(whose ? `Host time, ${whose}` : 'Host time', group.host),
  ];
  const { spread } = main;
  const ofRank = (figure) => textOf(marked(main[model.clock], figure));
  const ranks = spread?.max && [
    term('Fastest rank', ofRank(spread.min)),
    term('Mean rank', ofRank(spread.mean)),
    term(`Slowest rank (${textOf(spread.slowest)})`, ofRank(spread.max)),
  ];
  return html('div', { class: 'overview' },
    html('h2', {}, model.heading),
    model.rows.length > 0 && html('dl', { class: 'totals' },
      totals(main, workers && 'main thread'), ranks, workers && totals(workers, 'workers'),
      model.overhead && term('Profiling cost', `~${textOf(model.overhead)}`)));
}

/** A finding opens with its verdict, up to a colon. */
function finding(sentence) {
  const end = sentence.indexOf(':') + 1;
  return html('p', { class: 'finding' },
    html('strong', {}, sentence.slice(0, end)), sentence.slice(end));
}

const warning = (text) => html('p', { class: 'warning' }, html('strong', {}, 'Warning: '), text);

/** `charts` are those that go side by side, below `content`. */
export function sectionView(section) {
  const model = new SectionModel(section);
  const regions = model.rows.length === 0
    ? !model.timer && model.spans.length === 0 && note('No regions were recorded.')
    : [laneCard(model), flameCard(model), tableCard(model), counterCard(model),
      distributionCard(model), historyCard(model)];
  return {
    content: [
      overview(model), model.warnings.map(warning), model.findings.map(finding), regions,
      spanCard(model), timerCard(model),
    ],
    charts: [bandwidthCard(model)],
  };
}
