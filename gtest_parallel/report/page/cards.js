// The card of a test or of an error. However much went wrong, it starts out short.
// biome-ignore-all lint/correctness/noUnusedVariables: the scripts share one scope.

const MOST_PARTS = 5, MOST_ATTEMPTS = 6, MOST_LINES = 3;

function copyable(label, text) {
  const view = make('pre', '', text);
  const copy = button('copy', 'Copy', async () => {
    let copied = true;
    try {
      await navigator.clipboard.writeText(text);
    } catch {
      // A page served over plain HTTP has no navigator.clipboard.
      getSelection().selectAllChildren(view);
      copied = document.execCommand('copy');
    }
    copy.textContent = copied ? 'Copied' : 'Selected: press Ctrl+C';
  });
  copy.onblur = () => { copy.textContent = 'Copy'; };
  copy.setAttribute('aria-live', 'polite');
  return make('div', 'copyable', make('h4', '', label), copy, view);
}

function equalPartsView(equal) {
  const [{trace, location, skip, message}] = equal;
  const times = equal.length > 1 ? `, ${equal.length} times` : '';
  return make('div', 'part', trace && make('h4', '', `In ${trace}`),
      make('pre', '', `${location}: ${skip ? 'Skipped' : 'Failure'}${times}\n`, message));
}

function partsView(parts) {
  const distinct = groupBy(parts, part => JSON.stringify(part));
  if (distinct.length <= MOST_PARTS) return distinct.map(equalPartsView);
  // By place, so that an assertion in a loop does not bury the one after it.
  const places = groupBy(distinct, ([part]) => part.location);
  const placeView = place => make('div', '', capped(place, 1, equalPartsView, 'from this line'));
  const failed = plural(parts.filter(({skip}) => !skip).length, 'failure');
  return [make('h4', '', `${failed} on ${plural(places.length, 'line')}`),
          capped(places, MOST_PARTS, placeView, 'lines')];
}

function subtestsView(subtests) {
  const bad = subtests.filter(([, outcome]) => !['passed', 'skipped'].includes(outcome));
  const lines = subtests.map(([name, outcome]) => `${spell(outcome).padEnd(10)}${name}`);
  return [make('h4', '', `Subtests: ${bad.length} of ${subtests.length} failed`),
          make('pre', '', lines.join('\n'))];
}

// Of an attempt, or of an error outside tests.
function evidenceView(evidence) {
  const {cause, frame, sanitizer, subtests, output} = evidence;
  return [(cause || frame) &&
              make('p', 'cause', cause, frame && [' ', make('span', 'frame', frame)]),
          capped(sanitizer, MOST_LINES, line => make('p', 'cause', line), 'reports'),
          partsView(partsOf(evidence)), subtests?.length > 0 && subtestsView(subtests),
          output && [make('h4', '', 'Output'), make('pre', '', output)]];
}

function foldersView(evidence) {
  return capped(evidence.filter(({folder}) => folder), MOST_LINES,
                ({folder}) => copyable('Kept folder', folder), 'folders');
}

// Joins the attempts in a row that ended alike and printed the same.
function streaksOf(attempts) {
  const streaks = [];
  attempts.forEach((attempt, i) => {
    const {outcome, cause, frame, sanitizer, parts, subtests, output} = attempt;
    const ending = JSON.stringify([outcome, cause, frame, sanitizer, parts, subtests]);
    const last = streaks.at(-1), endsAlike = last?.ending === ending;
    if (endsAlike && last.attempts[0].output === output) last.attempts.push(attempt);
    else streaks.push({first: i + 1, ending, endsAlike, attempts: [attempt]});
  });
  return streaks;
}

function streakView({first, endsAlike, attempts}, total) {
  const last = first + attempts.length - 1;
  const workers = [...new Set(attempts.map(({worker}) => worker))].join(', ');
  const time = formatTime(attempts.reduce((sum, attempt) => sum + attempt.time, 0));
  const numbers = last > first ? `Attempts ${first}–${last}` : `Attempt ${first}`;
  const view = make('details', `attempt ${attempts[0].outcome}`, make('summary', '',
      make('b', '', `${numbers} of ${total}`), ' ', tag(attempts[0].outcome), ' ',
      make('span', 'soft', last > first && 'all alike, ', `${time} on ${workers}`,
           endsAlike && '; as before, with other output')));
  const fill = () => view.childElementCount > 1 ||
      view.append(make('div', '', evidenceView(attempts[0]), foldersView(attempts)));
  view.ontoggle = fill;
  view.open = first === 1 || (last === total && !endsAlike);
  if (view.open) fill();
  return view;
}

function attemptsView(attempts) {
  if (attempts.length === 1) {
    return make('div', attempts[0].outcome, evidenceView(attempts[0]), foldersView(attempts));
  }
  const streaks = streaksOf(attempts), view = streak => streakView(streak, attempts.length);
  // The last one decides the verdict, so no cap hides it.
  return [capped(streaks.slice(0, -1), MOST_ATTEMPTS - 1, view, 'attempts'), view(streaks.at(-1))];
}

function linkTo(item, classes) {
  return Object.assign(make('a', classes, titleOf(item)), {href: addressOf({item})});
}

// A click on a name or a label lists the tests that share it.
function entryView({name, entry, binary}) {
  const term = (field, value, classes = 'plain term') =>
      button(classes, value, () => searchFor(exactTerm(field, value)));
  const {program, path} = binaries[binary];
  return make('p', 'about soft',
      make('span', '', name === entry.name ? 'Entry ' : 'In the entry ', term('entry', entry.name)),
      program &&
          make('span', '', 'Program ', Object.assign(term('program', program), {title: path})),
      entry.labels.length > 0 && make('span', '', entry.labels.length > 1 ? 'Labels' : 'Label',
          entry.labels.map(label => [' ', term('label', label, 'label')])));
}

function fixtureView({setUp, cancelled}) {
  const line = test => make('p', '', linkTo(test, 'link'));
  return [setUp && make('p', 'set-up', 'See its set-up: ', linkTo(setUp, 'link')),
          cancelled && make('div', 'dependants',
              make('h4', '', `This set-up has cancelled ${plural(cancelled.length, 'test')}`),
              capped(cancelled, MOST_PARTS, line, 'tests'))];
}

function card(item) {
  const {verdict, time, more, error} = item, attempts = more.attempts || [];
  const how = attempts.length > 1 ? ` in ${attempts.length} attempts` :
      attempts[0] && ` on ${attempts[0].worker}`;
  const view = make('article', `card ${toneOf(item)}`,
      make('h3', '', tagOf(item), ' ', linkTo(item, 'name'), ' ',
           more.parameters && make('code', 'soft', more.parameters), ' ',
           make('span', 'soft', formatTime(time), how)),
      item.entry && entryView(item),
      verdict === 'lost' && make('p', 'soft', MEANINGS.lost),
      more.reason && make('p', 'cause', more.reason),
      more.diagnosis && make('p', 'diagnosis', more.diagnosis),
      error && [evidenceView(error), foldersView([error])],
      attempts.length > 0 && attemptsView(attempts),
      fixtureView(item),
      more.rerun && copyable('Rerun', more.rerun),
      !error && !more.reason && !attempts.length && make('p', 'soft', 'No output was recorded.'));
  view.tabIndex = -1;
  return view;
}
