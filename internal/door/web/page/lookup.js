// @ts-check
// The form that looks up one key.

import { byId, setText } from "./dom.js";
import { fetchJSON } from "./request.js";
import { showSeenKey, showSubject } from "./subject.js";

/**
 * @import {SeenKey} from "./snapshot.js"
 * @import {Subject} from "./subject.js"
 * @typedef {{key: string, db: number, outcome: string, reason?: string, owner?: string, subject?: Subject, moreLeases?: number,
 *   seenKey?: SeenKey}} Lookup
 */

let asked = 0;

export function enableLookup() {
  byId("lookup").addEventListener("submit", (event) => {
    event.preventDefault();
    lookUp();
  });
}

/** @param {string} id @returns {string} */
function typedIn(id) {
  return /** @type {HTMLInputElement} */ (byId(id)).value;
}

async function lookUp() {
  asked += 1;
  const turn = asked;
  const query = new URLSearchParams({ key: typedIn("lookup-key"), db: typedIn("lookup-db") });
  /** @type {Lookup | string} */
  const answer = await fetchJSON(`lookup.json?${query}`);
  if (turn !== asked) return; // a later question has been asked meanwhile
  if (typeof answer === "string") {
    setText("lookup-outcome", answer);
    showSubject(undefined, 0);
    showSeenKey(undefined);
    return;
  }
  setText("lookup-outcome", sentence(answer));
  showSubject(answer.subject, answer.moreLeases ?? 0);
  showSeenKey(answer.seenKey);
}

/** @param {Lookup} found @returns {string} */
function sentence({ key, db, outcome, reason, owner, subject, seenKey }) {
  const asOf = `“${key}” in database ${db}, at ${new Date().toLocaleTimeString()}:`;
  if (outcome === "moved") return `${asOf} ${reason}. Look it up on the page of the node at ${owner}.`;
  if (outcome === "unavailable") return `${asOf} it cannot be read now, because ${reason}.`;
  if (seenKey) return `${asOf} a key of CL.SEEN.`;
  if (!subject) return `${asOf} ${reason}.`;
  if (subject.kind !== "POLICY") return `${asOf} a ${subject.kind} limiter.`;
  return subject.policy ? `${asOf} a subject of the policy ${subject.policy}.` : `${asOf} a subject that has only overrides.`;
}
