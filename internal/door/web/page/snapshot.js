// @ts-check
// Fetches status.json, whose fields docs/monitoring.md describes.

/**
 * @typedef {{key: string, db: number, refusals: number}} Refused
 * @typedef {{key: string, db: number, items: number, capacity: number, firstCapacity: number, layers: number, size: number,
 *   scales: boolean, canGrow: boolean, full: boolean, errorRate: number, wantedErrorRate: number}} Filter
 * @typedef {{keys: number, expired: number, lastSave: number, unsaved: number, logSize: number,
 *   rewriteFailed: boolean, filters: ?Filter[], moreFilters: boolean}} Data
 * @typedef {{state: string, downSeconds: number, quietSeconds: number, failure: string}} Link
 * @typedef {{address: string, state: string, lagBytes: number, lagSeconds: number}} Replica
 * @typedef {{id: string, address: string, state: string, self: boolean}} ClusterNode
 * @typedef {{slots: number, ranges: string, primary: ClusterNode, replicas: ?ClusterNode[]}} Shard
 * @typedef {{from: number, to: number, slots: number, failure: string, failures: number}} Move
 * @typedef {{usesEtcd: boolean, hasLease: boolean, etcdFailure: string, role: string, servedSlots: number, fenced: boolean,
 *   handingOver: boolean, shards: ?Shard[], spares: ?ClusterNode[], move: ?Move}} Cluster
 * @typedef {{from: number, to: number, allowed: number, refused: number, failed: number}} Interval
 * @typedef {{version: string, runId: string, uptime: number, obstacles: ?string[], clients: number,
 *   allowed: number, refused: number, failed: Record<string, number>, history: ?Interval[],
 *   memory: number, maxMemory: number, policy: string, evicted: number, loading: boolean,
 *   logOn: boolean, logFailing: boolean, logFailure: string, saveOn: boolean, saveFailing: boolean, saveFailure: string,
 *   primary: string, linkUp: boolean, link: ?Link, replicaList: ?Replica[], goodReplicas: number, minReplicas: number,
 *   failover: string, cluster?: Cluster, top: ?Refused[], data: ?Data}} Snapshot
 */

const timeoutMillis = 5000;

/** @returns {Promise<Snapshot | string>} the snapshot, or else a sentence on why there is none */
export async function fetchSnapshot() {
  // Built from the origin, because fetch refuses an address with a password in it.
  const address = new URL("status.json", location.origin + location.pathname);
  const signal = AbortSignal.timeout(timeoutMillis);
  try {
    const response = await fetch(address, { signal });
    if (response.ok) return await response.json();
    const isDenial = response.status === 401 || response.status === 403;
    return isDenial ? await response.text() : `The answer has HTTP status ${response.status}, perhaps from a proxy.`;
  } catch {
    if (signal.aborted) return `The server has not answered in ${timeoutMillis / 1000} s. Check its machine and the network.`;
    return "The server cannot be reached. Check that it is running, and the network.";
  }
}
