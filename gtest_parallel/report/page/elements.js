// What every part of the page is built from.
// biome-ignore-all lint/correctness/noUnusedVariables: the scripts share one scope.

const $ = id => document.getElementById(id);

// Every string of the run enters the page here, as a text node.
function make(tag, classes, ...children) {
  const element = document.createElement(tag);
  if (classes) element.className = classes;
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

function button(classes, label, action) {
  return Object.assign(make('button', classes, label), {type: 'button', onclick: action});
}

const spell = word => word.replace('_', ' ');
const tag = (word, tone = word) => make('span', `tag ${tone}`, spell(word));
const oneLine = text => text.slice(0, 400).replace(/\s+/g, ' ').trim();
const plural = (count, noun) => `${count} ${noun}${count === 1 ? '' : 's'}`;
const hasModifier = event => event.altKey || event.ctrlKey || event.metaKey;

// Where there is no room, the style cuts its start: names differ at their end.
const clippedName = name => make('span', 'name clipped', make('bdi', '', name));
const clippedWhere = where =>
    make('span', 'where soft clipped', make('bdi', '', where.replace(/^,? /, '')));

function formatTime(micros) {
  if (micros < 0) return '';
  if (micros < 1e3) return `${Math.round(micros)} µs`;
  if (micros < 1e6) return `${+(micros / 1e3).toFixed(1)} ms`;
  return `${+(micros / 1e6).toFixed(2)} s`;
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return [...groups.values()];
}

// Fills `box` with the first `count` items. Returns a button that adds more, if there are more.
function fillCapped(box, items, count, view, what) {
  let shown = 0;
  const add = amount => {
    const views = items.slice(shown, shown + amount).map(view);
    box.append(...views);
    shown += views.length;
    more.textContent = `Show more ${what} (${items.length - shown} left)`;
    return views[0];
  };
  const more = button('more', '', () => {
    const first = add(25);
    if (shown === items.length) more.remove();
    first.tabIndex = -1;
    first.focus();
  });
  add(count);
  return shown < items.length && more;
}

function capped(items, count, view, what) {
  const box = make('div');
  return items.length > 0 && [box, fillCapped(box, items, count, view, what)];
}
