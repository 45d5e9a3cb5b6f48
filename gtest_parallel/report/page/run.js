// The run in the element "data", whose fields page.cc describes.
// biome-ignore-all lint/correctness/noUnusedVariables: the scripts share one scope.

const run = JSON.parse($('data').textContent);
$('data').remove();

const tests = run.tests.map(([suite, name, verdict, time, iteration, more]) => {
  const [suiteName, binary] = run.suites[suite];
  const origin = more?.origin ?? (run.binaries.length > 1 && run.binaries[binary]);
  const where = (origin ? ` [${origin}]` : '') +
      (run.repeated ? ` (iteration ${iteration + 1})` : '');
  return {name: name ? `${suiteName}.${name}` : suiteName, where, suite, binary, time,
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
const hasReport = evidence => evidence.sanitizer.length > 0;
const isFine = item => ['passed', 'skipped', 'xfailed'].includes(item.verdict);
const isProblem = item => !isFine(item) || evidenceOf(item).some(hasReport);
const toneOf = item => isFine(item) && isProblem(item) ? 'warning' : item.verdict;
const tagOf = item => tag(item.error?.breaks ? item.error.noun : item.verdict, toneOf(item));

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
  const part = evidence?.parts.find(({skip}) => !skip);
  const said = evidence?.sanitizer[0] || evidence?.cause || (part ? '' : item.more.reason || '');
  const frame = evidence?.frame;
  if (said || !part) {
    // These openings would fill a narrow row, and say no more than its tag.
    const text = oneLine(said).replace(/^(crashed while running this test|SUMMARY): /, '');
    return {text, source: text, frame};
  }
  const file = part.location.slice(part.location.lastIndexOf('/') + 1);
  return {text: `${file}: ${oneLine(part.message.replace(/^Failed\n/, ''))}`,
          source: part.location, frame};
}
