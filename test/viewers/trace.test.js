// That an outside reader keeps every slice, mark and arrow of a trace.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { convert, solve } from './support/laptime.js';
import { AWKWARD_NAMES, executor, profile } from './support/profiles.js';
import { readTrace, tally } from './support/trace.js';

const NAMES = ['step', 'spmv', 'dot', 'pack', 'restart', 'kernel', 'copy'];
const [STEP, SPMV, DOT, PACK, RESTART, KERNEL, COPY] = NAMES.keys();
const STEPS = 200;

const gpu = (timeline, more = {}) =>
  executor([], { label: 'cuda:0', kind: 'cuda', timeline: { names: NAMES, ...timeline }, ...more });
const traceOf = (...executors) => readTrace(convert(profile(executors), '.trace.json'));
const paths = (entries) => tally(entries.map(({ path }) => path));
const byLane = (lanes, pick) => Object.fromEntries(lanes.map((lane) => [lane.name, pick(lane)]));

/** Joins `rows(start)` over the steps. Their odd length gives times that doubles do not hold. */
const eachStep = (rows) =>
  Array.from({ length: STEPS }, (_, step) => rows(1e15 + step * 100_003)).flat();

/** A step with three children, of which the last ends with it and `pack` has no device span. */
const stepSpans = (thread, ns) => [
  [STEP, thread, ns, ns + 9001, ns + 5003, ns + 60_007],
  [SPMV, thread, ns + 101, ns + 3001, ns + 6007, ns + 40_009],
  [PACK, thread, ns + 3001, ns + 4003, 0, 0],
  [DOT, thread, ns + 4507, ns + 9001, ns + 40_009, ns + 60_007],
];
const ON_STREAM = { step: STEPS, 'step > spmv': STEPS, 'step > dot': STEPS };
const ON_HOST = { ...ON_STREAM, 'step > pack': STEPS };
const arrowsBetween = (from, to) => Object.fromEntries(
  ['step', 'spmv', 'dot'].map((name) => [`${name} on ${from} -> ${name} on ${to}`, STEPS]));

test('a host solve has a slice for every call, nested as in the profile', async () => {
  const [saved, trace] = solve('poisson3d:32', '.trace.json');
  const calls = (regions, outer = '') => regions.flatMap(({ name, calls: count, children }) =>
    [[outer + name, count], ...calls(children, `${outer}${name} > `)]);
  const { regions, timeline } = saved.executors[0];
  const { lanes, arrows } = await readTrace(trace);
  assert.ok(timeline.spans.length > saved.metadata.iterations);
  assert.deepEqual(byLane(lanes, ({ slices }) => paths(slices)),
    { 'host thread 0': Object.fromEntries(calls(regions)) });
  assert.equal(lanes[0].marks.length, timeline.marks.length);
  assert.deepEqual(arrows, []);
});

test('device spans nest on the stream, at their times, each with its arrow', async () => {
  const { lanes, arrows } = await traceOf(gpu({ spans: eachStep((ns) => stepSpans(0, ns)) }));
  assert.deepEqual(byLane(lanes, ({ slices }) => paths(slices)),
    { 'host thread 0': ON_HOST, stream: ON_STREAM });
  assert.deepEqual(tally(arrows), arrowsBetween('host thread 0', 'stream'));
  const { ts, dur } = lanes.find(({ name }) => name === 'stream').slices.at(-1);
  assert.ok(Math.abs(ts * 1e3 - ((STEPS - 1) * 100_003 + 40_009)) <= 1, `begins at ${ts} us`);
  // It ends with its parent, so it is drawn 4 ns short.
  assert.ok(Math.abs(dur * 1e3 - 19_994) <= 1, `lasts ${dur} us`);
});

test('overlapping threads, marks and activity records all keep their place', async () => {
  const { lanes, arrows } = await traceOf(gpu({
    spans: eachStep((ns) => [...stepSpans(0, ns), ...stepSpans(1, ns + 2003)]),
    marks: eachStep((ns) => [[RESTART, 0, ns + 200], [RESTART, 2, ns + 300]]),
    activity: eachStep((ns) => [
      [KERNEL, 7, ns + 7001, ns + 30_001], [KERNEL, 7, ns + 20_001, ns + 39_001],
      [COPY, 7, ns + 30_001, ns + 50_001], [COPY, 9, ns + 7001, ns + 8001],
    ]),
  }, { shared_stream: true }));
  const summary = ({ name, slices, marks }) => [name, paths(slices), paths(marks)];
  const byName = (left, right) => (left.name < right.name ? -1 : Number(left.name > right.name));
  assert.deepEqual(lanes.sort(byName).map(summary), [
    ['activity on stream 7', { kernel: STEPS, copy: STEPS }, {}],
    ['activity on stream 7', { kernel: STEPS }, {}],
    ['activity on stream 9', { copy: STEPS }, {}],
    ['host thread 0', ON_HOST, { 'step > spmv > restart': STEPS }],
    ['host thread 1', ON_HOST, {}],
    ['host thread 2', {}, { restart: STEPS }],
    ['stream, from thread 0', ON_STREAM, {}],
    ['stream, from thread 1', ON_STREAM, {}],
  ]);
  assert.deepEqual(tally(arrows), {
    ...arrowsBetween('host thread 0', 'stream, from thread 0'),
    ...arrowsBetween('host thread 1', 'stream, from thread 1'),
  });
});

test('spans that begin at the same instant keep their nesting and their own arrows', async () => {
  const spans = eachStep((ns) => [
    [STEP, 0, ns, ns + 900, ns, ns + 5000],
    [SPMV, 0, ns + 100, ns + 400, ns + 1000, ns + 5000],
    [DOT, 0, ns + 100, ns + 300, ns + 1000, ns + 5000],
  ]);
  const { lanes, arrows } = await traceOf(gpu({ spans }));
  const nested = { step: STEPS, 'step > spmv': STEPS, 'step > spmv > dot': STEPS };
  assert.deepEqual(byLane(lanes, ({ slices }) => paths(slices)),
    { 'host thread 0': nested, stream: nested });
  assert.deepEqual(tally(arrows), arrowsBetween('host thread 0', 'stream'));
});

test('a lane has a track of its own', async () => {
  const spans = eachStep((ns) => [
    [STEP, 0, ns, ns + 900, ns + 100, ns + 5000, 0],
    [PACK, 0, ns + 100, ns + 400, ns + 1000, ns + 9000, 1],
  ]);
  const { lanes } = await traceOf(gpu({ spans, lanes: ['halo'] }));
  assert.deepEqual(byLane(lanes, ({ slices }) => paths(slices)), {
    'host thread 0': { step: STEPS, 'step > pack': STEPS },
    stream: { step: STEPS },
    'lane halo': { pack: STEPS },
  });
});

test('each rank is a process with arrows of its own', async () => {
  const spans = eachStep((ns) => stepSpans(0, ns));
  const { lanes, arrows } = await traceOf(gpu({ spans }), gpu({ spans }, { rank: 1 }));
  assert.deepEqual(lanes.map(({ process, name, slices }) => [process, name, slices.length]).sort(),
    ['cuda:0 (rank 0)', 'cuda:0 (rank 1)'].flatMap((process) =>
      [[process, 'host thread 0', 4 * STEPS], [process, 'stream', 3 * STEPS]]));
  assert.equal(arrows.length, 6 * STEPS);
});

test('awkward names come back the same', async () => {
  const spans = AWKWARD_NAMES.map((_, name) => [name, 0, 100 * name, 100 * name + 50, 0, 0]);
  const { lanes } = await traceOf(gpu({ names: AWKWARD_NAMES, spans }));
  assert.deepEqual(lanes[0].slices.map(({ name }) => name), AWKWARD_NAMES);
});
