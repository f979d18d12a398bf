// @ts-check
// Fetches status.json, whose fields docs/monitoring.md describes.

import { fetchJSON } from "./request.js";

/**
 * @typedef {{key: string, db: number, refusals: number}} Refused
 * @typedef {{key: string, db: number, items: number, capacity: number, firstCapacity: number, layers: number, size: number,
 *   scales: boolean, canGrow: boolean, full: boolean, errorRate: number, wantedErrorRate: number}} Filter
 * @typedef {{key: string, db: number, windowMs: number, errorRate: number, items: number, size: number, resetAfterMs: number}} SeenKey
 * @typedef {{new: number, seen: number, failedForMemory: number, failedForSize: number}} SeenCounts
 * @typedef {{keys: number, expired: number, lastSave: number, unsaved: number, logSize: number,
 *   rewriteFailed: boolean, filters: ?Filter[], moreFilters: boolean, seenKeys: ?SeenKey[], moreSeenKeys: boolean}} Data
 * @typedef {{state: string, downSeconds: number, quietSeconds: number, failure: string}} Link
 * @typedef {{address: string, state: string, lagBytes: number, lagSeconds: number}} Replica
 * @typedef {{id: string, address: string, state: string, self: boolean}} ClusterNode
 * @typedef {{slots: number, ranges: string, primary: ClusterNode, replicas: ?ClusterNode[]}} Shard
 * @typedef {{from: number, to: number, slots: number, failure: string, failures: number}} Move
 * @typedef {{usesEtcd: boolean, hasLease: boolean, etcdFailure: string, role: string, servedSlots: number, fenced: boolean,
 *   handingOver: boolean, shards: ?Shard[], spares: ?ClusterNode[], move: ?Move}} Cluster
 * @typedef {{name: string, rule?: string, allowed: number, refused: number, shadowRefused: number}} Tally
 * @typedef {Tally & {rules: Tally[]}} Policy
 * @typedef {{path: string, version: string, loadedAt: number, failure: string}} Files
 * @typedef {Files & {policies: ?Policy[]}} PolicyFile
 * @typedef {{name: string, limits: Tally[]}} Domain
 * @typedef {Files & {domains: ?Domain[], moreDomains: number, moreLimits: number}} Ratelimit
 * @typedef {{name: string, allowed: number, refused: number, invalid: number, failed: number}} Route
 * @typedef {{routes: Route[], connections: number, rejectedForAccess: number, rejectedForCapacity: number, forwarded: number}} Gateway
 * @typedef {{from: number, to: number, allowed: number, refused: number, failed: number}} Interval
 * @typedef {{version: string, runId: string, uptime: number, obstacles: ?string[], clients: number,
 *   allowed: number, refused: number, shadowRefused: number, failed: Record<string, number>, history: ?Interval[],
 *   memory: number, maxMemory: number, maxMemoryPolicy: string, evicted: number, loading: boolean,
 *   logOn: boolean, logFailing: boolean, logFailure: string, saveOn: boolean, saveFailing: boolean, saveFailure: string,
 *   primary: string, linkUp: boolean, link: ?Link, replicaList: ?Replica[], goodReplicas: number, minReplicas: number,
 *   failover: string, cluster?: Cluster, policyFile?: PolicyFile, ratelimit?: Ratelimit, gateway?: Gateway,
 *   seen: SeenCounts, top: ?Refused[], data: ?Data}} Snapshot
 */

/** @returns {Promise<Snapshot | string>} the snapshot, or else a sentence on why there is none */
export function fetchSnapshot() {
  return fetchJSON("status.json");
}
