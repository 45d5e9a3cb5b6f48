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
function evidenceView({cause, frame, sanitizer, parts, subtests, output}) {
  return [(cause || frame) &&
              make('p', 'cause', cause, frame && [' ', make('span', 'frame', frame)]),
          capped(sanitizer, MOST_LINES, line => make('p', 'cause', line), 'reports'),
          partsView(parts), subtests?.length > 0 && subtestsView(subtests),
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

function card(item) {
  const {verdict, time, more, error} = item, attempts = more.attempts || [];
  const link = make('a', 'name', titleOf(item));
  link.href = addressOf({item});
  const worker = attempts.length === 1 ? ` on ${attempts[0].worker}` : '';
  const view = make('article', `card ${toneOf(item)}`,
      make('h3', '', tagOf(item), ' ', link, ' ',
           more.parameters && make('code', 'soft', more.parameters), ' ',
           make('span', 'soft', formatTime(time), worker)),
      verdict === 'lost' && make('p', 'soft', MEANINGS.lost),
      more.reason && make('p', 'cause', more.reason),
      more.diagnosis && make('p', 'diagnosis', more.diagnosis),
      error && [evidenceView(error), foldersView([error])],
      attempts.length > 0 && attemptsView(attempts),
      more.rerun && copyable('Rerun', more.rerun),
      !error && !more.reason && !attempts.length && make('p', 'soft', 'No output was recorded.'));
  view.tabIndex = -1;
  return view;
}
