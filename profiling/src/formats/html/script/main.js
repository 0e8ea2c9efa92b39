// Reads the embedded profile and shows one section of it at a time.
import { choice, fill, html, note, plural, term } from './dom.js';
import { residualCard } from './residuals.js';
import { openRegionsCard, runCard } from './run.js';
import { sectionView } from './section.js';

const { metadata, open, residuals, run, sections } =
  JSON.parse(document.getElementById('profile').text);
const convergence = residualCard(residuals);
const views = [];

function show({ content, charts }) {
  fill(document.querySelector('main'), content,
    html('div', { class: 'charts' }, charts, convergence));
  // A table that was out of the document is scrolled back to the top, but gets no scroll event.
  document.querySelector('.table-view')?.dispatchEvent(new Event('scroll'));
}

const showSection = (index) => show(views[index] ??= sectionView(sections[index]));

const tabLabel = ({ label, warnings }) =>
  warnings.length > 0 ? `${label} (${plural(warnings.length, 'warning')})` : label;

fill(document.getElementById('metadata'),
  metadata.map(([key, brief, full]) => term(key, html('span', { title: full }, brief))));
fill(document.getElementById('whole'), openRegionsCard(open), runCard(run));
const tabs = document.getElementById('sections');
fill(tabs, choice('Executor', sections.map(tabLabel), showSection)).hidden = sections.length < 2;
if (sections.length > 0) showSection(0);
else show({ content: note('No executors were profiled.') });
