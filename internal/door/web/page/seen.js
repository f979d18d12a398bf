// @ts-check
// The counts of CL.SEEN, and its keys.

import { byId, element, fillTable, setText } from "./dom.js";
import { bytes, exactDuration, whole } from "./format.js";

/**
 * @import {Content} from "./dom.js"
 * @import {Data, SeenCounts, SeenKey} from "./snapshot.js"
 */

/** @param {SeenCounts} counts @param {?Data} data */
export function showSeen(counts, data) {
  const keys = data?.seenKeys ?? [];
  byId("seen").hidden = keys.length === 0 && Object.values(counts).every((count) => count === 0);
  setText("seen-totals", `Items since the start: ${whole(counts.new)} new, ${whole(counts.seen)} seen before.`);
  setText("seen-failures", failures(counts));
  fillTable("seen-keys", keys.map(seenRow));
  setText("seen-note", note(data));
}

/** @param {SeenKey} k @returns {Content[]} */
export function seenRow(k) {
  return [element("span", "key", k.key), String(k.db), exactDuration(k.windowMs), String(k.errorRate), whole(k.items), bytes(k.size)];
}

/** @param {SeenCounts} counts @returns {string} */
function failures({ failedForMemory, failedForSize }) {
  const causes = [];
  if (failedForMemory) causes.push(`${whole(failedForMemory)} because memory was full`);
  if (failedForSize) causes.push(`${whole(failedForSize)} because a key had reached bf-max-filter-size`);
  return causes.length ? `Calls that failed: ${causes.join(", and ")}.` : "";
}

/** @param {?Data} data @returns {string} */
function note(data) {
  if (!data) return "The keys cannot be read now.";
  if (data.moreSeenKeys) return "These are the largest that were found. There may be more.";
  return data.seenKeys?.length ? "" : "There are no such keys now.";
}
