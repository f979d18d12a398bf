// @ts-check
// Turns numbers and lists into text.

export const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 }).format;
export const compact = new Intl.NumberFormat("en", { notation: "compact" }).format;
const inPercent = new Intl.NumberFormat("en", { style: "percent", maximumSignificantDigits: 2 }).format;

/** @param {number} share @returns {string} */
export function percent(share) {
  return share > 0 && share < 1e-6 ? "under 0.0001%" : inPercent(share);
}

/** @param {number} n @returns {string} */
export function bytes(n) {
  const power = Math.min(Math.floor(Math.log2(Math.max(n, 1)) / 10), 4);
  return `${(n / 1024 ** power).toFixed(power ? 1 : 0)} ${["B", "KB", "MB", "GB", "TB"][power]}`;
}

/** @param {number} seconds @returns {string} */
export function duration(seconds) {
  if (seconds < 120) return `${whole(seconds)} s`;
  if (seconds < 7200) return `${whole(seconds / 60)} min`;
  return seconds < 172800 ? `${whole(seconds / 3600)} h` : `${whole(seconds / 86400)} days`;
}

/** @type {[number, string][]} */
const unitsOfTime = [[86400000, "d"], [3600000, "h"], [60000, "min"], [1000, "s"]];

/**
 * For a setting, which rounding would misstate.
 * @param {number} millis @returns {string}
 */
export function exactDuration(millis) {
  const [length, name] = unitsOfTime.find(([unit]) => millis % unit === 0) ?? [1, "ms"];
  return `${whole(millis / length)} ${name}`;
}

/** @param {string[]} names @returns {string} */
export function few(names) {
  const shown = 3;
  const more = names.length > shown ? ` and ${whole(names.length - shown)} more` : "";
  return names.slice(0, shown).join(", ") + more;
}
