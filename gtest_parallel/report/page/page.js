// Shows the run in the element "data", whose fields page.cc describes.
// biome-ignore lint/suspicious/noRedundantUseStrict: this is no module.
'use strict';
const $ = id => document.getElementById(id);
const run = JSON.parse($('data').textContent);
$('data').remove();

// Every string of the run enters the page here, as a text node.
function make(tag, classes, ...children) {
  const element = document.createElement(tag);
  if (classes) element.className = classes;
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

function formatTime(micros) {
  if (micros < 0) return '';
  if (micros < 1e3) return `${Math.round(micros)} µs`;
  if (micros < 1e6) return `${+(micros / 1e3).toFixed(1)} ms`;
  return `${+(micros / 1e6).toFixed(2)} s`;
}

const tests = run.tests.map(([suite, name, verdict, time, iteration, more]) => {
  const [suiteName, binary] = run.suites[suite];
  let title = `${suiteName}.${name}`;
  const origin = more?.origin ?? (run.binaries.length > 1 && run.binaries[binary]);
  if (origin) title += ` [${origin}]`;
  if (run.repeated) title += ` (iteration ${iteration + 1})`;
  return {title, verdict: run.counts[verdict][0], time, more: more || {}};
});

const tag = word => make('span', `tag ${word}`, word.replace('_', ' '));

function partsView(parts) {
  return parts.map((part, i) => [
    part.trace !== parts[i - 1]?.trace &&
        make('h4', '', part.trace ? `In ${part.trace}` : 'Outside any trace'),
    make('pre', '', `${part.location}: ${part.skip ? 'Skipped' : 'Failure'}\n`,
         part.message)]);
}

function subtestsView(subtests) {
  const bad = subtests.filter(([, outcome]) => !['passed', 'skipped'].includes(outcome));
  const lines = subtests.map(([name, outcome]) => `${outcome.padEnd(10)}${name}`);
  return [make('h4', '', `Subtests: ${bad.length} of ${subtests.length} failed`),
          make('pre', '', lines.join('\n'))];
}

// An attempt, or an error outside tests.
function evidenceView({cause, sanitizer, parts, subtests, output}) {
  return [[cause, ...sanitizer].map(line => line && make('p', 'cause', line)),
          partsView(parts), subtests?.length > 0 && subtestsView(subtests),
          output && [make('h4', '', 'Output'), make('pre', '', output)]];
}

function card(tone, heading, open, body) {
  const view = make('details', `card ${tone}`, make('summary', '', heading));
  const fill = () => view.childElementCount > 1 || view.append(make('div', '', body()));
  view.addEventListener('toggle', fill);
  view.open = open;
  if (open) fill();
  return view;
}

function testCard({title, verdict, time, more}, open) {
  const attempts = more.attempts || [];
  const heading = [tag(verdict), make('span', 'name', title),
                   more.parameters && make('code', 'soft', more.parameters),
                   make('span', 'soft', formatTime(time))];
  return card(verdict, heading, open, () => [
    more.reason && make('p', 'cause', more.reason),
    more.diagnosis && make('p', 'diagnosis', more.diagnosis),
    attempts.map((attempt, i) => make('div', attempt.outcome,
        make('p', 'soft', `Attempt ${i + 1} of ${attempts.length}, on ` +
            `${attempt.worker}: ${attempt.outcome} after ${formatTime(attempt.time)}`),
        evidenceView(attempt))),
    more.rerun && [make('h4', '', 'Rerun'), make('pre', '', more.rerun)],
    !more.reason && !attempts.length && make('p', 'soft', 'No output was recorded.')]);
}

// A page of cards at a time: there may be as many failures as tests.
function fillSection(id, items, view, from = 0) {
  const end = Math.min(items.length, from + 100);
  $(id).hidden = items.length === 0;
  for (let i = from; i < end; ++i) $(id).append(view(items[i], i));
  if (end === items.length) return;
  const button = make('button', '', `Show more (${items.length - end} left)`);
  button.onclick = () => { button.remove(); fillSection(id, items, view, end); };
  $(id).append(button);
}

function showProblems() {
  fillSection('errors', run.errors, error => card(
      error.breaks ? 'broken' : 'failed',
      [make('span', 'tag', error.breaks ? error.noun : 'failed'),
       make('span', 'name', error.place)], true,
      () => [error.diagnosis && make('p', 'diagnosis', error.diagnosis),
             evidenceView(error)]));

  const isFlaky = test => test.verdict === 'flaky';
  const hasReport = attempt => attempt.sanitizer.length > 0;
  const failures = tests.filter(({verdict, more}) => more.attempts &&
      (!['passed', 'skipped', 'xfailed'].includes(verdict) || more.attempts.some(hasReport)));
  failures.sort((a, b) => isFlaky(a) - isFlaky(b));
  fillSection('failures', failures, (test, i) => testCard(test, i < 20));

  const groups = new Map();
  for (const test of tests) {
    if (test.verdict !== 'lost' && test.verdict !== 'cancelled') continue;
    const key = test.verdict + test.more.reason;
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(test);
  }
  fillSection('unfinished', [...groups.values()], group => card(
      group[0].verdict,
      [tag(group[0].verdict), make('b', '', `${group.length}`),
       make('span', '', group[0].more.reason)], false,
      () => make('pre', '', group.map(test => test.title).join('\n'))));

  fillSection('warnings', run.warnings, line => make('div', 'card warning', line));
}

function select(test) {
  $('selected').replaceChildren(testCard(test, true));
  $('selected').scrollIntoView({block: 'nearest'});
}

// Only the rows in sight exist.
const ROW_HEIGHT = 24, ROWS_DRAWN = 40;
let matches = [];

function drawRows() {
  const first = Math.max(0, Math.floor($('list').scrollTop / ROW_HEIGHT) - 10);
  $('rows').style.top = `${first * ROW_HEIGHT}px`;
  $('rows').replaceChildren(...matches.slice(first, first + ROWS_DRAWN).map(test => {
    const row = make('div', 'row', tag(test.verdict),
        make('span', 'name', test.title,
             test.more.parameters && make('span', 'soft', ` ${test.more.parameters}`)),
        make('span', 'soft', formatTime(test.time)));
    row.tabIndex = 0;
    row.onclick = () => select(test);
    row.onkeydown = event => { if (event.key === 'Enter') select(test); };
    return row;
  }));
}

function search() {
  const words = $('search').value.toLowerCase().split(' ').filter(Boolean);
  matches = tests.filter(test => words.every(word => {
    if (word.startsWith('is:')) return test.verdict.startsWith(word.slice(3));
    test.key ??= `${test.title} ${test.more.parameters || ''}`.toLowerCase();
    return test.key.includes(word);
  }));
  if ($('order').value === 'slowest') matches.sort((a, b) => b.time - a.time);
  $('matches').textContent = `${matches.length} of ${tests.length}`;
  $('extent').style.height = `${matches.length * ROW_HEIGHT}px`;
  $('list').scrollTop = 0;
  drawRows();
}

function searchFromUrl() {
  $('search').value = new URLSearchParams(location.hash.slice(1)).get('search') || '';
  search();
}

function showVerdict() {
  document.title = run.reconciliation;
  $('verdict').className = run.status;
  $('reconciliation').textContent = run.reconciliation;
  $('facts').textContent = run.facts;
  for (const [verdict, count] of run.counts.filter(([, count]) => count > 0)) {
    const button = make('button', verdict, `${count} ${verdict.replace('_', ' ')}`);
    button.onclick = () => {
      $('search').value = `is:${verdict}`;
      search();
      $('tests').scrollIntoView();
    };
    $('counts').append(button);
  }
}

showVerdict();
showProblems();
searchFromUrl();
$('search').oninput = $('order').onchange = search;
$('list').onscroll = drawRows;
addEventListener('hashchange', searchFromUrl);
