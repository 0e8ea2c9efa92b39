// The selected region over the course of the run: its time per call, and its calls.
import { card, fill, html, note, plural, svg } from './dom.js';
import { pathOf } from './names.js';
import {
  PLOT, axisCount, axisDuration, linearScale, multiples, plotFrame, roundStep,
} from './plot.js';

/** `perCallMs` is undefined where no call was timed on the clock. */
function intervalsOf({ beginMs, intervalMs, intervals }, clock) {
  return intervals.map(([calls, hostMs, deviceMs], index) => {
    const ms = clock === 'device' ? deviceMs : hostMs;
    const fromMs = beginMs + index * intervalMs;
    const perCallMs = calls > 0 && ms > 0 ? ms / calls : undefined;
    return { fromMs, toMs: fromMs + intervalMs, calls, perCallMs };
  });
}

/** Labels count from `originMs`, which is 0 unless three digits could not tell them apart. */
function timeAxis(intervals) {
  const [lowMs, highMs] = [intervals[0].fromMs, intervals.at(-1).toMs];
  const originMs = highMs - lowMs < highMs / 10 ? lowMs : 0;
  const x = linearScale(lowMs, highMs, PLOT.left, PLOT.right);
  const ticks = multiples(roundStep((highMs - lowMs) / 7), lowMs - originMs, highMs - originMs)
    .map((ms) => [x(originMs + ms), (originMs > 0 ? '+' : '') + axisDuration(ms)]);
  return { x, ticks, originMs };
}

function perCallPlot(intervals, { x, ticks }) {
  const bottom = 150;
  const timed = intervals.filter(({ perCallMs }) => perCallMs);
  if (timed.length === 0) return undefined;
  const highest = 1.05 * Math.max(...timed.map(({ perCallMs }) => perCallMs));
  const y = linearScale(0, highest, bottom, PLOT.top);
  const points = timed.map(({ fromMs, toMs, perCallMs }) =>
    `${x((fromMs + toMs) / 2).toFixed(1)} ${y(perCallMs).toFixed(1)}`);
  return plotFrame({
    title: 'Time per call over the run',
    bottom,
    xTicks: ticks,
    yTicks: multiples(roundStep(highest / 5), 0, highest).map((ms) => [y(ms), axisDuration(ms)]),
    marks: svg('path', { class: 'curve', d: `M${points.join('L')}h0` }),
  });
}

function callsPlot(intervals, { x, ticks }) {
  const bottom = 150;
  const most = Math.max(1, ...intervals.map(({ calls }) => calls));
  const y = linearScale(0, most, bottom, PLOT.top);
  const bars = intervals.map(({ fromMs, toMs, calls, perCallMs }) => {
    const height = Math.max(2, bottom - y(calls));
    const each = perCallMs ? ` of about ${axisDuration(perCallMs)}` : '';
    return calls > 0 &&
      svg('rect', { x: x(fromMs), y: bottom - height, width: 0.9 * (x(toMs) - x(fromMs)), height },
        svg('title', {}, plural(calls, 'call') + each));
  });
  return plotFrame({
    title: 'Calls over the run',
    bottom,
    xTicks: ticks,
    yTicks: multiples(roundStep(Math.max(1, most / 4)), 0, most)
      .map((calls) => [y(calls), axisCount(calls)]),
    marks: bars,
  });
}

function historyPlots(row, clock) {
  if (!row.history) return note('The profile has no history for this region.');
  const intervals = intervalsOf(row.history, clock);
  const axis = timeAxis(intervals);
  const since = axis.originMs > 0
    ? `from ${axisDuration(axis.originMs)} into the run` : 'since the run began';
  const perCall = perCallPlot(intervals, axis);
  const mean = row[clock]?.estimated ? 'Estimated mean' : 'Mean';
  return html('div', { class: 'detail' },
    html('div', { class: 'per-call' }, perCall, note(perCall
      ? `${mean} ${clock} time per call, against time ${since}.`
      : `No call was timed on the ${clock}.`)),
    html('div', { class: 'calls' }, callsPlot(intervals, axis),
      note(`Calls that ended in each ${axisDuration(row.history.intervalMs)}. ` +
        'The first and the last interval may be partial.')));
}

/** Nothing if no region has a history. */
export function historyCard(state) {
  if (!state.model.rows.some((row) => row.history)) return undefined;
  const path = html('span', { class: 'context' });
  const plots = html('div');
  state.watch(['selection', 'clock'], () => {
    fill(path, pathOf(state.selected));
    fill(plots, historyPlots(state.selected, state.clockOf(state.selected)));
  });
  return card('history', 'Selected region over the run', [path], plots);
}
