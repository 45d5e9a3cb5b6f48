// Starts the page, and keeps it and its address in step. It runs last.
// biome-ignore-all lint/correctness/noUnusedVariables: the scripts share one scope.

// The places from which a test is opened. Its card appears in the place's slot.
const PLACES = {
  problems: {slot: 'problem-slot', focus: () => problemList.focus()},
  aside: {slot: 'aside-slot', focus: () => asideList.focus()},
  timeline: {slot: 'picked', focus: () => canvas.focus()},
  tests: {slot: 'selected',
          focus: () => (testList.items.length > 0 ? testList : $('search')).focus()},
};
let opened = null;  // {item, place, view}
let isTyping = false;

const namesakesOf = title => tests.filter(test => titleOf(test) === title);

function addressOf({query, order, item}) {
  const fields = new URLSearchParams();
  if (query) fields.set('search', query);
  if (order === 'slowest') fields.set('order', order);
  if (item?.error) {
    fields.set('error', errors.indexOf(item) + 1);
  } else if (item) {
    fields.set('test', titleOf(item));
    const nth = namesakesOf(titleOf(item)).indexOf(item) + 1;
    if (nth > 1) fields.set('nth', nth);
  }
  return `#${fields}`.replace(/%3A|%2F|%2C/g, decodeURIComponent);
}

function itemIn(fields) {
  if (fields.has('error')) return errors[fields.get('error') - 1];
  if (!fields.has('test')) return undefined;
  // A link written by hand may leave out the binary and the iteration.
  const name = fields.get('test'), hasName = test => test.name === name;
  return namesakesOf(name)[(fields.get('nth') ?? 1) - 1] ??
      problems.find(hasName) ?? tests.find(hasName);
}

// All the keys typed in a row are one step of the history.
function remember({typed = false} = {}) {
  const address =
      addressOf({query: $('search').value, order: $('order').value, item: opened?.item});
  const isNew = address !== (location.hash || '#') && !(typed && isTyping);
  history[isNew ? 'pushState' : 'replaceState']({place: opened?.place}, '', address);
  // The address says what to scroll to, and the browser would overrule it.
  history.scrollRestoration = 'manual';
  isTyping = typed;
}

function display(item, place) {
  opened?.view.classList.remove('opened');
  for (const {slot} of Object.values(PLACES)) $(slot).replaceChildren();
  $('missing').hidden = true;
  opened = null;
  if (item) {
    let view = place === 'problems' && firstCards.get(item);
    if (!view) {
      view = card(item);
      view.prepend(button('close', 'Close', closeItem));
      $(PLACES[place].slot).append(view);
    }
    view.classList.add('opened');
    opened = {item, place, view};
    if (place === 'problems') unfold(item);
  }
  for (const list of [problemList, asideList, testList]) list.mark(item);
  markInTimeline(item);
}

// Scrolls no further than it must, so that the place stays in sight if it can.
function scrollToOpened() {
  if (!opened) return;
  const {top, height} = opened.view.getBoundingClientRect();
  const hidden = top + Math.min(height, innerHeight * 0.6) + 8 - innerHeight;
  scrollBy(0, top < 0 ? top - 8 : Math.max(hidden, 0));
}

function openItem(item, place, {scroll = true} = {}) {
  display(item, place);
  remember();
  opened.view.focus({preventScroll: true});
  if (scroll) scrollToOpened();
}

function closeItem() {
  const {place} = opened;
  display(null);
  remember();
  PLACES[place].focus();
}

function changeSearch(typed) {
  if (opened) display(null);
  search();
  remember({typed});
}

function searchFor(query) {
  $('search').value = query;
  changeSearch(false);
  $('tests').scrollIntoView();
  PLACES.tests.focus();
}

function followAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const item = itemIn(fields), before = opened;
  isTyping = false;
  $('search').value = fields.get('search') || '';
  $('order').value = fields.get('order') === 'slowest' ? 'slowest' : 'listed';
  const hadRowFocus = $('list').contains(document.activeElement);
  search();
  const isSearch = fields.has('search') || fields.has('order');
  const place = history.state?.place ??
      (item?.error || (item && isProblem(item) && !isSearch) ? 'problems' : 'tests');
  display(item, place);
  if (location.hash) history.scrollRestoration = 'manual';

  if (item) {
    if (place === 'tests') $('tests').scrollIntoView();
    opened.view.focus({preventScroll: true});
    scrollToOpened();
  } else if (fields.has('test') || fields.has('error')) {
    $('missing').textContent = `This run has no ${fields.get('test') ?? 'such error'}.`;
    $('missing').hidden = false;
    scrollTo(0, 0);
  } else if (isSearch) {
    $('tests').scrollIntoView();
    if (document.activeElement !== $('search')) PLACES.tests.focus();
  } else if (before || hadRowFocus) {
    PLACES[before?.place ?? 'tests'].focus();
  }
}

function showVerdict() {
  document.title = run.reconciliation;
  $('verdict').className = run.status;
  $('reconciliation').textContent = run.reconciliation;
  $('facts').textContent = run.facts;
  document.body.classList.toggle('tree', isTree);
  if (isTree) $('search').placeholder = 'Words of a name or a cause, is:failed or label:unit';
  $('note').textContent = run.note ?? '';
  if (run.status === 'broken') $('meanings').append(make('p', '', MEANINGS.broken));
  for (const [verdict, count] of run.counts.filter(([, count]) => count > 0)) {
    if (verdict === 'lost') $('meanings').append(make('p', '', MEANINGS.lost));
    $('counts').append(
        button(verdict, `${count} ${spell(verdict)}`, () => searchFor(`is:${spell(verdict)}`)));
  }
}

function showSections() {
  for (const [id, label] of [['workers', 'Timeline'], ['times', 'Time'], ['tests', 'Tests']]) {
    if ($(id).hidden) continue;
    $('sections').append(button('plain', label, () => {
      $(id).querySelector('canvas, th button, input').focus();
      $(id).scrollIntoView();
    }));
  }
}

showVerdict();
showTimeline();
showTimes();
showSections();
showProblems();
followAddress();
addEventListener('popstate', followAddress);
$('search').oninput = () => changeSearch(true);
$('order').onchange = () => changeSearch(false);
$('search').onkeydown = event => {
  if (event.key !== 'ArrowDown' && event.key !== 'Enter') return;
  event.preventDefault();
  isTyping = false;
  testList.focus();
};
addEventListener('keydown', event => {
  if (hasModifier(event) || event.target === $('search')) return;
  if (event.key === 'Escape' && opened) closeItem();
  if (event.key !== '/') return;
  event.preventDefault();
  $('search').focus();
  $('search').select();
});
