// @ts-check
// Says what is wrong, and what to do about it.

import { clusterProblems, isLinkChanging } from "./cluster-problems.js";
import { bytes, duration, whole } from "./format.js";
import { bad, warning } from "./problem.js";
import { isSilent } from "./replication.js";

/**
 * @import {Problem} from "./problem.js"
 * @import {Files, Link, Snapshot} from "./snapshot.js"
 */

/** @param {Snapshot} s @returns {Problem[]} the worst first */
export function findProblems(s) {
  const ofObstacles = (s.obstacles ?? []).map((obstacle) => obstacleProblem(obstacle, s));
  const all = [
    failoverProblem(s), ...ofObstacles, ...clusterProblems(s), linkProblem(s), slowProblem(s),
    diskWarning(s), filesWarning("The policy file", s.policyFile), filesWarning("The ratelimit files", s.ratelimit),
    replicaWarning(s), filterWarning(s),
  ];
  const found = all.filter((problem) => problem !== null);
  return [...found.filter((problem) => problem.level === "bad"), ...found.filter((problem) => problem.level === "warning")];
}

/** @param {string} obstacle @param {Snapshot} s @returns {?Problem} */
function obstacleProblem(obstacle, s) {
  switch (obstacle) {
    case "stopped":
      return bad("Shutting down", "The server runs no more commands. Send clients to another.");
    case "loading":
      return bad("Loading the data", `Requests get LOADING until it is done, so wait. ${bytes(s.memory)} is in memory so far.`);
    case "misconf":
      return bad("The disk is failing", "Writes and decisions get MISCONF. Free space in the data folder or repair it: the server " +
        "tries again by itself. To go on without the disk, CONFIG SET stop-writes-on-bgsave-error no.", s.logFailure || s.saveFailure);
    case "busy":
      return bad("A script is busy", "Requests get BUSY until it ends. SCRIPT KILL or FUNCTION KILL ends one that has not written. " +
        "Otherwise wait, or use SHUTDOWN NOSAVE.");
    case "noreplicas":
      return bad("Too few replicas", `Writes and decisions get NOREPLICAS. Good replicas: ${whole(s.goodReplicas)} of the ` +
        `${whole(s.minReplicas)} needed. Bring a replica back, or lower min-replicas-to-write.`);
    case "paused":
      if (isFailingOver(s) || s.cluster?.handingOver) return null; // the pause is part of that
      return bad("Writes are paused", "CLIENT PAUSE holds writes and decisions until its time is up. " +
        "CLIENT UNPAUSE ends a pause of writes sooner.");
    case "oom":
      return bad("Memory is full", "Decisions for new keys get OOM, while the limiters that exist go on. Raise maxmemory, " +
        `delete keys, or change maxmemory-policy: ${s.maxMemoryPolicy} cannot make room.`);
    default:
      return null; // being a replica is no fault, linkProblem tells of MASTERDOWN, and clusterProblems of CLUSTERDOWN
  }
}

/** @param {Snapshot} s @returns {boolean} */
function isFailingOver(s) {
  return s.failover !== "no-failover";
}

/** @param {Snapshot} s @returns {?Problem} */
function failoverProblem(s) {
  if (!isFailingOver(s)) return null;
  const advice = s.failover === "waiting-for-sync"
    ? "Writes and decisions wait until a replica has caught up. If this lasts, FAILOVER ABORT ends it."
    : "No write is taken until the replica has taken over. If this lasts, ask the replica for its ROLE, and use FAILOVER ABORT " +
      "only if it is still a replica, or there will be two primaries.";
  return bad("A failover is in progress", advice, s.link?.failure);
}

/** @param {Snapshot} s @returns {?Problem} */
function linkProblem(s) {
  if (!s.link || s.linkUp || isFailingOver(s) || isLinkChanging(s)) return null;
  if (s.cluster?.role === "replica") return shardLinkProblem(s.link, s.primary);
  const effect = s.obstacles?.includes("masterdown") ? "Reads get MASTERDOWN." : "Reads get old data.";
  switch (s.link.state) {
    case "sync":
      return warning("Receiving a snapshot", `${effect} Wait for the transfer from ${s.primary} to end.`);
    case "none":
      return bad("The link has stopped", `${effect} The replica will not try again by itself. ` +
        "Remove the cause, then give REPLICAOF again.", s.link.failure);
    default:
      return bad("The link is down", `${effect} The replica keeps trying. Check that ${s.primary} runs and can be reached, ` +
        "and masterauth. If the primary is gone for good, REPLICAOF NO ONE promotes this server.", s.link.failure);
  }
}

/**
 * In a shard, REPLICAOF is no remedy.
 * @param {Link} link @param {string} primary @returns {?Problem}
 */
function shardLinkProblem(link, primary) {
  switch (link.state) {
    case "sync":
      return null; // clusterProblems tells that it is syncing
    case "none":
      return bad("The link has stopped", "The replica will not try again by itself. Remove the cause, then restart it.", link.failure);
    default:
      return bad("The link is down", `The replica keeps trying. Check that ${primary} runs and can be reached, and masterauth.`, link.failure);
  }
}

/** @param {Snapshot} s @returns {?Problem} */
function slowProblem(s) {
  const explained = s.obstacles?.some((obstacle) => ["stopped", "loading", "busy"].includes(obstacle));
  if (s.data || explained) return null;
  return bad("Busy with a slow command", "It has held the keys for over a second, and requests wait. SLOWLOG GET names it once it ends.");
}

/** @param {Snapshot} s @returns {?Problem} */
function diskWarning(s) {
  if (s.obstacles?.includes("misconf")) return null;
  const remedy = "Free space in the data folder, or repair it.";
  if (s.logFailing) return warning("The log is failing", `Writes go on, but a restart would lose them. ${remedy}`, s.logFailure);
  if (s.saveFailing) return warning("The last snapshot failed", `${remedy} Then BGSAVE tries again.`, s.saveFailure);
  if (s.logOn && s.data?.rewriteFailed) return warning("The log cannot be compacted", `It keeps growing. ${remedy}`);
  return null;
}

/** @param {string} what @param {Files | undefined} files @returns {?Problem} */
function filesWarning(what, files) {
  if (!files?.failure) return null;
  return warning(`${what} cannot be loaded`, `Version ${files.version} stays in force, but the server would not start again. ` +
    "Mend the file, and it is loaded by itself.", files.failure);
}

/** @param {Snapshot} s @returns {?Problem} */
function replicaWarning(s) {
  const silent = s.replicaList?.find(isSilent);
  if (!silent) return null;
  return warning("A replica is silent", `${silent.address} has not been heard from for ${duration(silent.lagSeconds)}, ` +
    "and a failover to it would lose writes. Check its machine and the network.");
}

/** @param {Snapshot} s @returns {?Problem} */
function filterWarning(s) {
  if (!s.data?.filters?.some((filter) => filter.full)) return null;
  return warning("A filter is full", "It refuses new items, and is marked below. " +
    "Raise bf-max-filter-size if that is what stops it, or else move to a larger filter.");
}
