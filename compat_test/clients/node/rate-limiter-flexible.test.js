import assert from "node:assert/strict";
import { test } from "node:test";
import { RateLimiterRedis, RateLimiterRes } from "rate-limiter-flexible";
import { advance, assertLimits, connectIoredis, connectNodeRedis, granted, limit, windowMs } from "./support.js";

const rule = { points: limit, duration: windowMs / 1000 };
const stores = {
  ioredis: async (t) => ({ storeClient: connectIoredis(t) }),
  "node-redis": async (t) => ({ storeClient: await connectNodeRedis(t), useRedisPackage: true }),
};

/**
 * The library rejects both for a refusal and for a failure. Only the first is an answer.
 * @param {RateLimiterRedis} limiter
 * @returns {import("./support.js").Attempt}
 */
function consume(limiter) {
  return (key) =>
    limiter.consume(key).then(
      () => true,
      (reason) => (reason instanceof RateLimiterRes ? false : Promise.reject(reason)),
    );
}

for (const [name, newStore] of Object.entries(stores)) {
  test(`consume on ${name}`, (t) =>
    assertLimits(t, async () => consume(new RateLimiterRedis({ ...rule, ...(await newStore(t)) }))));

  test(`block and delete on ${name}`, async (t) => {
    const limiter = new RateLimiterRedis({ ...rule, ...(await newStore(t)) });
    await limiter.block(t.name, 3 * rule.duration);
    await advance(t, 2 * windowMs);
    assert.equal(await granted([consume(limiter)], t.name), 0);
    assert.equal((await limiter.get(t.name)).msBeforeNext, windowMs);
    assert.equal(await limiter.delete(t.name), true);
    assert.equal(await granted([consume(limiter)], t.name), limit);
  });
}
