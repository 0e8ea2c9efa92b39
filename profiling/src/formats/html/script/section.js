// All that the page shows for one executor label.
import { bandwidthCard } from './bandwidth.js';
import { distributionCard } from './distribution.js';
import { html, note, term } from './dom.js';
import { flameCard } from './flame.js';
import { SectionModel, marked, textOf } from './model.js';
import { tableCard } from './table.js';

function overview(model) {
  // As in the total itself, children stand in for a region that was not timed on the clock.
  const isEstimate = (rows, clock) =>
    rows.some((row) => (row[clock] ? row[clock].estimated : isEstimate(row.children, clock)));
  const total = (name, clock) => model.totals[clock] &&
    term(name, textOf(marked({ estimated: isEstimate(model.roots, clock) }, model.totals[clock])));
  const { spread } = model;
  const ofRank = (figure) =>
    textOf(marked({ estimated: isEstimate(model.roots, model.clock) }, figure));
  const ranks = spread?.max && [
    term('Fastest rank', ofRank(spread.min)),
    term('Mean rank', ofRank(spread.mean)),
    term(`Slowest rank (${textOf(spread.slowest)})`, ofRank(spread.max)),
  ];
  return html('div', { class: 'overview' },
    html('h2', {}, model.heading),
    model.rows.length > 0 && html('dl', { class: 'totals' },
      total('Device time', 'device'), total('Host time', 'host'), ranks,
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
    ? note('No regions were recorded.')
    : [flameCard(model), tableCard(model), distributionCard(model)];
  return {
    content: [overview(model), model.warnings.map(warning), model.findings.map(finding), regions],
    charts: [bandwidthCard(model)],
  };
}
