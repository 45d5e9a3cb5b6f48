// A scrolling list that is one stop of the Tab key. Only the rows near the
// visible ones exist, and the current one, which may hold the focus.
// biome-ignore-all lint/correctness/noUnusedVariables: the scripts share one scope.

class List {
  constructor(box, view, activate) {
    Object.assign(this, {box, view, activate, items: [], rows: new Map(), current: 0});
    this.extent = box.appendChild(make('div', 'extent'));
    box.onscroll = () => this.draw();
    box.onkeydown = event => this.press(event);
    addEventListener('resize', () => this.draw());
  }

  // The style sets it, by the window's width.
  rowHeight() {
    return parseFloat(getComputedStyle(this.box).getPropertyValue('--row'));
  }

  show(items, current = 0) {
    Object.assign(this, {items, current, rows: new Map()});
    this.extent.replaceChildren();
    this.extent.style.setProperty('--count', items.length);
    this.draw();
  }

  makeRow(index) {
    const row = this.view(this.items[index]);
    row.style.setProperty('--index', index);
    row.setAttribute('role', 'option');
    row.setAttribute('aria-posinset', index + 1);
    row.setAttribute('aria-setsize', this.items.length);
    row.onclick = () => {
      this.moveTo(index);
      this.activate(this.items[index]);
    };
    return row;
  }

  draw() {
    const height = this.rowHeight(), {scrollTop, clientHeight} = this.box;
    const wanted = new Set(this.items.length > 0 ? [this.current] : []);
    const end = Math.min(this.items.length, (scrollTop + clientHeight) / height + 8);
    for (let i = Math.max(0, Math.floor(scrollTop / height) - 8); i < end; ++i) wanted.add(i);
    for (const [index, row] of this.rows) {
      if (wanted.has(index)) continue;
      row.remove();
      this.rows.delete(index);
    }
    // A row that stays is not moved: that would take the focus from it.
    let next = this.extent.firstChild;
    for (const index of [...wanted].sort((a, b) => a - b)) {
      if (!this.rows.has(index)) {
        this.rows.set(index, this.extent.insertBefore(this.makeRow(index), next));
      }
      const row = this.rows.get(index);
      row.tabIndex = index === this.current ? 0 : -1;
      row.setAttribute('aria-selected', this.items[index] === opened?.item);
      next = row.nextSibling;
    }
  }

  moveTo(index) {
    this.current = Math.max(0, Math.min(index, this.items.length - 1));
    const height = this.rowHeight(), top = this.current * height, {box} = this;
    box.scrollTop = Math.min(top, Math.max(box.scrollTop, top + height - box.clientHeight));
    this.draw();
  }

  mark(item) {
    const index = this.items.indexOf(item);
    if (index >= 0) this.moveTo(index);
    else this.draw();
  }

  focus() {
    this.moveTo(this.current);
    this.rows.get(this.current)?.focus();
  }

  press(event) {
    if (hasModifier(event) || this.items.length === 0) return;
    const page = Math.max(1, Math.floor(this.box.clientHeight / this.rowHeight()) - 1);
    const step = {ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page,
                  End: Infinity, Home: -Infinity}[event.key];
    if (step) {
      this.moveTo(this.current + step);
      this.focus();
    } else if (event.key === 'Enter' || event.key === ' ') {
      this.activate(this.items[this.current]);
    } else {
      return;
    }
    event.preventDefault();
  }
}

function itemRow(item, ...rest) {
  const row = make('div', 'row', tagOf(item), clippedName(item.name),
      make('span', 'rest', item.where && clippedWhere(item.where), rest));
  row.title = titleOf(item);
  return row;
}
