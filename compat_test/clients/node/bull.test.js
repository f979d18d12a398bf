import assert from "node:assert/strict";
import { test } from "node:test";
import Queue from "bull";
import { advance, connectIoredis, limit, patience, until, url, windowMs } from "./support.js";

/**
 * Its worker's pop and timers outlast the test, so only the server can wake it.
 * @param {import("./support.js").TestContext} t
 * @param {Queue.QueueOptions} [options]
 * @returns {Queue.Queue}
 */
function newQueue(t, options) {
  const queue = new Queue(t.name, url, { ...options, settings: { drainDelay: 3600, guardInterval: 3600_000 } });
  const errors = [];
  queue.on("error", (error) => errors.push(error));
  t.after(async () => {
    await queue.close(true);
    assert.deepEqual(errors, []);
  });
  return queue;
}

/**
 * @param {import("./support.js").TestContext} t
 * @returns {Promise<void>}
 */
function untilWorkerIsBlocked(t) {
  const observer = connectIoredis(t);
  return until(t, async () => / flags=b .* cmd=brpoplpush /.test(await observer.client("LIST")));
}

test("a job wakes the worker", patience, async (t) => {
  const [worker, producer] = [newQueue(t), newQueue(t)];
  worker.process(async (job) => job.data.n * 2);
  for (const n of [1, 2, 3]) {
    await untilWorkerIsBlocked(t);
    const job = await producer.add({ n });
    assert.equal(await job.finished(), n * 2);
  }
  assert.equal(await producer.getCompletedCount(), 3);
});

test("priorities", patience, async (t) => {
  const queue = newQueue(t);
  const jobs = await queue.addBulk([3, 1, 4, 2].map((priority) => ({ opts: { priority } })));
  const order = [];
  queue.process(async (job) => order.push(job.opts.priority));
  await until(t, async () => (await queue.getCompletedCount()) === jobs.length);
  assert.deepEqual(order, [1, 2, 3, 4]);
});

test("a limiter", patience, async (t) => {
  const queue = newQueue(t, { limiter: { max: limit, duration: windowMs } });
  const excess = 3;
  queue.process(async () => {});
  await queue.addBulk(Array.from({ length: limit + excess }, () => ({})));
  await until(t, async () => (await queue.getJobCountByTypes(["completed", "delayed"])) === limit + excess);
  assert.equal(await queue.getCompletedCount(), limit);

  await advance(t, windowMs);
  await untilWorkerIsBlocked(t);
  // Bull would do this itself, but by the real clock.
  await Promise.all((await queue.getDelayed()).map((job) => job.promote()));
  await until(t, async () => (await queue.getCompletedCount()) === limit + excess);
});
