// Opens reports in the chromium on PATH.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { after } from 'node:test';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';

const executablePath = process.env.PATH.split(path.delimiter)
  .map((folder) => path.join(folder, 'chromium')).find((file) => fs.existsSync(file));
if (!executablePath) throw new Error('These checks need chromium on PATH.');

const browser = await chromium.launch({
  executablePath,
  args: ['--disable-gpu', '--disable-quic', '--disable-background-networking'],
});
after(() => browser.close());

// A new page costs more than most tests, so those that can share one do.
const sharedPage = await browser.newPage();

/** Runs `check(page)`, and fails if the page logs anything, throws, or asks for anything else. */
export async function withReport(file, check, pageOptions) {
  const page = pageOptions ? await browser.newPage(pageOptions) : sharedPage;
  const url = pathToFileURL(file).href;
  const faults = [];
  const listeners = Object.entries({
    console: (message) => faults.push(message.text()),
    pageerror: (error) => faults.push(error.message),
    request: (request) => request.url() !== url && faults.push(request.url()),
  });
  for (const [event, listener] of listeners) page.on(event, listener);
  page.setDefaultTimeout(20_000);
  try {
    await page.goto(url);
    assert.deepEqual(faults, []);
    await check(page);
    assert.deepEqual(faults, []);
  } finally {
    for (const [event, listener] of listeners) page.off(event, listener);
    if (pageOptions) await page.close();
  }
}

/** Prints the page as a browser does, and gives the PDF's lines of text with single spaces. */
export async function printedLines(page, format = 'A4') {
  const input = await page.pdf({ format });
  return execFileSync('pdftotext', ['-layout', '-', '-'], { input, encoding: 'utf8' })
    .split(/[\n\f]/).map((line) => line.replace(/\s+/g, ' ').trim());
}

export const texts = (page, selector) => page.locator(selector).allTextContents();

export const press = (page, label) => page.click(`button:text-is("${label}")`);

export const listedNames = (page) => texts(page, '.region .name');

export const showClock = (page, label) => page.click(`#toolbar button:text-is("${label}")`);

/** The elements for `selector` that show exactly this name. */
export function named(page, selector, name) {
  const hasText = new RegExp(`^${name.replace(/\W/g, '\\$&')}$`);
  return page.locator(selector).filter({ has: page.locator('.name', { hasText }) });
}

export const rowOf = (page, name) => named(page, '.region', name);

export const frameOf = (page, name) => named(page, '.frame', name);

/** Whether all of the element lies inside the part of `view` that is scrolled to. */
export const isInside = (locator, view) => locator.evaluate((element, selector) => {
  const [box, outer] =
    [element, element.closest(selector)].map((one) => one.getBoundingClientRect());
  return box.width > 0 && box.left >= outer.left - 1 && box.right <= outer.right + 1 &&
    box.top >= outer.top - 1 && box.bottom <= outer.bottom + 1;
}, view);

/** The row's cells that hold text, by heading, without the name. */
export async function cellsOf(page, name) {
  const headings = await texts(page, '#regions th');
  const cells = await rowOf(page, name).locator('td').allTextContents();
  return Object.fromEntries(
    cells.map((cell, index) => [headings[index], cell]).slice(1).filter(([, cell]) => cell));
}

/** The terms of a description list, by name. */
export async function termsOf(page, list) {
  const [names, values] = [await texts(page, `${list} dt`), await texts(page, `${list} dd`)];
  return Object.fromEntries(names.map((name, index) => [name, values[index]]));
}

/** Where the element lies in its parent, in whole percent of the parent's width. */
export const extentOf = (locator) => locator.evaluate((element) => {
  const [box, outer] = [element, element.parentElement].map((one) => one.getBoundingClientRect());
  return [box.left - outer.left, box.width].map((size) => Math.round((100 * size) / outer.width));
});
