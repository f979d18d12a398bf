// @ts-check
// One thing that is wrong.

/**
 * @typedef {object} Problem
 * @property {"bad" | "warning"} level bad if decisions fail or wait, or a replica falls behind for good
 * @property {string} title
 * @property {string} advice
 * @property {string} [cause] in the server's own words
 */

/** @param {string} title @param {string} advice @param {string} [cause] @returns {Problem} */
export function bad(title, advice, cause) {
  return { level: "bad", title, advice, cause };
}

/** @param {string} title @param {string} advice @param {string} [cause] @returns {Problem} */
export function warning(title, advice, cause) {
  return { level: "warning", title, advice, cause };
}
