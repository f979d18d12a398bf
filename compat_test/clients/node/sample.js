// Lets rate-limiter-flexible create a key and then use it, for the benchmark to record what it sends.
//
//     node sample.js ADDRESS NAME KEY
import { Redis } from "ioredis";
import { RateLimiterRedis } from "rate-limiter-flexible";
import { createClient } from "redis";

const [address, name, key] = process.argv.slice(2);
const url = `redis://${address}`;
const stores = {
  "flexible-ioredis": async () => ({ storeClient: new Redis(url) }),
  "flexible-node-redis": async () => ({ storeClient: await createClient({ url }).connect(), useRedisPackage: true }),
};
if (!address || !key || !Object.hasOwn(stores, name)) {
  throw new Error(`usage: node sample.js ADDRESS ${Object.keys(stores).join("|")} KEY`);
}

const store = await stores[name]();
const limiter = new RateLimiterRedis({ points: 1_000_000, duration: 3600, ...store });
await limiter.consume(key);
await limiter.consume(key);
await store.storeClient.quit();
