// Draws the timeline. It runs after page.js, and uses its names.
// biome-ignore lint/suspicious/noRedundantUseStrict: this is no module.
'use strict';
const PROCESS = 0, PHASE = 1;
const OUTCOMES = ['passed', 'skipped', 'failed', 'crashed', 'timed out', 'cancelled'];
// Later ones are painted over earlier ones, and from RERUN on they are painted
// wide enough to see, so that no crash hides among thousands of passes.
const PAINTS = [['set-up, tear-down', 'phase'], ['passed, skipped', 'pass'],
                ['rerun that passed', 'rerun'], ['cancelled', 'warn'],
                ['failed, timed out', 'bad'], ['crashed', 'crash']];
const PAINT_OF_OUTCOME = [1, 1, 4, 5, 4, 3], RERUN = 2;
const GUTTER = 112, AXIS = 24;

const canvas = $('timeline');
const lanes = [];
let runEnd = Math.max(run.elapsed, 1);
for (const [worker, start, length, kind, index, attempt, outcome] of run.slices) {
  if (lanes.at(-1)?.worker !== worker) {
    lanes.push({worker, busy: 0, births: [], layers: PAINTS.map(() => [])});
  }
  const lane = lanes.at(-1);
  runEnd = Math.max(runEnd, start + length);
  if (kind === PROCESS) {
    lane.births.push(start);
    continue;
  }
  let paint = kind === PHASE ? 0 : PAINT_OF_OUTCOME[outcome];
  if (paint === 1 && attempt > 0) paint = RERUN;
  lane.layers[paint].push({start, length, kind, index, attempt, outcome});
  lane.busy += length;
}
const laneHeight = lanes.length <= 16 ? 28 : lanes.length <= 512 ? 14 : 3;
let view = {from: 0, to: runEnd};
let dragFrom = null;

const scale = () => Math.max(canvas.clientWidth - GUTTER, 1) / (view.to - view.from);
const timeAt = x => view.from + (Math.max(x, GUTTER) - GUTTER) / scale();
const nameOf = slice => slice.kind === PHASE ? run.phases[slice.index] : tests[slice.index].title;

function drawAxis(pen, color, height) {
  const rough = Math.max(110 / scale(), 1), power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find(factor => power * factor >= rough);
  const [unit, micros] = step >= 1e5 ? ['s', 1e6] : ['ms', 1e3];
  for (let time = Math.ceil(view.from / step) * step; time < view.to; time += step) {
    const x = Math.round(GUTTER + (time - view.from) * scale());
    pen.fillStyle = color('line');
    pen.fillRect(x, 8, 1, height);
    pen.fillStyle = color('soft');
    const label = `${time / micros} ${unit}`;
    if (x + 4 + pen.measureText(label).width < canvas.clientWidth) pen.fillText(label, x + 4, 14);
  }
}

function drawLayer(pen, slices, fill, least, top) {
  const perMicro = scale(), height = laneHeight * 0.8;
  let painted = 0;
  for (const slice of slices) {
    if (slice.start > view.to) break;
    if (slice.start + slice.length < view.from) continue;
    const left = GUTTER + Math.floor(Math.max(slice.start - view.from, 0) * perMicro);
    const right = GUTTER + (Math.min(slice.start + slice.length, view.to) - view.from) * perMicro;
    const width = Math.max(Math.floor(right) - left, least);
    if (left + width <= painted) continue;
    painted = left + width;
    pen.fillStyle = fill;
    pen.fillRect(left, top, width > 4 ? width - 1 : width, height);
    const letters = Math.floor((width - 8) / 6.7);
    if (letters < 5 || height < 11) continue;
    pen.fillStyle = '#fff';
    const name = nameOf(slice);
    const label = name.length > letters ? `${name.slice(0, letters - 1)}…` : name;
    pen.fillText(label, left + 4, top + height / 2, width - 8);
  }
}

function drawTimeline(dragTo) {
  const height = AXIS + lanes.length * laneHeight, style = getComputedStyle(canvas);
  const color = name => style.getPropertyValue(`--${name}`);
  canvas.style.height = `${height}px`;
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext('2d');
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = '11px ui-monospace, Menlo, Consolas, monospace';
  pen.textBaseline = 'middle';
  drawAxis(pen, color, height);
  const fills = PAINTS.map(([, name]) => color(name)), ink = color('ink');
  lanes.forEach((lane, row) => {
    const top = AXIS + row * laneHeight;
    lane.layers.forEach((slices, paint) => {
        drawLayer(pen, slices, fills[paint], paint >= RERUN ? 3 : 1, top);
    });
    pen.fillStyle = ink;
    for (const birth of lane.births.filter(time => time >= view.from)) {
      pen.fillRect(GUTTER + (birth - view.from) * scale(), top + laneHeight * 0.8, 2, laneHeight * 0.15);
    }
    if (laneHeight < 11) return;
    const idle = Math.max(0, Math.round(100 - 100 * lane.busy / runEnd));
    pen.fillText(`gw${lane.worker} ${idle}% idle`, 0, top + laneHeight * 0.4);
  });
  if (dragTo === undefined) return;
  pen.fillStyle = '#8886';
  pen.fillRect(dragFrom, 0, dragTo - dragFrom, height);
}

function sliceAt({offsetX, offsetY}) {
  const lane = lanes[Math.floor((offsetY - AXIS) / laneHeight)];
  if (!lane || offsetX < GUTTER) return undefined;
  const time = timeAt(offsetX);
  for (let paint = PAINTS.length - 1; paint >= 0; --paint) {
    const least = (paint >= RERUN ? 3 : 1) / scale();
    const found = lane.layers[paint].findLast(
        ({start, length}) => start <= time && time <= start + Math.max(length, least));
    if (found) return found;
  }
}

function describe(slice) {
  const text = `${nameOf(slice)}: ${formatTime(slice.length)}`;
  return slice.kind === PHASE ? text :
      `${text}, attempt ${slice.attempt + 1} ${OUTCOMES[slice.outcome]}`;
}

canvas.onpointerdown = event => {
  dragFrom = event.offsetX;
  canvas.setPointerCapture(event.pointerId);
};
canvas.onpointercancel = () => { dragFrom = null; drawTimeline(); };
canvas.onpointermove = event => {
  if (dragFrom !== null) return drawTimeline(event.offsetX);
  const slice = sliceAt(event);
  $('pointed').textContent = slice ? describe(slice) : '';
};
canvas.onpointerup = event => {
  if (dragFrom === null) return;
  const [left, right] = [dragFrom, event.offsetX].sort((a, b) => a - b);
  dragFrom = null;
  if (right - left > 4) {
    view = {from: timeAt(left), to: Math.max(timeAt(right), timeAt(left) + 10)};
  } else {
    const slice = sliceAt(event);
    // Without scrolling: this may be the first half of a double click.
    if (slice && slice.kind !== PHASE) {
      $('picked').replaceChildren(testCard(tests[slice.index], true));
    }
  }
  drawTimeline();
};
canvas.ondblclick = () => { view = {from: 0, to: runEnd}; drawTimeline(); };

for (const [label, name] of [...PAINTS, ['idle', 'card'], ['new process (tick)', 'ink']]) {
  const swatch = make('i');
  swatch.style.background = `var(--${name})`;
  $('legend').append(make('span', '', swatch, label));
}
$('workers').hidden = lanes.length === 0;
if (lanes.length > 0) drawTimeline();
addEventListener('resize', () => drawTimeline());
matchMedia('(prefers-color-scheme: dark)').onchange = () => drawTimeline();
