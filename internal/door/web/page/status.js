// @ts-check
// Polls status.json and draws it. Names of keys only ever become text nodes.

/**
 * @typedef {{key: string, db: number, refusals: number}} Refused
 * @typedef {{key: string, db: number, items: number, capacity: number, size: number, scales: boolean, errorRate: number}} Filter
 * @typedef {{keys: number, expired: number, lastSave: number, unsaved: number, logSize: number,
 *   rewriteFailed: boolean, filters: ?Filter[], moreFilters: boolean}} Data
 * @typedef {{version: string, uptime: number, unready: string, clients: number, allowed: number, refused: number,
 *   memory: number, maxMemory: number, evicted: number,
 *   logOn: boolean, logFailing: boolean, saveFailing: boolean,
 *   primary: string, linkUp: boolean, replicas: number, top: ?Refused[], data: ?Data}} Snapshot
 * @typedef {{uptime: number, allowed: number, refused: number}} Rates
 * @typedef {string | Node} Content
 */

const pollMillis = 1000;
const timeoutMillis = 5000;
const chartSeconds = 60;

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 }).format;
const compact = new Intl.NumberFormat("en", { notation: "compact" }).format;
const percent = new Intl.NumberFormat("en", { style: "percent", maximumSignificantDigits: 2 }).format;

/** @param {number} n @returns {string} */
function bytes(n) {
  const power = Math.min(Math.floor(Math.log2(Math.max(n, 1)) / 10), 4);
  return `${(n / 1024 ** power).toFixed(power ? 1 : 0)} ${["B", "KB", "MB", "GB", "TB"][power]}`;
}

/** @param {number} seconds @returns {string} */
function duration(seconds) {
  if (seconds < 120) return `${whole(seconds)} s`;
  if (seconds < 7200) return `${whole(seconds / 60)} min`;
  return seconds < 172800 ? `${whole(seconds / 3600)} h` : `${whole(seconds / 86400)} days`;
}

/** @param {string} id @returns {HTMLElement} */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} tag @param {string} className @param {Content[]} children @returns {HTMLElement} */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/**
 * Replaces only the cells that changed, so that a name can be selected and copied.
 * @param {string} id @param {Content[][]} rows
 */
function fillTable(id, rows) {
  const body = /** @type {HTMLTableSectionElement} */ (byId(id));
  while (body.rows.length > rows.length) body.deleteRow(-1);
  rows.forEach((contents, i) => {
    const row = body.rows[i] ?? body.insertRow();
    contents.forEach((content, j) => {
      const old = row.cells[j] ?? row.insertCell();
      const cell = element("td", "", content);
      if (!cell.isEqualNode(old)) old.replaceWith(cell);
    });
  });
}

/** @param {string} text @param {boolean} good */
function showState(text, good) {
  byId("state").className = good ? "good" : "bad";
  if (byId("state").textContent !== text) byId("state").textContent = text;
}

/** @param {Rates[]} points */
function drawChart(points) {
  const latest = points.at(-1);
  const peak = Math.max(2, ...points.flatMap((p) => [p.allowed, p.refused]));
  const step = 2 * 10 ** Math.floor(Math.log10(peak / 2));
  const top = Math.ceil(peak / step) * step;
  byId("scale-top").textContent = compact(top);
  byId("scale-middle").textContent = compact(top / 2);
  for (const result of /** @type {const} */ (["allowed", "refused"])) {
    const line = latest ? points.map((p) => `${chartSeconds + p.uptime - latest.uptime},${100 - (100 * p[result]) / top}`) : [];
    byId(`${result}-line`).setAttribute("points", line.join(" "));
    byId(`${result}-rate`).textContent = latest ? whole(latest[result]) : "–";
  }
}

/** @param {Refused[]} top */
function showRefused(top) {
  fillTable("top", top.map((r) => [element("span", "key", r.key), String(r.db), whole(r.refusals)]));
  byId("top-note").textContent = top.length ? "Under heavy load these are estimates." : "Nothing has been refused.";
}

/** @param {Data} data */
function showFilters(data) {
  const filters = data.filters ?? [];
  fillTable("filters", filters.map((f) => {
    const bar = document.createElement("progress");
    bar.value = f.items / f.capacity;
    return [
      element("span", "key", f.key), String(f.db),
      element("span", "", bar, element("span", "share", `${Math.floor((100 * f.items) / f.capacity)}%`)),
      whole(f.items), whole(f.capacity), f.scales ? "grows" : "refuses items",
      f.errorRate > 0 && f.errorRate < 1e-6 ? "under 0.0001%" : percent(f.errorRate), bytes(f.size),
    ];
  }));
  const none = filters.length ? "" : "There are no filters.";
  byId("filters-note").textContent = data.moreFilters ? "These are the largest that were found. There may be more." : none;
}

/** @param {Snapshot} s */
function showHealth(s) {
  /** @type {(failing: boolean) => HTMLElement} */
  const health = (failing) => (failing ? element("b", "bad", "failing") : element("span", "good", "ok"));
  /** @type {(show: (data: Data) => Content) => Content} */
  const fromData = (show) => (s.data ? show(s.data) : "–");
  fillTable("health", [
    ["Memory in keys", s.maxMemory ? `${bytes(s.memory)} of ${bytes(s.maxMemory)}` : bytes(s.memory)],
    ["Keys", fromData((d) => whole(d.keys))],
    ["Keys expired / evicted", fromData((d) => `${whole(d.expired)} / ${whole(s.evicted)}`)],
    ["Clients", whole(s.clients)],
    s.primary ? [`Link to ${s.primary}`, health(!s.linkUp)] : ["Replicas", whole(s.replicas)],
    ["Log", s.logOn ? health(s.logFailing) : "off"],
    ["Log size", fromData((d) => bytes(d.logSize))],
    ["Log compaction", s.logOn ? fromData((d) => health(d.rewriteFailed)) : "off"],
    ["Snapshots", health(s.saveFailing)],
    ["Last snapshot, or start", fromData((d) => new Date(d.lastSave * 1000).toLocaleString())],
    ["Changes since then", fromData((d) => whole(d.unsaved))],
  ]);
}

/** @param {Snapshot} s */
function show(s) {
  if (s.unready) showState(`Not ready: ${s.unready}`, false);
  else showState(s.data ? "Ready" : "Busy with a slow command", s.data !== null);
  byId("about").textContent = `${s.version} · up ${duration(s.uptime)}`;
  byId("totals").textContent = `Since the start: ${whole(s.allowed)} allowed, ${whole(s.refused)} refused`;
  showRefused(s.top ?? []);
  showHealth(s);
  if (s.data) showFilters(s.data);
}

/** @param {Rates[]} points @param {?Snapshot} before @param {Snapshot} s @returns {Rates[]} */
function withRates(points, before, s) {
  const restarted = before && (s.uptime <= before.uptime || s.allowed < before.allowed || s.refused < before.refused);
  if (!before || restarted) return [];
  const seconds = s.uptime - before.uptime;
  const rates = { uptime: s.uptime, allowed: (s.allowed - before.allowed) / seconds, refused: (s.refused - before.refused) / seconds };
  return [...points.filter((p) => s.uptime - p.uptime <= chartSeconds), rates];
}

/** @param {Rates[]} points @param {?Snapshot} before */
async function poll(points, before) {
  try {
    // Built from the origin, because fetch refuses an address with a password in it.
    const address = new URL("status.json", location.origin + location.pathname);
    const response = await fetch(address, { signal: AbortSignal.timeout(timeoutMillis) });
    if (!response.ok) throw new Error(await response.text());
    /** @type {Snapshot} */
    const snapshot = await response.json();
    points = withRates(points, before, snapshot);
    before = snapshot;
    show(snapshot);
    drawChart(points);
    document.body.classList.remove("stale");
  } catch (error) {
    showState(`No data: ${error instanceof Error ? error.message : error}`, false);
    document.body.classList.add("stale");
  }
  setTimeout(() => poll(points, before), pollMillis);
}

poll([], null);
