// @ts-check
// The ports for proxies, and the limits in ratelimit's files.

import { byId, fillTable, setText } from "./dom.js";
import { inForce, ownerName, tallyRow } from "./files.js";
import { whole } from "./format.js";

/**
 * @import {Content} from "./dom.js"
 * @import {Gateway, Ratelimit, Route, Snapshot} from "./snapshot.js"
 */

/** @type {Record<string, string>} */
const routeNames = { check: "/check", json: "/json", grpc: "gRPC" };

/** @param {Snapshot} s */
export function showGateway(s) {
  byId("gateway").hidden = !s.gateway && !s.ratelimit;
  setText("gateway-connections", s.gateway ? connections(s.gateway, Boolean(s.cluster)) : "No gateway port is open.");
  fillTable("routes", s.gateway?.routes.map(routeRow) ?? []);
  byId("ratelimit").hidden = !s.ratelimit;
  if (s.ratelimit) showLimits(s.ratelimit);
}

/** @param {Gateway} g @param {boolean} inCluster @returns {string} */
function connections(g, inCluster) {
  const forwarded = inCluster ? ` Decisions forwarded to other nodes: ${whole(g.forwarded)}.` : "";
  return `Connections: ${whole(g.connections)} open, ${whole(g.rejectedForAccess)} turned away for lack of access, ` +
    `${whole(g.rejectedForCapacity)} for lack of room.${forwarded}`;
}

/** @param {Route} route @returns {Content[]} */
function routeRow(route) {
  return [routeNames[route.name] ?? route.name, whole(route.allowed), whole(route.refused), whole(route.invalid), whole(route.failed)];
}

/** @param {Ratelimit} files */
function showLimits(files) {
  const domains = files.domains ?? [];
  setText("ratelimit-version", inForce(files));
  fillTable("limits", domains.flatMap((domain) => [[ownerName(domain.name)], ...domain.limits.map(tallyRow)]));
  setText("limits-note", note(domains.flatMap((domain) => domain.limits).length, files.moreLimits));
}

/** @param {number} shown @param {number} more @returns {string} */
function note(shown, more) {
  if (shown === 0) return "The files have no limits.";
  const busiest = more ? ` These are the ${shown} busiest of ${whole(shown + more)} limits.` : "";
  return `A limit counts the descriptors that matched it. A shadow refusal stops nothing.${busiest}`;
}
