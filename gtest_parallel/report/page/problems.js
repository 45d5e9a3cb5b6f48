// The list of problems, the cards of the first ones, and the tests set aside.
// biome-ignore-all lint/correctness/noUnusedVariables: the scripts share one scope.

const FOLD_ABOVE = 20, LEAST_FOLD = 5, MOST_CARDS = 10;
// What is rare and grave comes first, or hundreds of failures would hide it.
const GRAVITY = ['crashed', 'timed_out', 'passed', 'skipped', 'xfailed', 'failed', 'xpassed',
                 'flaky', 'lost', 'cancelled'];

const problems = [...errors, ...tests.filter(isProblem).sort(
    (a, b) => GRAVITY.indexOf(a.verdict) - GRAVITY.indexOf(b.verdict))];
const wasNeverRun = item =>
    ['lost', 'cancelled'].includes(item.verdict) && !item.more.attempts;

function foldByCause(items) {
  const groups = groupBy(items, item => {
    const {source, frame} = causeOf(item);
    return item.error ? item : JSON.stringify([item.verdict, wasNeverRun(item), source, frame]);
  });
  return groups.flatMap(members => members.length < LEAST_FOLD ? members : {members, open: false});
}

// Each is a problem, or a fold of many.
const problemRows = problems.length > FOLD_ABOVE ? foldByCause(problems) : problems;
const unfolded = () => problemRows.flatMap(row => row.open ? [row, ...row.members] : row);

function causeView(text, frame) {
  const view = make('span', 'why', text);
  view.title = text;
  return [view, frame && make('span', 'frame', frame)];
}

function foldRow({members, open}) {
  const [first] = members, {text, frame} = causeOf(first);
  const isOneTest = members.every(({name, suite}) => name === first.name && suite === first.suite);
  return make('div', 'row fold', tagOf(first),
      make('span', 'name', make('b', '', `${open ? '▾' : '▸'} ${members.length} ×`), ' ',
           clippedName(isOneTest ? first.name : `${first.name} and others`)),
      make('span', 'rest', causeView(text, frame)));
}

function problemRow(item) {
  if (item.members) return foldRow(item);
  const {text, frame} = causeOf(item), row = itemRow(item, causeView(text, frame));
  row.classList.toggle('member', foldOf.has(item));
  return row;
}

const foldOf = new Map(
    problemRows.flatMap(fold => (fold.members || []).map(item => [item, fold])));

const problemList = new List($('problem-list'), problemRow, item => {
  if (!item.members) return openItem(item, 'problems');
  item.open = !item.open;
  problemList.show(unfolded(), problemList.current);
  problemList.focus();
});

function unfold(item) {
  const fold = foldOf.get(item);
  if (!fold || fold.open) return;
  fold.open = true;
  problemList.show(unfolded());
}

const asideList = new List($('aside-list'),
    test => itemRow(test, causeView(test.more.reason || '')), test => openItem(test, 'aside'));

// The cards that are there from the start, by their item.
const firstCards = new Map();

function fitToFirstScreen() {
  const {box} = problemList;
  box.style.setProperty('--above', `${box.getBoundingClientRect().top + scrollY}px`);
  problemList.draw();
}

function showProblems() {
  $('problems').hidden = problems.length === 0;
  $('problem-count').textContent = plural(problems.length, 'problem');
  fitToFirstScreen();
  addEventListener('resize', fitToFirstScreen);
  problemList.show(problemRows);

  const telling =
      problemRows.map(row => row.members?.[0] ?? row).filter(item => !wasNeverRun(item));
  for (const item of telling.slice(0, MOST_CARDS)) firstCards.set(item, card(item));
  $('cards').append(...firstCards.values());
  const others = problems.length - firstCards.size;
  $('others').hidden = others === 0 || firstCards.size === 0;
  $('others').textContent = `${others} more in the list above.`;

  const aside = tests.filter(test => test.more.aside);
  $('aside').hidden = aside.length === 0;
  asideList.show(aside);

  $('warnings').hidden = run.warnings.length === 0;
  $('warnings').append(make('div', '',
      capped(run.warnings, 5, line => make('div', 'card warning', line), 'warnings')));
}
