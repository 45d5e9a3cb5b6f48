// The tables of time by suite and by binary.
// biome-ignore-all lint/correctness/noUnusedVariables: the scripts share one scope.

const TIME_COLUMNS = [['Tests', 'count', String], ['Problems', 'problems', String],
                      ['Set-up', 'setUp', formatTime], ['Slowest', 'slowest', formatTime],
                      ['Time', 'time', formatTime]];

function sumTimes() {
  const empty = {count: 0, problems: 0, setUp: 0, slowest: 0, time: 0};
  const several = run.binaries.length > 1;
  const binaries = run.binaries.map(name => ({...empty, name, query: `[${name}]`}));
  const suites = run.suites.map(([name, binary]) => {
    const where = several ? ` ${binaries[binary].query}` : '';
    // A pattern has no way to escape an operator, or the search's space.
    return {...empty, name, where, query: `${name.replace(/[\s:*-]/g, '?')}.*${where}`};
  });
  for (const test of tests) {
    const time = test.more.attempts?.reduce((sum, attempt) => sum + attempt.time, 0) ??
        Math.max(test.time, 0);
    for (const sum of [suites[test.suite], binaries[test.binary]]) {
      sum.count += 1;
      sum.problems += isProblem(test) ? 1 : 0;
      sum.slowest = Math.max(sum.slowest, time);
      sum.time += time;
    }
  }
  for (const [, , length, kind, index] of run.slices) {
    if (kind !== PHASE) continue;
    const [, suite, binary] = run.phases[index];
    for (const sum of [suites[suite], binaries[binary]].filter(Boolean)) {
      sum.setUp += length;
      sum.time += length;
    }
  }
  return [suites, binaries].map(sums => sums.filter(({count}) => count > 0));
}

function showTimeTable(box, noun, sums) {
  const longest = sums.reduce((most, {time}) => Math.max(most, time), 1);
  const rowView = sum => {
    const name = button('plain', [clippedName(sum.name), sum.where && clippedWhere(sum.where)],
                        () => searchFor(sum.query));
    name.title = sum.name + (sum.where || '');
    const row = make('tr', '', make('td', '', name),
        TIME_COLUMNS.map(([, key, format]) => make('td', key, format(sum[key]))));
    row.style.setProperty('--share', `${100 * sum.time / longest}%`);
    return row;
  };
  const body = make('tbody'), foot = make('div');
  const sortBy = (key, head) => {
    const was = head.getAttribute('aria-sort');
    const ascending = was ? was === 'descending' : key === 'name';
    for (const other of heads) other.removeAttribute('aria-sort');
    head.setAttribute('aria-sort', ascending ? 'ascending' : 'descending');
    const {compare} = new Intl.Collator('en', {numeric: true});
    sums.sort((a, b) => (ascending ? 1 : -1) *
        (key === 'name' ? compare(a.name, b.name) : a[key] - b[key]));
    const count = Math.max(body.childElementCount, 10);
    body.replaceChildren();
    foot.replaceChildren(fillCapped(body, sums, count, rowView, 'rows') || '');
  };
  const heads = [[noun, 'name'], ...TIME_COLUMNS].map(([label, key]) => {
    const head = make('th', `by-${key}`, button('plain', label, () => sortBy(key, head)));
    return head;
  });
  box.append(make('table', '', make('thead', '', make('tr', '', heads)), body), foot);
  sortBy('time', heads.at(-1));
}

function showTimes() {
  const [suites, binaries] = sumTimes();
  $('times').hidden = suites.length === 0;
  $('by-binary').hidden = run.binaries.length < 2;
  showTimeTable($('by-suite'), 'Suite', suites);
  if (run.binaries.length > 1) showTimeTable($('by-binary'), 'Binary', binaries);
}
