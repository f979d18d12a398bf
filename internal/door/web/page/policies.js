// @ts-check
// The policy file in force, and the decisions of its policies and rules.

import { byId, fillTable, setText } from "./dom.js";
import { counts, inForce, ownerName, tallyRow } from "./files.js";
import { whole } from "./format.js";

/**
 * @import {Content} from "./dom.js"
 * @import {Policy, PolicyFile} from "./snapshot.js"
 */

const mostShown = 50;

/** @param {PolicyFile | undefined} file */
export function showPolicies(file) {
  byId("policy-file").hidden = !file;
  if (!file) return;
  const all = file.policies ?? [];
  setText("policy-version", inForce(file));
  fillTable("policies", busiest(all).flatMap(rows));
  setText("policies-note", note(all.length));
}

/** @param {Policy[]} all @returns {Policy[]} in the file's order, so that the rows stay in place */
function busiest(all) {
  const byChecks = [...all].sort((a, b) => b.allowed + b.refused - (a.allowed + a.refused));
  const chosen = new Set(byChecks.slice(0, mostShown));
  return all.filter((policy) => chosen.has(policy));
}

/** @param {number} count @returns {string} */
function note(count) {
  if (count === 0) return "The file has no policies.";
  const shown = count > mostShown ? ` These are the ${mostShown} busiest of ${whole(count)} policies.` : "";
  return `A rule counts the checks that it charged, refused, or would have refused. A shadow refusal stops nothing.${shown}`;
}

/** @param {Policy} policy @returns {Content[][]} */
function rows(policy) {
  return [[ownerName(policy.name), ...counts(policy)], ...policy.rules.map(tallyRow)];
}
