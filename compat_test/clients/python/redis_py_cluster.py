"""redis-py as a clusterClient of cluster_clients_test.go."""

import sys
import time
from contextlib import closing, suppress
from threading import Thread

from redis.cluster import ClusterNode, ClusterPipeline, RedisCluster
from redis.exceptions import RedisClusterException, RedisError

from serve import hear, serve

RESUBSCRIBE_PAUSE_SECONDS = 0.05


def node_at(address: str) -> ClusterNode:
    host, port = address.split(":")
    return ClusterNode(host, int(port))


def increment_in(batch: ClusterPipeline, keys: list[str]) -> list[int]:
    for key in keys:
        batch.incr(key)
    return batch.execute()


class Operations:
    client: RedisCluster

    def connect(self) -> None:
        self.client = RedisCluster(startup_nodes=[node_at(address) for address in sys.argv[1:]])

    def increment(self, key: str) -> int:
        return self.client.incr(key)

    def limit(self, _key: str, words: list[str]) -> list[int]:
        return self.client.execute_command(*words)

    def pipeline(self, keys: list[str]) -> list[int]:
        return increment_in(self.client.pipeline(), keys)

    def transaction(self, keys: list[str]) -> list[int]:
        return increment_in(self.client.pipeline(transaction=True), keys)

    def script(self, source: str, keys: list[str]) -> list[int]:
        return self.client.eval(source, len(keys), *keys)

    def subscribe(self, channel: str) -> None:
        Thread(target=self._keep_listening, args=[channel], daemon=True).start()

    def publish(self, channel: str, text: str) -> None:
        self.client.spublish(channel, text)

    def _keep_listening(self, channel: str) -> None:
        """redis-py does not follow a channel to another node."""
        while True:
            with suppress(RedisError, RedisClusterException):
                self._listen_until_dropped(channel)
            time.sleep(RESUBSCRIBE_PAUSE_SECONDS)

    def _listen_until_dropped(self, channel: str) -> None:
        node = self.client.get_node_from_key(channel)
        with closing(self.client.get_redis_connection(node).pubsub()) as subscription:
            subscription.ssubscribe(channel)
            for event in subscription.listen():
                if event["type"] == "sunsubscribe":
                    return
                if event["type"] == "smessage":
                    hear(channel, event["data"].decode())


serve(Operations())
