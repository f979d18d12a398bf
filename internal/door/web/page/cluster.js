// @ts-check
// The cluster: how this node stands in it, and the nodes of each shard.

import { byId, element, fillTable, setChildren, setText } from "./dom.js";
import { few, whole } from "./format.js";

/**
 * @import {Content} from "./dom.js"
 * @import {Cluster, ClusterNode, Move, Shard} from "./snapshot.js"
 */

/** @type {Record<string, string>} */
const stateLevels = { up: "good", synced: "good", syncing: "warning", "holds keys": "warning", restarted: "bad", down: "bad" };

/** @param {Shard} shard @returns {ClusterNode[]} */
function membersOf(shard) {
  return [shard.primary, ...(shard.replicas ?? [])];
}

/** @param {Cluster} c @returns {ClusterNode[]} */
export function nodesOf(c) {
  return [...(c.shards ?? []).flatMap(membersOf), ...(c.spares ?? [])];
}

/** @param {Shard} shard @returns {boolean} */
export function hasSyncedReplica(shard) {
  return (shard.replicas ?? []).some((replica) => replica.state === "synced");
}

/** @param {Shard} shard @returns {boolean} */
function isOwn(shard) {
  return membersOf(shard).some((node) => node.self);
}

/**
 * What lets a primary go on without its lease.
 * @param {Cluster} c @returns {?("confirmations" | "no rival")}
 */
export function standInForLease(c) {
  const led = c.shards?.find((shard) => shard.primary.self);
  if (!led || c.hasLease || c.fenced || led.primary.state === "restarted") return null;
  return hasSyncedReplica(led) ? "confirmations" : "no rival";
}

/** @param {Cluster | undefined} c */
export function showCluster(c) {
  byId("cluster").hidden = !c;
  if (!c) return;
  /** @type {Content[][]} */
  const facts = [["This node", place(c)], ["etcd", lease(c)]];
  if (c.usesEtcd) facts.push(["Shards / nodes", `${whole(c.shards?.length ?? 0)} / ${whole(nodesOf(c).length)}`]);
  if (c.move) facts.push(["Moving", moveInProgress(c.move)]);
  fillTable("standing", facts);
  fillTable("shards", c.usesEtcd ? (c.shards ?? []).map(row) : []);
  setChildren(byId("spares"), c.spares ? [element("span", "note", "Spares"), nodeList(c.spares)] : []);
  setText("cluster-age", c.usesEtcd && !c.hasLease && nodesOf(c).length ? "These nodes are as etcd last had them, and may have changed." : "");
}

/** @param {Cluster} c @returns {string} */
function place(c) {
  if (!c.role) return "has not joined";
  if (c.role === "spare") return "spare";
  const number = 1 + (c.shards ?? []).findIndex(isOwn);
  const slots = c.role === "primary" ? `, serving ${whole(c.servedSlots)} slots` : "";
  return `${c.role} of shard ${number}${slots}`;
}

/** @param {Cluster} c @returns {Content} */
function lease(c) {
  if (!c.usesEtcd) return "not used";
  if (c.hasLease) return element("span", "good", "has its lease");
  switch (standInForLease(c)) {
    case "confirmations":
      return element("span", "warning", "no lease: goes on by its replicas' confirmations");
    case "no rival":
      return element("span", "warning", "no lease: goes on, since no replica could take over");
    default:
      return element("b", c.fenced ? "bad" : "warning", "no lease");
  }
}

/** @param {Move} move @returns {HTMLElement} */
function moveInProgress(move) {
  const text = element("div", "", `${whole(move.slots)} slots from shard ${move.from} to shard ${move.to}`);
  if (move.failures) text.append(element("small", "key warning", `Attempt ${whole(move.failures)} failed: ${move.failure}`));
  return text;
}

/** @param {Shard} shard @param {number} index @returns {Content[]} */
function row(shard, index) {
  const slots = element("div", "", whole(shard.slots), " ", element("span", "note", few(shard.ranges.split(" "))));
  const name = element(isOwn(shard) ? "b" : "span", "", `Shard ${index + 1}`);
  return [name, slots, nodeList([shard.primary]), shard.replicas ? nodeList(shard.replicas) : "none"];
}

/** @param {ClusterNode[]} nodes @returns {HTMLElement} */
function nodeList(nodes) {
  return element("div", "nodes", ...nodes.map((node) => {
    const item = element("span", "", element("code", "", node.address), " ", element("span", stateLevels[node.state] ?? "", node.state));
    item.title = node.id;
    if (node.self) item.append(" ", element("b", "self", "this node"));
    return item;
  }));
}
