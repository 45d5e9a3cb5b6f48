// The tables of time by entry, program, binary and suite.
// biome-ignore-all lint/correctness/noUnusedVariables: the scripts share one scope.

const TIME_COLUMNS = [['Tests', 'count', String], ['Problems', 'problems', String],
                      ['Set-up', 'setUp', formatTime], ['Slowest', 'slowest', formatTime],
                      ['Time', 'time', formatTime]];

// How to group, for each table: what a test or a phase counts towards, if anything.
const TIME_TABLES = {
  entry: ({entry}) => {
    const program = entry && binaries[entry.binary].program;
    return entry && {name: entry.name, query: exactTerm('entry', entry.name),
                     where: program && program !== entry.name ? ` [${program}]` : ''};
  },
  program: ({binary}) => {
    const {program} = binaries[binary];
    return isTree && {name: program || '(not built)', query: exactTerm('program', program)};
  },
  binary: ({binary}) => {
    const {name} = binaries[binary];
    return !isTree && binaries.length > 1 && {name, query: `[${name}]`};
  },
  suite: ({suite, binary, isWholeEntry}) => {
    if (suite < 0 || isWholeEntry) return undefined;
    const [name] = run.suites[suite];
    const where = binaries.length > 1 ? ` [${binaries[binary].name}]` : '';
    // A pattern has no way to escape an operator, or the search's space.
    return {name, where, query: `${name.replace(/[\s:*-]/g, '?')}.*${where}`};
  },
};

// Each test and each phase, with what it adds to a row.
function timedItems() {
  const inside = new Map(), keyOf = ({more, iteration}) => `${more.entry} ${iteration}`;
  for (const test of tests.filter(({entry, isWholeEntry}) => entry && !isWholeEntry)) {
    inside.set(keyOf(test), (inside.get(keyOf(test)) ?? 0) + Math.max(test.time, 0));
  }
  const items = tests.map(test => {
    // The time of an entry that has failed outside its tests holds theirs.
    const held = test.isWholeEntry ? inside.get(keyOf(test)) : undefined;
    const time = Math.max(test.time - (held ?? 0), 0);
    return {of: test, count: 1, problems: isProblem(test) ? 1 : 0, time,
            setUp: held === undefined ? 0 : time, slowest: held === undefined ? time : 0};
  });
  for (const {index, length, entry} of lanes.flatMap(({layers}) => layers[0])) {
    const [, suite, binary] = run.phases[index];
    items.push({of: {suite, binary, entry}, count: 0, problems: 0, time: length, setUp: length,
                slowest: 0});
  }
  return items;
}

function sumTimes(items, rowOf) {
  const sums = new Map();
  for (const item of items) {
    const row = rowOf(item.of);
    if (!row) continue;
    if (!sums.has(row.query)) {
      sums.set(row.query, {...row, count: 0, problems: 0, setUp: 0, slowest: 0, time: 0});
    }
    const sum = sums.get(row.query);
    for (const key of ['count', 'problems', 'setUp', 'time']) sum[key] += item[key];
    sum.slowest = Math.max(sum.slowest, item.slowest);
  }
  return [...sums.values()].filter(({count}) => count > 0);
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
  const items = timedItems();
  $('times').hidden = tests.length === 0;
  for (const [noun, rowOf] of Object.entries(TIME_TABLES)) {
    const box = $(`by-${noun}`), sums = sumTimes(items, rowOf);
    box.hidden = sums.length === 0;
    if (!box.hidden) showTimeTable(box, noun[0].toUpperCase() + noun.slice(1), sums);
  }
}
