import { Cluster } from "ioredis";
import { hear, serve, urls } from "./serve.js";

const client = new Cluster(urls);
// Shard channels need this option, which the client under load is to do without.
const subscriber = new Cluster(urls, { shardedSubscribers: true });
subscriber.on("smessage", hear);

/**
 * @param {import("ioredis").ChainableCommander} batch
 * @param {string[]} keys
 * @returns {Promise<unknown[]>}
 */
async function incrementIn(batch, keys) {
  keys.forEach((key) => batch.incr(key));
  const replies = await batch.exec();
  return replies.map(([error, count]) => {
    if (error) throw error;
    return count;
  });
}

serve({
  connect: async () => {
    await Promise.all([client.ping(), subscriber.ping()]);
  },
  increment: (key) => client.incr(key),
  limit: (_key, words) => client.call(...words),
  pipeline: (keys) => incrementIn(client.pipeline(), keys),
  transaction: (keys) => incrementIn(client.multi(), keys),
  script: (source, keys) => client.eval(source, keys.length, ...keys),
  subscribe: (channel) => subscriber.ssubscribe(channel),
  publish: (channel, text) => client.spublish(channel, text),
});
