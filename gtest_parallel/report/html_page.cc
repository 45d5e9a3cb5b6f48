#include "gtest_parallel/report/html_page.h"

namespace gtest_parallel::internal {

absl::string_view PageMarkup() {
  return R"page(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<title>Test run</title>
<style>
:root {
  color-scheme: light dark;
  --page: #f6f7f9; --card: #fff; --ink: #1c2128; --soft: #59636e;
  --line: #d5dae0; --good: #1a7f37; --bad: #cf222e; --crash: #8b1a89;
  --warn: #9a6700; --phase: #7d8894; --pass: #4480c9; --rerun: #0f9d94;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #14181d; --card: #1d232a; --ink: #e6eaee; --soft: #9aa5b1;
    --line: #38414b; --good: #4ac26b; --bad: #ff7b72; --crash: #e08ae0;
    --warn: #e3b341; --phase: #66717d; --pass: #4a7fbf;
  }
}
* { box-sizing: border-box; }
[hidden] { display: none !important; }
body {
  margin: 0 auto; padding: 24px; max-width: 1180px; overflow-wrap: anywhere;
  background: var(--page); color: var(--ink); font: 15px/1.45 system-ui, sans-serif;
}
h1 { margin: 0; font-size: 20px; color: var(--tone); }
h2 { margin: 28px 0 10px; font-size: 17px; }
h4 { margin: 12px 0 4px; font-size: 13px; }
p { margin: 6px 0; }
pre, code, .name { font: 13px/1.45 ui-monospace, Menlo, Consolas, monospace; }
pre {
  margin: 4px 0 8px; padding: 8px 10px; max-height: 340px; overflow: auto;
  white-space: pre-wrap; background: var(--page); border-radius: 4px;
}
button, input, select { font: inherit; color: inherit; }
button, input[type=search], select {
  padding: 4px 10px; background: var(--card);
  border: 1px solid var(--line); border-radius: 6px;
}
button, summary, .row { cursor: pointer; }
.soft { color: var(--soft); font-size: 13px; font-weight: 400; }
.passed, .skipped, .xfailed { --tone: var(--soft); }
header.passed { --tone: var(--good); }
.failed, .xpassed, .timed_out { --tone: var(--bad); }
.crashed, .lost, .broken { --tone: var(--crash); }
.flaky, .cancelled, .interrupted, .warning { --tone: var(--warn); }
header, .card, .panel {
  margin-bottom: 10px; padding: 10px 14px; background: var(--card);
  border: 1px solid var(--line); border-radius: 6px;
}
header, .card { border-left: 5px solid var(--tone); }
header { padding: 16px 18px; }
.tag { color: var(--tone); font-size: 12px; font-weight: 700; text-transform: uppercase; }
summary > * { margin-right: 10px; }
summary .name { font-weight: 700; }
.cause { color: var(--tone); font-weight: 600; white-space: pre-wrap; }
.diagnosis { padding: 6px 10px; border: 1px solid var(--warn); border-radius: 4px; }
.bar { display: flex; flex-wrap: wrap; gap: 6px 12px; align-items: center; }
#counts { margin-top: 10px; }
#counts button { color: var(--tone); font-size: 13px; font-weight: 600; }
#legend i { display: inline-block; width: 10px; height: 10px; margin-right: 4px; outline: 1px solid var(--line); }
#lanes { max-height: 520px; overflow-y: auto; }
#timeline { display: block; width: 100%; cursor: crosshair; touch-action: pan-y; }
#pointed { height: 20px; overflow: hidden; }
#search { flex: 1; min-width: 160px; }
#list { position: relative; max-height: 432px; margin-top: 10px; overflow-y: auto; }
#rows { position: absolute; left: 0; right: 0; }
.row { display: flex; gap: 10px; height: 24px; padding: 0 6px; align-items: center; white-space: nowrap; }
.row:hover, .row:focus { background: var(--page); }
.row .tag { flex: none; width: 90px; }
.row .name { flex: 1; overflow: hidden; text-overflow: ellipsis; }
</style>
</head>
<body>
<header id="verdict">
  <h1 id="reconciliation">This page needs JavaScript.</h1>
  <p id="facts" class="soft"></p>
  <div id="counts" class="bar"></div>
</header>
<section id="errors" hidden><h2>Outside tests</h2></section>
<section id="failures" hidden><h2>Failures</h2></section>
<section id="unfinished" hidden><h2>Not run to their end</h2></section>
<section id="warnings" hidden><h2>Warnings</h2></section>
<section id="workers">
  <h2>Timeline <span class="soft">Drag to zoom, double-click to zoom out, click a test to open it.</span></h2>
  <div class="panel">
    <div id="legend" class="bar soft"></div>
    <div id="lanes"><canvas id="timeline" role="img" aria-label="What each worker did, over time"></canvas></div>
    <div id="pointed" class="name"></div>
  </div>
  <div id="picked"></div>
</section>
<section id="tests">
  <h2>Tests</h2>
  <div class="panel">
    <div class="bar">
      <input id="search" type="search" aria-label="Search"
        placeholder="Words of a name or parameter, or is:failed">
      <select id="order" aria-label="Order">
        <option value="listed">As listed</option>
        <option value="slowest">Slowest first</option>
      </select>
      <span id="matches" class="soft"></span>
    </div>
    <div id="list"><div id="rows"></div><div id="extent"></div></div>
  </div>
  <div id="selected"></div>
</section>
)page";
}

}  // namespace gtest_parallel::internal
