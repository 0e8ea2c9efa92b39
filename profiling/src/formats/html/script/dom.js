// Builds elements. Text enters the page only as text nodes and attribute values, never as markup.

const isPresent = (value) => value !== undefined && value !== null && value !== false;

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) element.addEventListener(name.slice(2), value);
    else if (isPresent(value)) element.setAttribute(name, value);
  }
  return fill(element, ...children);
}

/** Replaces the children. Lists are flattened, and absent entries left out. */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity).filter(isPresent)) element.append(child);
  return element;
}

export const html = (tag, attributes = {}, ...children) =>
  build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

export const note = (text) => html('p', { class: 'note' }, text);

export const control = (label, onclick) => html('button', { class: 'control', onclick }, label);

export const term = (name, value) => html('div', {}, html('dt', {}, name), html('dd', {}, value));

export const plural = (count, noun) => `${count} ${noun}${count === 1 ? '' : 's'}`;

export const capitalized = (text) => text[0].toUpperCase() + text.slice(1);

/** A note of those sentences that are present. */
export const noteOf = (...sentences) => note(sentences.filter(Boolean).join(' '));

export const card = (id, title, controls, ...content) =>
  html('section', { id, class: 'card' },
    html('div', { class: 'title' }, html('h3', {}, title), controls), content);

/** Buttons of which the one at index `pressed` is pressed. `choose` gets the index of another. */
export function choice(name, labels, pressed, choose) {
  const buttons = labels.map((label, index) => html('button',
    { 'aria-pressed': String(index === pressed), onclick: () => press(index) }, label));
  function press(chosen) {
    buttons.forEach((button, index) => button.setAttribute('aria-pressed', index === chosen));
    choose(chosen);
  }
  return html('div', { class: 'switch', role: 'group', 'aria-label': name }, buttons);
}

/** A handler for keydown. `actions` has a function for each key that it takes from the browser. */
export const onKeys = (actions) => (event) => {
  if (!actions[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  actions[event.key]();
};

/** Scrolls only `view`, never the page, to show what lies from `top` to `bottom` in it. */
export function scrollToShow(view, top, bottom) {
  view.scrollTop = Math.min(top, Math.max(view.scrollTop, bottom - view.clientHeight));
}
