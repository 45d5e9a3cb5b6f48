// The search, and the list of the tests that it finds.
// biome-ignore-all lint/correctness/noUnusedVariables: the scripts share one scope.

// No regular expression: with many stars, one would backtrack for minutes.
function matchesPattern(pattern, name) {
  let p = 0, n = 0, star = -1, resume = 0;
  while (n < name.length) {
    if (pattern[p] === '*') {
      star = p++;
      resume = n;
    } else if (pattern[p] === '?' || pattern[p] === name[n]) {
      ++p;
      ++n;
    } else if (star >= 0) {
      p = star + 1;
      n = ++resume;
    } else {
      return false;
    }
  }
  while (pattern[p] === '*') ++p;
  return p === pattern.length;
}

function filterCondition(filter) {
  const [wanted, ...unwanted] = filter.split('-');
  const positive = (wanted || '*').split(':'), negative = unwanted.join('-').split(':');
  return ({name}) => positive.some(pattern => matchesPattern(pattern, name)) &&
      !negative.some(pattern => matchesPattern(pattern, name));
}

function hasWord(test, word) {
  test.words ??= [titleOf(test), test.more.parameters,
                  run.binaries.length > 1 ? `[${run.binaries[test.binary]}]` : '']
                     .join(' ').toLowerCase();
  return test.words.includes(word);
}

const unquote = text => text.replace(/^(["'])(.*)\1$/, '$2');

function wordCondition(word) {
  const flagged = word.match(/^--gtest_filter=(.*)/);
  if (flagged) return filterCondition(unquote(flagged[1]));
  const lower = word.toLowerCase();
  // "-1" and "std::string" are no filters, and "char*" may be a parameter too.
  const isFilter = /[*?]/.test(word) || (/[:-]/.test(word) && /\.[A-Za-z_]/.test(word));
  const passes = isFilter ? filterCondition(unquote(word)) : () => false;
  return test => passes(test) || hasWord(test, lower);
}

// A test must meet all of them, and have any of the verdicts.
function conditionsOf(query) {
  const known = run.counts.map(([verdict]) => verdict);
  const words = query.replace(/\b(timed)(?:\s+|-)(out|ou|o)\b/gi, '$1_$2')
      .split(/\s+/).filter(Boolean);
  const isPrefixed = word => /^is:/i.test(word);
  const verdictsIn = word =>
      word.toLowerCase().replace(/is:|["']/g, '').split(/[,|]/).filter(Boolean);
  const prefixed = words.some(isPrefixed);
  const isBare = word => verdictsIn(word).length > 0 &&
      verdictsIn(word).every(verdict => known.includes(verdict));
  const namesVerdicts = prefixed ? isPrefixed : isBare;

  const conditions = words.filter(word => !namesVerdicts(word)).map(wordCondition);
  const verdicts = words.filter(namesVerdicts).flatMap(verdictsIn);
  if (verdicts.length === 0) return conditions;
  // Without "is:", "failed" may as well be a word of a name.
  return [test => verdicts.some(word => test.verdict.startsWith(word) ||
                                        (!prefixed && hasWord(test, word))), ...conditions];
}

const testList = new List($('list'), test => itemRow(test,
    make('span', 'why soft', test.more.parameters),
    make('span', 'time soft', formatTime(test.time))), test => openItem(test, 'tests'));

function search() {
  const conditions = conditionsOf($('search').value);
  const matches = tests.filter(test => conditions.every(holds => holds(test)));
  if ($('order').value === 'slowest') matches.sort((a, b) => b.time - a.time);
  $('matches').textContent = `${matches.length} of ${tests.length}`;
  $('list').scrollTop = 0;
  testList.show(matches);
}
