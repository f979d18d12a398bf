// @ts-check
// Says what is wrong with this node's place in its cluster, or with the cluster.

import { hasSyncedReplica, nodesOf, standInForLease } from "./cluster.js";
import { few, whole } from "./format.js";
import { bad, warning } from "./problem.js";

/**
 * @import {Problem} from "./problem.js"
 * @import {Cluster, Shard, Snapshot} from "./snapshot.js"
 */

/** @param {Snapshot} s @returns {(?Problem)[]} */
export function clusterProblems(s) {
  const c = s.cluster;
  if (!c?.usesEtcd || s.loading) return []; // a node turns to etcd only once it has loaded
  if (!c.role) return [bad("Not in the cluster", "This node has not joined, or has been removed. Check cluster-etcd, and that etcd runs.", c.etcdFailure)];
  const own = [primaryProblem(c, s), syncWarning(c, s)];
  if (!c.hasLease) return [...own, leaseWarning(c)]; // what it knows of the others may be old
  return [...own, slotsProblem(c), moveWarning(c), downWarning(c), unprotectedWarning(c)];
}

/** @param {Cluster} c @returns {string | undefined} */
function ownState(c) {
  return nodesOf(c).find((node) => node.self)?.state;
}

/**
 * A handover breaks the link for a moment. If that lasts, etcd soon has the replica unsynced, or its primary down.
 * @param {Snapshot} s @returns {boolean}
 */
export function isLinkChanging(s) {
  const c = s.cluster;
  if (c?.role !== "replica" || !c.hasLease || s.link?.state === "none") return false;
  return ownState(c) === "synced" || !s.link?.failure;
}

/** @param {Cluster} c @param {Snapshot} s @returns {?Problem} */
function primaryProblem(c, s) {
  if (c.role !== "primary" || !s.obstacles?.includes("clusterdown")) return null;
  if (c.fenced) {
    return bad("This primary is fenced", "Its slots get CLUSTERDOWN: it has no lease in etcd, and a replica that could take over does not " +
      "confirm it. Bring back etcd, or the connection to that replica.", c.etcdFailure);
  }
  if (ownState(c) === "restarted") {
    return bad("This primary has restarted", "Its slots get CLUSTERDOWN until it or a replica takes them up. If this lasts, it has " +
      "come back empty: start the replicas that may have its keys.");
  }
  return bad("A change of owner is stuck", "The slots of a move or handover get CLUSTERDOWN until etcd records how it has ended. " +
    "Check that etcd runs and can be reached.", c.etcdFailure);
}

/** @param {Cluster} c @param {Snapshot} s @returns {?Problem} */
function syncWarning(c, s) {
  if (ownState(c) !== "syncing") return null;
  return warning("This replica is syncing", `It serves no reads, and cannot take over, until it has caught up with ${s.primary}.`);
}

/** @param {Cluster} c @returns {?Problem} */
function leaseWarning(c) {
  if (c.fenced) return null;
  const effect = standInForLease(c) === "confirmations"
    ? "This primary goes on only while each of its synced replicas confirms it, so restart none of them."
    : "This node keeps its role, and takes no part in a failover or a resize.";
  return warning("No lease in etcd", `${effect} Check that etcd runs and can be reached.`, c.etcdFailure);
}

/** @param {Cluster} c @param {(shard: Shard) => boolean} matches @returns {string[]} */
function nameShards(c, matches) {
  return (c.shards ?? []).flatMap((shard, index) => (matches(shard) ? [`shard ${index + 1}`] : []));
}

/** @param {Cluster} c @returns {?Problem} */
function slotsProblem(c) {
  if (!c.shards) return bad("The cluster has no shards", "Requests for keys get CLUSTERDOWN. cellserver cluster resize creates the shards.");
  const orphaned = nameShards(c, ({ slots, primary }) => slots > 0 && primary.state !== "up" && !primary.self);
  if (!orphaned.length) return null;
  return bad("Slots have no primary", `The primary is down, or cut off from etcd, in ${few(orphaned)}. ` +
    "A synced replica takes over by itself. If there is none, start the primary again.");
}

/** @param {Cluster} c @returns {?Problem} */
function moveWarning(c) {
  if (!c.move?.failures) return null;
  return warning("A move of slots has failed", `Failed attempts: ${whole(c.move.failures)}. Shard ${c.move.from} keeps the slots, and ` +
    `shard ${c.move.to} tries again by itself. If this lasts, remove the cause.`, c.move.failure);
}

/** @param {Cluster} c @returns {?Problem} */
function downWarning(c) {
  const down = nodesOf(c).filter((node) => node.state === "down");
  if (!down.length) return null;
  return warning("A node is down", `Without a lease in etcd: ${few(down.map((node) => node.address))}. ` +
    "Start what has stopped, and use cellserver cluster remove for what is gone for good.");
}

/**
 * A shard with no replicas at all is its operator's choice.
 * @param {Cluster} c @returns {?Problem}
 */
function unprotectedWarning(c) {
  const unprotected = nameShards(c, (shard) => shard.slots > 0 && shard.replicas !== null && !hasSyncedReplica(shard));
  if (!unprotected.length) return null;
  return warning("A shard has no synced replica", `No node could take the primary's place in ${few(unprotected)}. ` +
    "If this lasts, see the replicas' own pages.");
}
