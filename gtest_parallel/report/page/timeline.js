// The timeline: a lane for each worker, on a canvas.
// biome-ignore-all lint/correctness/noUnusedVariables: the scripts share one scope.

const PROCESS = 0, PHASE = 1;
const OUTCOMES = ['passed', 'skipped', 'failed', 'crashed', 'timed out', 'cancelled'];
// Later ones are painted over earlier ones, and from RERUN on they are painted
// wide enough to see, so that no crash hides among thousands of passes.
const PAINTS = [['set-up, tear-down', 'phase'], ['being stopped', 'stop'],
                ['passed, skipped', 'pass'], ['rerun that passed', 'rerun'], ['cancelled', 'warn'],
                ['failed, timed out', 'bad'], ['crashed', 'crash']];
const PAINT_OF_OUTCOME = [2, 2, 5, 6, 5, 4], STOPPING = 1, PASS = 2, RERUN = 3;
const AXIS = 24, LETTER = 6.7, DOUBLE_CLICK_MS = 350, LEAST_GAP = 1000;

const testOf = slice => slice.kind === PHASE ? undefined : tests[slice.index];
const nameOf = slice => testOf(slice)?.name ?? run.phases[slice.index][0];
const wasCutOff = bar => bar.outcome >= OUTCOMES.indexOf('crashed');

// A process is not idle while it is being stopped, nor is an entry's own between its tests. So
// those stretches become phases. Each phase learns the entry whose set-up it is, if there is one.
function addProcess(lane, {start, end, bars}) {
  const own = bars.map(testOf).filter(Boolean), [first] = own;
  const isEntrys = own.some(({more}) => more.inside);
  const entry = own.every(test => test.entry === first.entry && !test.isWholeEntry) &&
      (isEntrys || own.length > 1) ? first?.entry : undefined;
  let covered = start, last = null;
  const add = (bar, paint) => {
    lane.bars.push(bar);
    lane.layers[paint].push(Object.assign(bar, {row: lane.row, paint, entry}));
    // An entry's attempt holds those of its tests.
    if (bar.start + bar.length < covered) return;
    lane.busy += bar.start + bar.length - Math.max(covered, bar.start);
    [covered, last] = [bar.start + bar.length, bar];
  };
  const fillUpTo = time => {
    const isStopping = last && wasCutOff(last);
    if (time - covered < LEAST_GAP || !(isStopping || isEntrys)) return;
    const name = isStopping ? `stopping ${nameOf(last)}` : `${first.entry.name}, outside its tests`;
    add({start: covered, length: time - covered, kind: PHASE,
         index: run.phases.push([name, -1, first.binary]) - 1}, isStopping ? STOPPING : 0);
  };
  for (const bar of bars) {
    fillUpTo(Math.min(bar.start, end));
    const paint = bar.kind === PHASE ? 0 : PAINT_OF_OUTCOME[bar.outcome];
    add(bar, paint === PASS && bar.attempt > 0 ? RERUN : paint);
  }
  fillUpTo(end);
}

const canvas = $('timeline');
const lanes = [];
let runEnd = Math.max(run.elapsed, 1);
for (const [worker, start, length, kind, index, attempt, outcome] of run.slices) {
  if (lanes.at(-1)?.worker !== worker) {
    lanes.push({worker, row: lanes.length, name: run.lanes[worker] ?? `gw${worker}`, busy: 0,
                processes: [], bars: [], layers: PAINTS.map(() => [])});
  }
  const {processes} = lanes.at(-1);
  runEnd = Math.max(runEnd, start + length);
  if (kind === PROCESS) processes.push({start, end: start + length, bars: []});
  else processes.at(-1).bars.push({start, length, kind, index, attempt, outcome});
}
for (const lane of lanes) for (const process of lane.processes) addProcess(lane, process);
const laneHeight = lanes.length <= 16 ? 28 : lanes.length <= 512 ? 14 : 3;
let view = {from: 0, to: runEnd};
let dragFrom = null;
let gutter = 0;
let cursor = null;  // The bar that was clicked, or that the arrow keys have reached.
let marked = [];  // The attempts of the open test.
let pendingScroll;

const scale = () => Math.max(canvas.clientWidth - gutter, 1) / (view.to - view.from);
const timeAt = x => view.from + (Math.max(x, gutter) - gutter) / scale();
const xOf = time => gutter + (time - view.from) * scale();
const keepStart = (name, letters) =>
    name.length > letters ? `${name.slice(0, letters - 1)}…` : name;
const keepEnd = (name, letters) =>
    name.length > letters ? `…${name.slice(name.length - letters + 1)}` : name;

function drawAxis(pen, color, height) {
  const rough = Math.max(110 / scale(), 1), power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find(factor => power * factor >= rough);
  const [unit, micros] = step >= 1e5 ? ['s', 1e6] : ['ms', 1e3];
  for (let time = Math.ceil(view.from / step) * step; time < view.to; time += step) {
    const x = Math.round(xOf(time));
    pen.fillStyle = color('line');
    pen.fillRect(x, 8, 1, height);
    pen.fillStyle = color('soft');
    const label = `${time / micros} ${unit}`;
    if (x + 4 + pen.measureText(label).width < canvas.clientWidth) pen.fillText(label, x + 4, 14);
  }
}

function drawLayer(pen, slices, fill, labelFill, least, top) {
  const perMicro = scale(), height = laneHeight * 0.8;
  let painted = 0;
  for (const slice of slices) {
    if (slice.start > view.to) break;
    if (slice.start + slice.length < view.from) continue;
    const left = gutter + Math.floor(Math.max(slice.start - view.from, 0) * perMicro);
    const right = gutter + (Math.min(slice.start + slice.length, view.to) - view.from) * perMicro;
    const width = Math.max(Math.floor(right) - left, least);
    if (left + width <= painted) continue;
    painted = left + width;
    pen.fillStyle = fill;
    pen.fillRect(left, top, width > 4 ? width - 1 : width, height);
    const letters = Math.floor((width - 8) / LETTER);
    if (letters < 5 || height < 11) continue;
    pen.fillStyle = labelFill;
    const label = (slice.kind === PHASE ? keepStart : keepEnd)(nameOf(slice), letters);
    pen.fillText(label, left + 4, top + height / 2, width - 8);
  }
}

function drawMark(pen, color, {row, start, length}, thickness) {
  if (start > view.to || start + length < view.from) return;
  const left = Math.floor(xOf(Math.max(start, view.from)));
  const width = Math.max(xOf(Math.min(start + length, view.to)) - left, 5);
  // Two rings, so that one of them stands out against any paint.
  for (const [name, lineWidth] of [['card', thickness + 2], ['ink', thickness]]) {
    pen.strokeStyle = color(name);
    pen.lineWidth = lineWidth;
    pen.strokeRect(left - 1, AXIS + row * laneHeight - 1, width + 1, laneHeight * 0.8 + 2);
  }
}

function drawTimeline(dragTo) {
  if (lanes.length === 0) return;
  const height = AXIS + lanes.length * laneHeight, style = getComputedStyle(canvas);
  const color = name => style.getPropertyValue(`--${name}`);
  canvas.style.height = `${height}px`;
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext('2d');
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = '11px ui-monospace, Menlo, Consolas, monospace';
  pen.textBaseline = 'middle';
  const idleLetters = ' 100% idle'.length;
  const nameLetters = Math.min(Math.max(...lanes.map(({name}) => name.length)),
      Math.max(4, Math.floor(canvas.clientWidth * 0.4 / LETTER) - idleLetters));
  gutter = Math.ceil((nameLetters + idleLetters) * LETTER) + 8;
  drawAxis(pen, color, height);
  const fills = PAINTS.map(([, name]) => color(name)), ink = color('ink'), onBar = color('on-bar');
  lanes.forEach((lane, row) => {
    const top = AXIS + row * laneHeight;
    lane.layers.forEach((slices, paint) => {
      drawLayer(pen, slices, fills[paint], onBar, paint >= RERUN ? 3 : 1, top);
    });
    pen.fillStyle = ink;
    for (const {start} of lane.processes.filter(({start}) => start >= view.from)) {
      pen.fillRect(xOf(start), top + laneHeight * 0.8, 2, laneHeight * 0.15);
    }
    if (laneHeight < 11) return;
    const idle = Math.max(0, Math.round(100 - 100 * lane.busy / runEnd));
    pen.fillText(`${keepEnd(lane.name, nameLetters)} ${idle}% idle`, 0, top + laneHeight * 0.4);
  });
  for (const bar of marked) drawMark(pen, color, bar, 1.5);
  if (cursor) drawMark(pen, color, cursor, 3);
  if (dragTo === undefined) return;
  pen.fillStyle = '#8886';
  pen.fillRect(dragFrom, 0, dragTo - dragFrom, height);
}

function sliceAt({offsetX, offsetY}) {
  const lane = lanes[Math.floor((offsetY - AXIS) / laneHeight)];
  if (!lane || offsetX < gutter) return undefined;
  const time = timeAt(offsetX);
  for (let paint = PAINTS.length - 1; paint >= 0; --paint) {
    const least = (paint >= RERUN ? 3 : 1) / scale();
    const found = lane.layers[paint].findLast(
        ({start, length}) => start <= time && time <= start + Math.max(length, least));
    if (found) return found;
  }
}

function describe(slice) {
  if (!slice) return '';
  const test = testOf(slice);
  if (!test) return `${nameOf(slice)}: ${formatTime(slice.length)}`;
  const attempts = test.more.attempts ?? [], outcome = OUTCOMES[slice.outcome];
  const whole = `${titleOf(test)}: ${formatTime(test.time)}`;
  if (attempts.length < 2) return `${whole}, ${outcome}`;
  return `${whole} in ${attempts.length} attempts; attempt ${slice.attempt + 1} ${outcome} ` +
      `after ${formatTime(attempts[slice.attempt].time)}`;
}

function point(bar) {
  $('pointed').replaceChildren(clippedName(describe(bar)));
}

function setView(from, length) {
  const span = Math.min(Math.max(length, 10), runEnd);
  const start = Math.max(0, Math.min(from, runEnd - span));
  view = {from: start, to: start + span};
  drawTimeline();
}

function zoom(factor) {
  const span = (view.to - view.from) * factor;
  const middle = cursor ? cursor.start + cursor.length / 2 : (view.from + view.to) / 2;
  setView(middle - span / 2, span);
}

function moveCursor(bar) {
  cursor = bar;
  point(bar);
  if (!bar) return drawTimeline();
  const span = view.to - view.from, top = AXIS + bar.row * laneHeight, box = $('lanes');
  box.scrollTop =
      Math.min(top - AXIS, Math.max(box.scrollTop, top + laneHeight - box.clientHeight));
  const isInView = bar.start < view.to && bar.start + bar.length >= view.from;
  setView(isInView ? view.from : bar.start - span / 2, span);
}

function markInTimeline(item) {
  marked = item ? lanes.flatMap(({bars}) => bars.filter(bar => testOf(bar) === item)) : [];
  // The cursor stays when a test is closed, so that the keys go on from there.
  moveCursor(!item || marked.includes(cursor) ? cursor : marked.at(-1) ?? null);
}

function barAfter(key) {
  const used = lanes.filter(({bars}) => bars.length > 0);
  if (!cursor) return used[0]?.bars[0];
  const lane = lanes[cursor.row], {bars} = lane, at = bars.indexOf(cursor);
  const along = {ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: bars.length - 1}[key];
  if (along !== undefined) return bars[along];
  const other = used[used.indexOf(lane) + (key === 'ArrowUp' ? -1 : 1)]?.bars;
  return other && (other.findLast(({start}) => start <= cursor.start) ?? other[0]);
}

canvas.onkeydown = event => {
  const {key} = event, factor = {'+': 0.5, '=': 0.5, '-': 2, 0: runEnd}[key];
  if (hasModifier(event)) return;
  if (factor) {
    zoom(factor);
  } else if (/^(Arrow|Home$|End$)/.test(key)) {
    moveCursor(barAfter(key) ?? cursor);
  } else if ((key === 'Enter' || key === ' ') && cursor && testOf(cursor)) {
    openItem(testOf(cursor), 'timeline');
  } else {
    return;
  }
  event.preventDefault();
};

canvas.onpointerdown = event => {
  if (event.button !== 0) return;
  clearTimeout(pendingScroll);
  dragFrom = event.offsetX;
  canvas.setPointerCapture(event.pointerId);
};
canvas.onpointercancel = () => { dragFrom = null; drawTimeline(); };
canvas.onpointerleave = () => point(cursor);
canvas.onpointermove = event => {
  if (dragFrom !== null && event.buttons) drawTimeline(event.offsetX);
  else point(sliceAt(event) ?? cursor);
};
// Not on pointerup: after a touch, the browser moves the focus later than that.
canvas.onclick = event => {
  if (dragFrom === null) return;
  dragFrom = null;
  const bar = sliceAt(event);
  moveCursor(bar ?? cursor);
  if (!bar || !testOf(bar)) return;
  openItem(testOf(bar), 'timeline', {scroll: false});
  // This may be the first half of a double click, which needs the canvas to stay put.
  pendingScroll = setTimeout(scrollToOpened, DOUBLE_CLICK_MS);
};
canvas.onpointerup = event => {
  if (dragFrom === null) return;
  const [left, right] = [dragFrom, event.offsetX].sort((a, b) => a - b);
  if (right - left <= 4) return;
  dragFrom = null;
  setView(timeAt(left), timeAt(right) - timeAt(left));
};
canvas.ondblclick = () => {
  clearTimeout(pendingScroll);
  setView(0, runEnd);
};

function showTimeline() {
  const used = PAINTS.filter((_, paint) => lanes.some(({layers}) => layers[paint].length > 0));
  for (const [label, name] of [...used, ['idle', 'card'], ['new process (tick)', 'ink']]) {
    const swatch = make('i');
    swatch.style.background = `var(--${name})`;
    $('legend').append(make('span', '', swatch, label));
  }
  $('workers').hidden = lanes.length === 0;
  $('whole-run').onclick = () => setView(0, runEnd);
  addEventListener('resize', () => drawTimeline());
  matchMedia('(prefers-color-scheme: dark)').onchange = () => drawTimeline();
}
