// The run in the element "data", whose fields page.cc describes.
// biome-ignore-all lint/correctness/noUnusedVariables: the scripts share one scope.

const run = JSON.parse($('data').textContent);
$('data').remove();

const baseName = path => path.slice(path.lastIndexOf('/') + 1);

// One program may be many binaries of a build tree. One that is not built has no path.
const binaries = run.binaries.map(([name, path]) => ({name, path, program: baseName(path)}));
const entries = run.entries.map(([name, binary, labels]) => ({name, binary, labels}));
const isTree = entries.length > 0;

const tests = run.tests.map(([suite, name, verdict, time, iteration, more]) => {
  const [suiteName, binary] = run.suites[suite];
  const origin = more?.origin ?? (binaries.length > 1 && binaries[binary].name);
  const where = (origin ? ` [${origin}]` : '') +
      (run.repeated ? ` (iteration ${iteration + 1})` : '');
  return {name: name ? `${suiteName}.${name}` : suiteName, where, suite, binary, time, iteration,
          entry: entries[more?.entry], isWholeEntry: !name,
          verdict: run.counts[verdict][0], more: more || {}};
});

// An error outside tests is listed and opened as a test is.
const errors = run.errors.map(error => {
  const place = error.place || error.noun, [name] = place.split(/, in | \[/);
  return {name, where: place.slice(name.length), time: -1, error, more: error,
          verdict: error.breaks ? 'broken' : 'failed'};
});

const titleOf = item => item.name + item.where;
const evidenceOf = item => item.error ? [item.error] : item.more.attempts || [];
// With the first failure that a program other than GoogleTest has printed.
const partsOf = ({printed, parts}) => printed ? [printed, ...parts] : parts;
const hasReport = evidence => evidence.sanitizer.length > 0;
const isFine = item => ['passed', 'skipped', 'xfailed'].includes(item.verdict);
const isProblem = item => !isFine(item) || evidenceOf(item).some(hasReport);
const toneOf = item => isFine(item) && isProblem(item) ? 'warning' : item.verdict;
const tagOf = item => tag(item.error?.breaks ? item.error.noun : item.verdict, toneOf(item));

// Ties each test that a fixture's set-up has cancelled to that set-up. The reason, which
// supervise/sequence.cc words, is all that a stored report keeps of it.
function linkSetUps() {
  const keyOf = (name, iteration) => `${iteration} ${name}`;
  const failed = new Map();
  for (const test of tests.filter(test => !isFine(test) && test.verdict !== 'flaky').reverse()) {
    for (const iteration of [test.iteration, 'any']) {
      failed.set(keyOf(binaries[test.binary].name, iteration), test);
    }
  }
  for (const test of tests.filter(({verdict}) => verdict === 'cancelled')) {
    const name = test.more.reason?.match(/^the fixture's set-up (.*) did not pass$/s)?.[1];
    if (name === undefined) continue;
    test.setUp = failed.get(keyOf(name, test.iteration)) ?? failed.get(keyOf(name, 'any'));
    if (!test.setUp) continue;
    test.setUp.cancelled ??= [];
    test.setUp.cancelled.push(test);
  }
}
if (isTree) linkSetUps();

const MEANINGS = {
  broken: 'BROKEN: the run cannot vouch for itself. A test is lost, a worker died or hung ' +
      'outside any test, or a report could not be written or merged.',
  lost: 'lost: the test was selected, but the run has no result for it. It may pass or fail.',
};

// What went wrong, in a line. Problems with the same `source` have one cause.
function causeOf(item) {
  const all = evidenceOf(item);
  const evidence = all.find(hasReport) ??
      all.findLast(({outcome}) => outcome !== 'passed' && outcome !== 'skipped');
  const part = evidence && partsOf(evidence).find(({skip}) => !skip);
  const ending = evidence?.printed ? '' :
      [evidence?.cause, evidence?.last].filter(Boolean).join(': ');
  const said = evidence?.sanitizer[0] || ending || (part ? '' : item.more.reason || '');
  const frame = evidence?.frame;
  if (said || !part) {
    // These openings would fill a narrow row, and say no more than its tag.
    const text = oneLine(said).replace(/^(crashed while running this test|SUMMARY): /, '');
    return {text, source: text, frame};
  }
  return {text: `${baseName(part.location)}: ${oneLine(part.message.replace(/^Failed\n/, ''))}`,
          source: part.location, frame};
}
