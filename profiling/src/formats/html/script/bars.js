// A list of regions, each with a bar and a label. It is one tab stop, like the flame graph.
import { html, onKeys } from './dom.js';
import { contextOf, nameElement, nameWithLane, tooltipOf } from './names.js';

/** The first `most` of `entries`. `selected` takes the last place, so that nothing below moves. */
export function firstAndSelected(entries, most, selected) {
  const first = entries.slice(0, most);
  return first.includes(selected) || !selected ? first : [...first.slice(0, most - 1), selected];
}

/** `currentEntries()` gives what the list holds when a key is pressed. */
export const barList = (state, name, currentEntries) => html('div', {
  class: 'bars',
  tabindex: 0,
  role: 'listbox',
  'aria-label': name,
  onkeydown: onKeys({
    ArrowUp: () => state.selectAmong(currentEntries(), -1),
    ArrowDown: () => state.selectAmong(currentEntries(), 1),
  }),
});

export const bar = (percent, kind = '') =>
  html('span', { class: `bar ${kind}`, style: `width:${percent}%` });

export const barLine = (state, entry, marks, label) => html('div', {
  class: 'bar-line',
  role: 'option',
  'aria-selected': String(state.isSelected(entry)),
  title: tooltipOf(entry),
  onclick: () => state.select(entry),
},
html('span', { class: 'label' }, nameElement(nameWithLane(entry)), contextOf(entry)),
html('span', { class: 'track' }, marks),
html('span', { class: 'figure' }, label));
