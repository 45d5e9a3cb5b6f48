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

const entryNames = new Set(entries.map(({name}) => name));

// As in model/filter.h, an entry's name may stand as it is, and the longest wins.
function filterCondition(filter) {
  const pieces = filter.split(/([:-])/), positive = [], negative = [];
  for (let at = 0, list = positive; at < pieces.length; at += 2) {
    const from = at, textTo = end => pieces.slice(from, end + 1).join('');
    while (list === negative && pieces[at + 1] === '-') at += 2;
    for (let end = from; isTree && end < pieces.length; end += 2) {
      if (entryNames.has(textTo(end))) at = end;
    }
    list.push(at === 0 && !pieces[0] ? '*' : textTo(at));
    if (pieces[at + 1] === '-') list = negative;
  }
  const anyMatches = (patterns, {name, entry}) =>
      patterns.some(pattern => pattern === entry?.name || matchesPattern(pattern, name));
  return test => anyMatches(positive, test) && !anyMatches(negative, test);
}

function isNamed(test, word) {
  const {name, program} = binaries[test.binary];
  test.names ??= [titleOf(test), test.more.parameters, binaries.length > 1 ? `[${name}]` : '',
                  ...(test.entry ? [program, ...test.entry.labels] : [])].join(' ').toLowerCase();
  return test.names.includes(word);
}

// All that its card says of why it went as it did, but for the output.
function hasCause(test, word) {
  const {reason, diagnosis} = test.more;
  test.causes ??= [reason, diagnosis, evidenceOf(test).map(evidence => [
    evidence.cause, evidence.frame, evidence.sanitizer, evidence.last,
    partsOf(evidence).map(({location, trace, message}) => [baseName(location), trace, message]),
  ])].flat(Infinity).join(' ').toLowerCase();
  return test.causes.includes(word);
}

const FIELDS = {
  entry: ({entry}) => entry ? [entry.name] : [],
  label: ({entry}) => entry?.labels ?? [],
  program: ({binary}) => [binaries[binary].program],
};
const FIELD_TERM = /(?:^|\s)(entry|label|program):(?!:)(?:"((?:[^"\\]|\\.)*)"|(\S*))/gi;

const exactTerm = (field, value) => `${field}:"${value.replace(/["\\]/g, '\\$&')}"`;

function fieldCondition([, field, whole, part]) {
  const wanted = whole?.replace(/\\(.)/g, '$1') ?? part.replace(/^"/, '').toLowerCase();
  return test => FIELDS[field.toLowerCase()](test).some(
      value => whole === undefined ? value.toLowerCase().includes(wanted) : value === wanted);
}

const unquote = text => text.replace(/^(["'])(.*)\1$/, '$2');

function wordCondition(word) {
  const flagged = word.match(/^--gtest_filter=(.*)/);
  if (flagged) return filterCondition(unquote(flagged[1]));
  const lower = word.toLowerCase();
  // "-1" and "std::string" are no filters, and "char*" may be a parameter too.
  const isFilter = /[*?]/.test(word) || (/[:-]/.test(word) && /\.[A-Za-z_]/.test(word));
  const passes = isFilter ? filterCondition(unquote(word)) : () => false;
  return test => passes(test) || isNamed(test, lower) || hasCause(test, lower);
}

// A test must meet all of them, and have any of the verdicts.
function conditionsOf(query) {
  const known = run.counts.map(([verdict]) => verdict);
  const words = query.replace(FIELD_TERM, ' ').replace(/\b(timed)(?:\s+|-)(out|ou|o)\b/gi, '$1_$2')
      .split(/\s+/).filter(Boolean);
  const isPrefixed = word => /^is:/i.test(word);
  const verdictsIn = word =>
      word.toLowerCase().replace(/is:|["']/g, '').split(/[,|]/).filter(Boolean);
  const prefixed = words.some(isPrefixed);
  const isBare = word => verdictsIn(word).length > 0 &&
      verdictsIn(word).every(verdict => known.includes(verdict));
  const namesVerdicts = prefixed ? isPrefixed : isBare;

  const conditions = words.filter(word => !namesVerdicts(word)).map(wordCondition)
      .concat([...query.matchAll(FIELD_TERM)].map(fieldCondition));
  const verdicts = words.filter(namesVerdicts).flatMap(verdictsIn);
  if (verdicts.length === 0) return conditions;
  // Without "is:", "failed" may as well be a word of a name.
  return [test => verdicts.some(word => test.verdict.startsWith(word) ||
                                        (!prefixed && isNamed(test, word))), ...conditions];
}

function testRow(test) {
  const {program} = binaries[test.binary];
  const about = test.more.parameters || (test.verdict !== 'passed' && causeOf(test).text);
  return itemRow(test,
      test.isWholeEntry && program && program !== test.name &&
          make('span', 'program soft', `[${program}]`),
      test.entry?.labels.map(name => make('span', 'label', name)), make('span', 'why soft', about),
      make('span', 'time soft', formatTime(test.time)));
}

const testList = new List($('list'), testRow, test => openItem(test, 'tests'));

function search() {
  const conditions = conditionsOf($('search').value);
  const matches = tests.filter(test => conditions.every(holds => holds(test)));
  if ($('order').value === 'slowest') matches.sort((a, b) => b.time - a.time);
  $('matches').textContent = `${matches.length} of ${tests.length}`;
  $('list').scrollTop = 0;
  testList.show(matches);
}
