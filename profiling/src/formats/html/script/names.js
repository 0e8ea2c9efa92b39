// How regions are named. `name` comes shortened and is still unique; `fullName` is as recorded.
import { html } from './dom.js';

const LONGEST_PLAIN_NAME = 16;
const KEPT_ENDING = 9;

const withLane = (name, lane) => (lane ? `${name} @${lane}` : name);

export const nameWithLane = ({ name, lane }) => withLane(name, lane);

export const fullNameWithLane = ({ fullName, lane }) => withLane(fullName, lane);

/** Such as "solve > iteration > dot", with only the innermost names of a long one. */
export function pathOf(entry, most = 6) {
  if (entry.paths.length > 1) return `${nameWithLane(entry)}, over ${entry.paths.length} paths`;
  const names = [];
  for (let link = entry; link && names.length < most; link = link.parent) {
    names.unshift(nameWithLane(link));
  }
  return (entry.depth >= most ? '\u2026 > ' : '') + names.join(' > ');
}

/** The path, and below it the full name if that differs. */
export const tooltipOf = (entry) =>
  pathOf(entry) + (entry.fullName === entry.name ? '' : `\n${entry.fullName}`);

/** Where there is too little room, it gives up its middle: long names tend to differ at the end. */
export function nameElement(text) {
  const characters = [...text];
  const part = (kind, ...range) =>
    html('span', { class: kind }, characters.slice(...range).join(''));
  return characters.length <= LONGEST_PLAIN_NAME
    ? html('bdi', { class: 'name clipped' }, text)
    : html('bdi', { class: 'name long' },
      part('start', 0, -KEPT_ENDING), part('ending', -KEPT_ENDING));
}

/** What sets an entry apart from others of its name, in a list that is no tree. */
export function contextOf({ paths, parent, shapes }) {
  const parts = shapes ? `${shapes} shapes` : `${paths.length} paths`;
  const where = paths.length > 1 ? parts : parent && nameWithLane(parent);
  return Boolean(where) && html('span', { class: 'context clipped' }, ` in ${where}`);
}
