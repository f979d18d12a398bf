// The child's side of cluster_child_test.go.
import { createInterface } from "node:readline";

/**
 * @typedef {object} Operations Those of clusterClient, in cluster_clients_test.go.
 * @property {() => Promise<void>} connect
 * @property {(key: string) => Promise<number>} increment
 * @property {(key: string, words: string[]) => Promise<unknown>} limit
 * @property {(keys: string[]) => Promise<unknown[]>} pipeline
 * @property {(keys: string[]) => Promise<unknown[]>} transaction
 * @property {(source: string, keys: string[]) => Promise<unknown>} script
 * @property {(channel: string) => Promise<unknown>} subscribe
 * @property {(channel: string, text: string) => Promise<unknown>} publish
 */

/** @type {string[]} */
export const urls = process.argv.slice(2).map((address) => `redis://${address}`);

/**
 * @param {object} fields
 * @returns {void}
 */
function report(fields) {
  console.log(JSON.stringify(fields));
}

/**
 * @param {string} channel
 * @param {string} text
 * @returns {void}
 */
export function hear(channel, text) {
  report({ channel, text });
}

/**
 * @param {Operations} operations
 * @returns {void}
 */
export function serve(operations) {
  const requests = createInterface({ input: process.stdin });
  requests.on("close", () => process.exit());
  requests.on("line", async (line) => {
    const { id, operation, args } = JSON.parse(line);
    try {
      const result = await operations[operation](...args);
      report({ id, result });
    } catch (error) {
      report({ id, error: `${error.constructor.name}: ${error.message}` });
    }
  });
}
