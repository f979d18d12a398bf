// What the tests share. languages_test.go starts a server with a frozen clock and passes its URL.
import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { Redis } from "ioredis";
import { createClient } from "redis";

/** @typedef {import("node:test").TestContext} TestContext */
/** @typedef {(key: string) => Promise<boolean>} Attempt Asks for one permit. */

export const url = process.argv[2];
assert.ok(url, "run this through `go test`, which starts the server");

export const limit = 10;
export const windowMs = 60_000;
/** The options of a test that waits for something that the server should send at once. */
export const patience = { timeout: 20_000 };

/**
 * @param {TestContext} t
 * @returns {Redis}
 */
export function connectIoredis(t) {
  const client = new Redis(url);
  t.after(() => client.disconnect());
  return client;
}

/**
 * @param {TestContext} t
 * @returns {Promise<ReturnType<typeof createClient>>}
 */
export function connectNodeRedis(t) {
  const client = createClient({ url });
  t.after(() => client.destroy());
  return client.connect();
}

/**
 * Moves the server's clock.
 * @param {TestContext} t
 * @param {number} ms
 * @returns {Promise<void>}
 */
export async function advance(t, ms) {
  await connectIoredis(t).call("CL.CLOCK", "ADVANCE", ms);
}

/**
 * Waits for what a library does in the background, until the test's timeout.
 * @param {TestContext} t
 * @param {() => Promise<boolean>} happened
 * @returns {Promise<void>}
 */
export async function until(t, happened) {
  while (!(await happened())) {
    await setTimeout(5, undefined, { signal: t.signal });
  }
}

/**
 * Has several clients compete for far more permits than there are, and counts those granted.
 * @param {Attempt[]} attempts
 * @param {string} key
 * @returns {Promise<number>}
 */
export async function granted(attempts, key) {
  const requests = attempts.flatMap((attempt) => Array.from({ length: 2 * limit }, () => attempt(key)));
  return (await Promise.all(requests)).filter(Boolean).length;
}

/**
 * Checks a limiter that is full again one window after it was spent.
 * @param {TestContext} t
 * @param {() => Attempt | Promise<Attempt>} newAttempt Makes a limiter on a new connection.
 * @returns {Promise<void>}
 */
export async function assertLimits(t, newAttempt) {
  const attempts = await Promise.all(Array.from({ length: 4 }, newAttempt));
  assert.equal(await granted(attempts, t.name), limit, "at first");
  assert.equal(await granted(attempts, `${t.name}:other`), limit, "on another key");
  await advance(t, windowMs / limit / 2);
  assert.equal(await granted(attempts, t.name), 0, "a moment later");
  await advance(t, windowMs);
  assert.equal(await granted(attempts, t.name), limit, "a window later");
}
