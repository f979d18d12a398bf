// @ts-check
// Polls the server, and hands what it says to each part of the page.

import { Chart } from "./chart.js";
import { showCluster } from "./cluster.js";
import { showDecisions } from "./decisions.js";
import { byId, element, setChildren, setText } from "./dom.js";
import { showFilters } from "./filters.js";
import { duration } from "./format.js";
import { showGateway } from "./gateway.js";
import { showHealth } from "./health.js";
import { enableLookup } from "./lookup.js";
import { showPolicies } from "./policies.js";
import { findProblems } from "./problems.js";
import { roleOf, showReplication } from "./replication.js";
import { showSeen } from "./seen.js";
import { fetchSnapshot } from "./snapshot.js";

/**
 * @import {Problem} from "./problem.js"
 * @import {Data, Snapshot} from "./snapshot.js"
 */

const pollMillis = 1000;

const chart = new Chart();
/** @type {?number} */
let answeredAt = null;
/**
 * The last figures that needed the keys, which stay on show while a script holds those.
 * @type {?{data: Data, runId: string, at: number}}
 */
let lastRead = null;

/** @param {Problem[]} problems @param {string} whenWell */
function showProblems(problems, whenWell) {
  byId("state").className = problems[0]?.level ?? "good";
  setText("state", problems[0]?.title ?? whenWell);
  setChildren(byId("problems"), problems.map(({ level, title, advice, cause }) => {
    const item = element("li", level, element("b", "", title), element("p", "", advice));
    if (cause) item.append(element("p", "key", cause));
    return item;
  }));
}

/** @param {Snapshot} s @param {number} now */
function showData(s, now) {
  if (s.data) lastRead = { data: s.data, runId: s.runId, at: now };
  else if (s.loading || s.runId !== lastRead?.runId) lastRead = null;
  showHealth(s, lastRead?.data ?? null);
  showFilters(lastRead?.data ?? null);
  showSeen(s.seen, lastRead?.data ?? null);
  const age = lastRead && !s.data ? `The keys were last read ${duration(now - lastRead.at)} ago.` : "";
  setText("health-age", age);
  setText("filters-age", age);
  setText("seen-age", age);
}

/** @param {Snapshot} s @returns {string} */
function verdictWhenWell(s) {
  if (s.cluster?.role === "spare") return "Ready as a spare";
  return s.link ? "Ready for reads" : "Ready";
}

/** @param {Snapshot} s @param {number} now */
function show(s, now) {
  answeredAt = now;
  chart.update(s, now);
  setText("about", `${s.version} · ${roleOf(s)} · up ${duration(s.uptime)}`);
  showProblems(findProblems(s), verdictWhenWell(s));
  showDecisions(s);
  showGateway(s);
  showPolicies(s.policyFile);
  showReplication(s);
  showCluster(s.cluster);
  showData(s, now);
}

/** @param {string} why */
function showLoss(why) {
  const since = answeredAt ? ` The figures below are from ${new Date(answeredAt * 1000).toLocaleTimeString()}.` : "";
  showProblems([{ level: "bad", title: "No data from the server", advice: `${why} This page keeps trying.${since}` }], "");
}

async function poll() {
  const answer = await fetchSnapshot();
  setTimeout(poll, pollMillis);
  const now = Date.now() / 1000;
  const lost = typeof answer === "string";
  if (lost) showLoss(answer);
  else show(answer, now);
  document.body.classList.toggle("stale", lost);
  chart.draw(now);
}

enableLookup();
poll();
