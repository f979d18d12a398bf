// @ts-check
// What CL.INFO tells of one key: its rules, leases and overrides, or what CL.SEEN keeps in it.

import { element, fillTable, setText } from "./dom.js";
import { duration, whole } from "./format.js";
import { seenRow } from "./seen.js";

/**
 * @import {Content} from "./dom.js"
 * @import {SeenKey} from "./snapshot.js"
 * @typedef {{id: string, cost: number, age_ms: number, expires_after_ms: number}} Lease
 * @typedef {{name?: string, kind: string, rule?: string, limit?: number, remaining?: number, spent?: number, reset_after_ms: number,
 *   count?: number, period_ms?: number, cells?: number, calendar?: string, warmth_ms?: number, penalty_remaining_ms?: number,
 *   last_penalty_ms?: number, leases?: Lease[], retired?: boolean}} RuleState
 * @typedef {{kind: string, name?: string, rule?: string, expires_after_ms: number}} Override
 * @typedef {{kind: string, policy?: string, rules: ?RuleState[], overrides: ?Override[]}} Subject
 */

/** @param {Subject | undefined} subject @param {number} moreLeases */
export function showSubject(subject, moreLeases) {
  const rules = subject?.rules ?? [];
  fillTable("subject-overrides", (subject?.overrides ?? []).map(overrideRow));
  fillTable("subject-rules", rules.map(ruleRow));
  fillTable("subject-leases", rules.flatMap((rule) => (rule.leases ?? []).map((lease) => leaseRow(rule, lease))));
  setText("subject-note", moreLeases ? `CL.INFO lists ${whole(moreLeases)} more leases.` : "");
}

/** @param {SeenKey | undefined} key */
export function showSeenKey(key) {
  fillTable("subject-seen", key ? [[...seenRow(key), `in ${time(key.resetAfterMs)}`]] : []);
}

/** @param {number} millis @returns {string} */
function time(millis) {
  return millis < 1000 ? `${millis} ms` : duration(millis / 1000);
}

/** @param {number | undefined} n @returns {string} */
function ifKnown(n) {
  return n === undefined ? "–" : whole(n);
}

/** @param {Override} o @returns {Content[]} */
function overrideRow(o) {
  const text = [o.kind, o.name, o.rule].filter(Boolean).join(" ");
  return [element("span", o.kind === "BLOCK" ? "key bad" : "key", text), o.expires_after_ms < 0 ? "never" : `in ${time(o.expires_after_ms)}`];
}

/** @param {RuleState} r @returns {Content[]} */
function ruleRow(r) {
  const about = element("div", "", element("span", "key", r.name ?? r.kind), element("small", "note", r.rule ?? shape(r)), ...marks(r));
  return [about, ifKnown(r.limit), ifKnown(r.spent), ifKnown(r.remaining), r.reset_after_ms > 0 ? `in ${time(r.reset_after_ms)}` : "now"];
}

/**
 * A key that is no policy's knows only parts of its rule.
 * @param {RuleState} r @returns {string}
 */
function shape(r) {
  const parts = [r.count && `count ${whole(r.count)}`, r.period_ms && `period ${time(r.period_ms)}`, r.cells && `${r.cells} cells`, r.calendar];
  return parts.filter(Boolean).join(", ");
}

/** @param {RuleState} r @returns {HTMLElement[]} */
function marks(r) {
  const found = [];
  if (r.retired) found.push(element("small", "note", "No longer in the plan"));
  else if (r.penalty_remaining_ms) found.push(element("small", "bad", `Shut out for another ${time(r.penalty_remaining_ms)}`));
  if (r.last_penalty_ms) found.push(element("small", "warning", `Last penalty: ${time(r.last_penalty_ms)}`));
  if (r.warmth_ms !== undefined) found.push(element("small", "note", `Warmth: ${time(r.warmth_ms)}`));
  return found;
}

/** @param {RuleState} rule @param {Lease} lease @returns {Content[]} */
function leaseRow(rule, lease) {
  const about = element("div", "", element("span", "key", lease.id), element("small", "note", rule.name ?? ""));
  return [about, whole(lease.cost), `${time(lease.age_ms)} ago`, `in ${time(lease.expires_after_ms)}`];
}
