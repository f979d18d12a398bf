import assert from "node:assert/strict";
import { test } from "node:test";
import Lock from "ioredfour";
import { advance, connectIoredis, granted, patience, until, windowMs } from "./support.js";

/**
 * @param {import("./support.js").TestContext} t
 * @returns {Lock}
 */
function newLock(t) {
  const lock = new Lock({ redis: connectIoredis(t), namespace: t.name });
  t.after(() => lock._redisSubscriber.disconnect()); // the library has no way to close it
  return lock;
}

test("one holder until expiry", patience, async (t) => {
  const attempts = [newLock(t), newLock(t)].map((lock) => async (key) => (await lock.acquireLock(key, windowMs)).success);
  assert.equal(await granted(attempts, "job"), 1);
  await advance(t, windowMs - 1);
  assert.equal(await granted(attempts, "job"), 0);
  await advance(t, 1);
  assert.equal(await granted(attempts, "job"), 1);
});

// Left alone, the waiter would try again only when the lock expires, long after the test's timeout.
test("a release wakes the waiter", patience, async (t) => {
  const [holder, waiter, observer] = [newLock(t), newLock(t), connectIoredis(t)];
  await until(t, async () => (await observer.pubsub("NUMSUB", `${t.name}-release`))[1] === 2);
  const held = await holder.acquireLock("job", windowMs);
  const waiting = waiter.waitAcquireLock("job", windowMs, 0);
  // This follows the waiter's first attempt on its connection, so that one has been refused too.
  assert.equal((await waiter.acquireLock("job", windowMs)).success, false);
  assert.equal((await holder.releaseLock(held)).result, "released");
  assert.equal((await waiting).success, true);
  assert.equal((await holder.releaseLock(held)).result, "conflict");
});
