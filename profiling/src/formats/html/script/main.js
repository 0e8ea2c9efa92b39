// Reads the embedded profile. The screen shows one section of it at a time, and paper all of them.
import { comparisonCard } from './comparison.js';
import { choice, fill, html, note, plural, term } from './dom.js';
import { SectionModel } from './model.js';
import { residualCard } from './residuals.js';
import { openRegionsCard, runCard } from './run.js';
import { sectionView } from './section.js';
import { ViewState } from './view_state.js';

const { metadata, open, residuals, run, sections } =
  JSON.parse(document.getElementById('profile').text);
const models = sections.map((section) => new SectionModel(section));
const screenView = document.querySelector('main');
const paperView = document.getElementById('paper');
let viewState;

function showSection(index) {
  viewState = new ViewState(models[index], viewState);
  fill(screenView, sectionView(viewState,
    { comparison: comparisonCard(viewState, models), chart: residualCard(residuals) }));
  viewState.showSelection();
}

function layOutPaper(isPrinting) {
  if (isPrinting === paperView.hasChildNodes()) return;
  fill(paperView, isPrinting && models.map((model, index) => {
    const state = new ViewState(model, viewState, { isPrinted: true });
    return html('article', {}, sectionView(state, index > 0 ? {}
      : { comparison: comparisonCard(state, models), chart: residualCard(residuals) }));
  }));
}

const tabLabel = ({ label, warnings }) =>
  warnings.length > 0 ? `${label} (${plural(warnings.length, 'warning')})` : label;

fill(document.querySelector('h1 span'), document.title.replace(/ - laptime$/, ''));
fill(document.getElementById('metadata'),
  metadata.map(([key, brief, full]) => term(key, html('span', { title: full }, brief))));
fill(document.getElementById('whole'), openRegionsCard(open), runCard(run));
const tabs = document.getElementById('sections');
fill(tabs, choice('Executor', models.map(tabLabel), 0, showSection)).hidden = models.length < 2;
if (models.length > 0) showSection(0);
else fill(screenView, note('No executors were profiled.'), residualCard(residuals));

addEventListener('beforeprint', () => layOutPaper(true));
addEventListener('afterprint', () => layOutPaper(false));
// Tools that only emulate paper send neither event.
matchMedia('print').addEventListener('change', ({ matches }) => layOutPaper(matches));
