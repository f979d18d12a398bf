import { createCluster } from "redis";
import { hear, serve, urls } from "./serve.js";

const client = createCluster({ rootNodes: urls.map((url) => ({ url })) });
// Without a listener, a node that cannot be reached would end the process.
client.on("error", (error) => console.error(`node-redis: ${error.message}`));

serve({
  connect: async () => {
    await client.connect();
  },
  increment: (key) => client.incr(key),
  limit: (key, words) => client.sendCommand(key, false, words),
  // It pipelines the commands of one tick.
  pipeline: (keys) => Promise.all(keys.map((key) => client.incr(key))),
  transaction: (keys) => keys.reduce((batch, key) => batch.incr(key), client.multi()).exec(),
  script: (source, keys) => client.eval(source, { keys }),
  subscribe: (channel) => client.sSubscribe(channel, (text) => hear(channel, text)),
  publish: (channel, text) => client.sPublish(channel, text),
});
