// Builds saved profiles with known figures.

export const AWKWARD_NAMES = [
  '"double" and \'single\'', 'back\\slash', '</script><script>document.title="run"</script>',
  '<!--<script>', '<img src=missing.png>', 'two\nlines', '=1+1, 2', '&amp;', 'größe 時間 🚀',
  'line\u2028separator', '@script@ ${x} {}', '__proto__',
];

export const profile = (executors, more = {}) =>
  ({ format: 'laptime-profile', version: 1, metadata: {}, executors, ...more });

export const executor = (regions, more = {}) =>
  ({ label: 'host', kind: 'host', regions, ...more });

/** The times of `calls` equal calls. */
export function times(totalMs, calls = 1, more = {}) {
  const ms = totalMs / calls;
  return {
    total_ms: totalMs, self_ms: totalMs, first_ms: ms, min_ms: ms, median_ms: ms, p99_ms: ms,
    max_ms: ms, histogram: [[ms, calls]], ...more,
  };
}

export const region = (name, hostMs, more = {}) =>
  ({ name, calls: 1, host: times(hostMs, more.calls), ...more });

/** A GPU run with a region of every kind that the report treats differently. */
export const gpuExecutor = () => executor([
  region('solve', 200, {
    device: times(100, 1, { self_ms: 4 }),
    children: [
      region('dot', 100, { calls: 100, bytes: 1e8, wait_ms: 90, device: times(10, 100) }),
      region('spmv', 20, {
        calls: 100, bytes: 4.8e10, flops: 6e9,
        device: times(60, 100, {
          first_ms: 5, min_ms: 0.5, median_ms: 0.5, p99_ms: 1, max_ms: 5,
          histogram: [[0.5, 89], [1, 10], [5, 1]],
        }),
      }),
      region('axpy', 40, {
        calls: 100, timed_calls: 10, bytes: 4e10,
        host: times(40, 100, { estimated: false }),
        device: times(20, 100, { estimated: true, error_ms: 1.5, histogram: [[0.2, 10]] }),
      }),
      region('tiny', 10, { calls: 2000, device: times(6, 2000) }),
      { name: 'recorded', calls: 0, captured_calls: 7, host: { total_ms: 0 } },
    ],
  }),
  { name: 'output', calls: 0, open_calls: 1, host: { total_ms: 50, self_ms: 50 } },
], {
  label: 'cuda:0', kind: 'cuda', device: 'Test GPU', hostname: 'n1', overhead_ms: 1.25,
  hardware: { bandwidth_gbs: 1000, cache_bytes: 5e7, resolution_ms: 0.0005 },
  warnings: ['A region was left open.'],
});

/** Its step went from 1 to 4 ms halfway through and then hung, while workers ran tasks. */
export function killedJob() {
  const intervals = Array.from({ length: 40 }, (_, index) => [index < 20 ? 512 : 128, 512, null]);
  const step = region('step', 22480, {
    calls: 12800, open_calls: 1, open_ms: 2000,
    history: { begin_ms: 0, interval_ms: 512, intervals },
  });
  return executor([
    region('task', 45000, { calls: 300, threads: 3, worker_ms: 45000 }),
    {
      name: 'solve', calls: 0, open_calls: 1, open_ms: 22500,
      host: { total_ms: 22500, self_ms: 20 }, children: [step],
    },
    region('pack', 15000, { calls: 300, threads: 3, worker_ms: 15000 }),
  ], {
    run: {
      started: '2026-03-01T12:30:00.250Z', wall_ms: 23000, program: 'solver', pid: 41, threads: 4,
      ranks: 1, job: '77', peak_rss_bytes: 1.2e8, ended: 'SIGTERM',
    },
  });
}

/** A region whose time is its children's and `selfMs`. */
export function parent(name, selfMs, children, more = {}) {
  const totalMs = children.reduce((sum, { host }) => sum + host.total_ms, selfMs);
  return { name, calls: 1, host: times(totalMs, 1, { self_ms: selfMs }), children, ...more };
}

/** Two phases of 60 kernels each, of which the later ones are the shorter, and a "dot" in both. */
export function wideRegions() {
  const kernels = (prefix) => Array.from({ length: 60 }, (_, index) =>
    region(`${prefix}${index}`, 1000 / (index + 1) ** 2, { bytes: 1e6, flops: 1e6 }));
  return [
    parent('setup', 1, [...kernels('s'), parent('inner', 1, [region('dot', 300, { calls: 3 })])]),
    parent('solve', 1, [...kernels('k'), region('dot', 900, { calls: 4 })]),
  ];
}
