// Runs the laptime program, with its files in a folder that is removed at exit.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

const program = process.env.LAPTIME;
if (!program) throw new Error('Set LAPTIME to the path of the laptime program.');

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'laptime-viewers-'));
process.on('exit', () => fs.rmSync(folder, { recursive: true }));
process.env.XDG_CACHE_HOME = folder; // The program keeps the machine's peaks there.
let files = 0;
const newFile = (ending) => path.join(folder, `${++files}${ending}`);

// Idle OpenMP threads spin, which makes a run on a busy machine many times longer.
const run = (...words) =>
  execFileSync(program, words, { env: { ...process.env, OMP_NUM_THREADS: '1' }, maxBuffer: 1e9 });

export const readJson = (file) => JSON.parse(fs.readFileSync(file, 'utf8'));

/** Solves on the host, and gives the saved profile and a file for each ending. */
export function solve(matrix, ...endings) {
  const outputs = ['.json', ...endings].map(newFile);
  run('solve', matrix, '--executor', 'host', ...outputs.flatMap((file) => ['--output', file]));
  return [readJson(outputs[0]), ...outputs.slice(1)];
}

/** Gives the file that `laptime report` makes of the profile. */
export function convert(profile, ending) {
  const [input, output] = ['.json', ending].map(newFile);
  fs.writeFileSync(input, JSON.stringify(profile));
  run('report', input, '--output', output);
  return output;
}

/** Writes a small matrix to a file whose name holds `bytes`, solves it and gives the report. */
export function reportOfMatrixNamed(bytes) {
  const prefix = newFile('-');
  fs.writeFileSync(Buffer.concat([Buffer.from(prefix), bytes]),
    '%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 2\n2 2 4\n');
  const output = newFile('.html');
  // Node can pass only valid UTF-8 as an argument, so the shell completes the name.
  execFileSync('sh', ['-c', '"$0" solve "$1"* --executor host --output "$2"',
    program, prefix, output]);
  return output;
}
