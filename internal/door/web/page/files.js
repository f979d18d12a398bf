// @ts-check
// What the policy file and ratelimit's files have in common: a version, and decisions by name.

import { element } from "./dom.js";
import { whole } from "./format.js";

/**
 * @import {Content} from "./dom.js"
 * @import {Files, Tally} from "./snapshot.js"
 */

/** @param {Files} files @returns {string} */
export function inForce(files) {
  return `Version ${files.version} of ${files.path}, in force since ${new Date(files.loadedAt * 1000).toLocaleString()}.`;
}

/** @param {string} name of a policy or a domain @returns {Content} */
export function ownerName(name) {
  return element("span", "key owner", name);
}

/** @param {Tally} tally of a rule or a limit @returns {Content[]} */
export function tallyRow(tally) {
  return [element("div", "rule", element("span", "key", tally.name), element("small", "note", tally.rule ?? "")), ...counts(tally)];
}

/** @param {Tally} tally @returns {Content[]} */
export function counts(tally) {
  return [whole(tally.allowed), whole(tally.refused), whole(tally.shadowRefused)];
}
