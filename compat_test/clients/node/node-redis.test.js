import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { test } from "node:test";
import { assertLimits, connectNodeRedis, limit, windowMs } from "./support.js";

test("CL.THROTTLE", (t) =>
  assertLimits(t, async () => {
    const client = await connectNodeRedis(t);
    const rule = [limit - 1, limit, windowMs / 1000].map(String);
    return async (key) => (await client.sendCommand(["CL.THROTTLE", key, ...rule]))[0] === 0;
  }));

test("a counter in a transaction", (t) =>
  assertLimits(t, async () => {
    const client = await connectNodeRedis(t);
    return async (key) => (await client.multi().hIncrBy(key, "used", 1).pExpire(key, windowMs, "NX").exec())[0] <= limit;
  }));

test("a Bloom filter", async (t) => {
  const { bf } = await connectNodeRedis(t);
  await bf.reserve("seen", 0.001, 1000);
  assert.deepEqual(await bf.mAdd("seen", ["a", "b", "a"]), [true, true, false]);
  assert.deepEqual(await bf.mExists("seen", ["a", "c"]), [true, false]);
  assert.equal((await bf.info("seen"))["Number of items inserted"], 2);
});

test("pub/sub", async (t) => {
  const [subscriber, publisher] = [await connectNodeRedis(t), await connectNodeRedis(t)];
  const inbox = new EventEmitter();
  await subscriber.pSubscribe("limits.*", (text, channel) => inbox.emit("message", channel, text));
  const message = once(inbox, "message");
  assert.equal(await publisher.publish("limits.api", "raised"), 1);
  assert.deepEqual(await message, ["limits.api", "raised"]);
});
