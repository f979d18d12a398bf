// @ts-check
// The server's role, its link to a primary, and its replicas.

import { element, fillTable } from "./dom.js";
import { bytes, duration, whole } from "./format.js";

/**
 * @import {Content} from "./dom.js"
 * @import {Link, Replica, Snapshot} from "./snapshot.js"
 */

// A replica reports every second.
const silentSeconds = 10;

/** @type {Record<string, string>} */
const replicaStates = { wait_bgsave: "awaits a snapshot", send_bulk: "gets a snapshot" };

/** @param {Replica} replica @returns {boolean} */
export function isSilent(replica) {
  return replica.state === "online" && replica.lagSeconds > silentSeconds;
}

/** @param {Snapshot} s @returns {string} */
export function roleOf(s) {
  if (s.cluster?.usesEtcd) return s.cluster.role || "not joined";
  return s.link ? "replica" : "primary";
}

/** @param {Snapshot} s */
export function showReplication(s) {
  const replicas = s.replicaList ?? [];
  /** @type {Content[][]} */
  const facts = [["Role", s.link ? `replica of ${s.primary}` : roleOf(s)]];
  if (s.link) facts.push(["Link", linkState(s.link)]);
  facts.push(["Replicas", whole(replicas.length)]);
  if (s.minReplicas && !s.link) facts.push(["Good replicas / needed", `${whole(s.goodReplicas)} / ${whole(s.minReplicas)}`]);
  fillTable("role", facts);
  fillTable("replicas", replicas.map(row));
}

/** @param {Link} link @returns {HTMLElement} */
function linkState(link) {
  switch (link.state) {
    case "connected":
      return element("span", "good", `up, last heard ${duration(link.quietSeconds)} ago`);
    case "sync":
      return element("span", "warning", "receiving a snapshot");
    case "none":
      return element("b", "bad", "stopped");
    default:
      return element("b", "bad", link.downSeconds < 0 ? "not yet connected" : `down for ${duration(link.downSeconds)}`);
  }
}

/** @param {Replica} replica @returns {Content[]} */
function row(replica) {
  return [
    element("span", "key", replica.address),
    replicaStates[replica.state] ?? replica.state,
    replica.state === "online" ? bytes(replica.lagBytes) : "–",
    element("span", isSilent(replica) ? "bad" : "", `${duration(replica.lagSeconds)} ago`),
  ];
}
