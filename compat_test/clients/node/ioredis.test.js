import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { assertLimits, connectIoredis, limit, windowMs } from "./support.js";

test("CL.THROTTLE", (t) =>
  assertLimits(t, () => {
    const client = connectIoredis(t);
    return async (key) => (await client.call("CL.THROTTLE", key, limit - 1, limit, windowMs / 1000))[0] === 0;
  }));

// ioredis sends EVAL once, and from then on only EVALSHA.
test("a sliding log in a defined command", (t) => {
  const lua = `
    local time = redis.call('TIME')
    local now = time[1] * 1000 + math.floor(time[2] / 1000)
    redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now - ARGV[2])
    if redis.call('ZCARD', KEYS[1]) >= tonumber(ARGV[1]) then return 0 end
    return redis.call('ZADD', KEYS[1], now, ARGV[3])`;
  let requests = 0;
  return assertLimits(t, () => {
    const client = connectIoredis(t);
    client.defineCommand("admit", { numberOfKeys: 1, lua });
    return async (key) => (await client.admit(key, limit, windowMs, requests++)) === 1;
  });
});

test("pub/sub", async (t) => {
  const subscriber = connectIoredis(t);
  await subscriber.subscribe("limits");
  const message = once(subscriber, "message");
  assert.equal(await connectIoredis(t).publish("limits", "raised"), 1);
  assert.deepEqual(await message, ["limits", "raised"]);
});
