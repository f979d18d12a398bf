# Prometheus alert rules: see docs/alerts.md.
# A primary and its replicas, or a whole cluster, are one scrape job, whose name begins with "cellserver".
# Every "for" is longer than a hand-over, whose pause may last 30 seconds.
groups:
  - name: cellserver
    rules:
      - alert: CellserverNotScraped
        expr: absent(up{job=~"cellserver.*"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Prometheus has no cellserver target, so an outage would go unnoticed.
          description: Scrape each server's http-port, in a job whose name begins with "cellserver".

      - alert: CellserverDown
        expr: up{job=~"cellserver.*"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer."
          description: Read its log, and start it again. If it is running, check its http-port and bind settings, and the network.

      - alert: CellserverNoPrimaryReady
        # Starting from "up" keeps the alert when no server is left to report a 0.
        expr: count by (job) (up{job=~"cellserver.*"}) unless on (job) (cellserver_primary_ready == 1)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No server of {{ $labels.job }} can decide for a new key.
          description: >-
            Ask each server for /readyz?role=primary, which gives the reason. If all that run are replicas,
            the Sentinels' logs say why none was promoted. In a cluster, see "cellserver cluster status".

      - alert: CellserverTwoPrimaries
        # Where etcd chooses the primaries, there is one for each shard.
        expr: count by (job) (cellserver_replica == 0 unless cellserver_cluster_lease_held) > 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} has {{ $value }} primaries, and each admits a full limit."
          description: >-
            Ask the Sentinels which is the primary, and point the others at it with REPLICAOF, which drops their own writes.
            Servers that are meant to be independent need a scrape job each.

      - alert: CellserverDecisionErrors
        # The "for" outlasts the range, so that one burst at a failover does not count.
        expr: rate(cellserver_decision_errors_total[2m]) > 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: Decisions on {{ $labels.instance }} keep ending in errors ({{ $labels.cause }}).
          description: >-
            {{ if eq $labels.cause "oom" }}Memory is full. Raise maxmemory, or delete keys.
            {{- else if match "readonly|masterdown" $labels.cause }}Clients are using a replica. Have them ask the Sentinels for the primary.
            {{- else if eq $labels.cause "noreplicas" }}Too few replicas follow. Bring one back, or lower min-replicas-to-write.
            {{- else if eq $labels.cause "misconf" }}The disk is failing. Free space in the data folder, or replace the disk.
            {{- else if eq $labels.cause "loading" }}The data is being loaded. The log shows the progress.
            {{- else if eq $labels.cause "busy" }}A script holds the server. End it with SCRIPT KILL or FUNCTION KILL.
            {{- else if match "noauth|noperm" $labels.cause }}A client lacks a password or a right. Check its credentials and ACL rules.
            {{- else if eq $labels.cause "wrongtype" }}A limiter's key holds something else. Give limiters a prefix of their own.
            {{- else if eq $labels.cause "crossslot" }}The keys of one call are in different slots. Give them the same hash tag.
            {{- else if eq $labels.cause "clusterdown" }}A slot has no primary that may serve it. The node's status page says why.
            {{- else }}Look for the error's text in the clients' logs, and check the arguments that they send.
            {{- end }}

      - alert: CellserverDiskFailing
        expr: cellserver_log_failing == 1 or cellserver_snapshot_failing == 1 or cellserver_log_rewrite_failing == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot write to its data folder."
          description: Its log names the error. Free space or replace the disk; the server tries again by itself.

      - alert: CellserverWritesPaused
        expr: cellserver_writes_paused == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has held all writes for over a minute."
          description: >-
            First make sure that no other server has become the primary. Then, if master_failover_state in INFO shows
            a failover, end it with FAILOVER ABORT. Otherwise send CLIENT UNPAUSE.

      - alert: CellserverReplicaLinkDown
        expr: cellserver_replica == 1 and cellserver_replica_link_up == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is not receiving its primary's writes."
          description: >-
            INFO replication gives the cause as master_link_error. Check that the primary runs, and that masterauth is its password.

      - alert: CellserverReplicaLagging
        expr: cellserver_replica_lag_seconds > 10 or cellserver_replica_lag_bytes > 16 * 1024 * 1024
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.replica }} is far behind {{ $labels.instance }}, and a failover to it would lose writes."
          description: Check the replica's processor and disk, and the network between the two.

      - alert: CellserverMemoryNearCap
        expr: max by (job) (cellserver_memory_used_bytes / (cellserver_memory_max_bytes > 0)) > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} uses {{ $value | humanizePercentage }} of its maxmemory."
          description: At the cap, new keys are refused or old ones evicted. Raise maxmemory on every server, or delete keys.

      - alert: CellserverEvicting
        expr: sum by (job) (rate(cellserver_evicted_keys_total[5m])) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} evicts keys. An evicted limiter starts full again, and an evicted filter forgets."
          description: Raise maxmemory on every server, or delete keys.

      - alert: CellserverPolicyFileFailing
        expr: cellserver_policy_file_failing == 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot load its policy file, and keeps the old policies."
          description: Its log and its status page give the line and the cause. Mend the file before a restart, since a bad one stops start-up.

      - alert: CellserverFilterFull
        expr: max by (job, db, key) (cellserver_filter_full) == 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: The filter {{ $labels.key }} in database {{ $labels.db }} of {{ $labels.job }} is full, and refuses new items.
          description: Reserve a larger one with BF.RESERVE, add the items to it again, and RENAME it over this one.

      - alert: CellserverFilterPastCapacity
        expr: max by (job, db, key) (cellserver_filter_layers) > 1
        for: 5m
        labels: {severity: info}
        annotations:
          summary: The filter {{ $labels.key }} in database {{ $labels.db }} of {{ $labels.job }} has outgrown its capacity.
          description: >-
            It has {{ $value }} layers, and each adds time and false positives. Give BF.RESERVE a larger capacity when you next build it.

      - alert: CellserverSeenFailing
        # One failure is enough, since its items will pass for new when they come again.
        expr: sum by (job, cause) (rate(cellserver_seen_errors_total[5m])) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} fails calls of CL.SEEN ({{ $labels.cause }}), so their items are not recorded."
          description: >-
            For oom, raise maxmemory on every server, or delete keys. For size, raise bf-max-filter-size on every server,
            shorten the window, or spread the items over more keys. The status page lists the largest.

  - name: cellserver-gateway
    rules:
      - alert: CellserverGatewayFailing
        # As for CellserverDecisionErrors, one burst does not count.
        expr: rate(cellserver_gateway_requests_total{result="failed"}[2m]) > 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} keeps failing to decide for proxies ({{ $labels.route }}). One that fails open lets those requests pass."
          description: Its log gives the cause once a minute. If it is a replica, give the proxies a health check, so that they ask the primary.

      - alert: CellserverGatewayInvalidRequests
        expr: rate(cellserver_gateway_requests_total{result="invalid"}[2m]) > 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} keeps getting invalid requests ({{ $labels.route }}). A proxy that fails open lets those pass."
          description: >-
            {{ if eq $labels.route "check" }}A proxy names a policy that does not exist, or has a CONCURRENT rule. Compare its address for the check with the policy file.
            {{- else }}The error that the proxy gets says what is wrong. Check its domain and descriptors.
            {{- end }}

      - alert: CellserverGatewayRejectingConnections
        expr: rate(cellserver_gateway_rejected_connections_total[2m]) > 0
        for: 3m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps turning connections to its gateway ports away ({{ $labels.cause }})."
          description: >-
            {{ if eq $labels.cause "access" }}Its log names one client a minute. If that is a proxy, add it to gateway-allowed-networks, or mend its TLS.
            {{- else }}Raise gateway-max-connections and the limit on open files, or have the proxies keep fewer connections.
            {{- end }}

      - alert: CellserverRatelimitConfigFailing
        expr: cellserver_ratelimit_config_failing == 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot load its ratelimit files, and keeps the old limits."
          description: Its log and its status page give the file and the cause. Mend it before a restart, since a bad one stops start-up.

  - name: cellserver-cluster
    rules:
      - alert: CellserverClusterSlotsUnserved
        # The nodes are scraped at different moments, so without the range, slots that move could be missed at both ends.
        expr: 16384 - sum by (job) (max_over_time(cellserver_cluster_slots_served[1m])) > 0
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} slots of {{ $labels.job }} have no primary that serves them."
          description: >-
            "cellserver cluster status" shows the shard, and its nodes' status pages say why. If all is well there,
            Prometheus does not reach one of the primaries.

      - alert: CellserverClusterPrimaryNotReady
        # The other shards keep CellserverNoPrimaryReady quiet.
        expr: cellserver_primary_ready == 0 and cellserver_cluster_slots_served > 0 and cellserver_cluster_lease_held
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has slots, but cannot decide for a new key."
          description: Ask it for /readyz?role=primary, which gives the reason.

      - alert: CellserverClusterNoEtcd
        # A node turns to etcd only once it has loaded its data.
        expr: cellserver_cluster_lease_held == 0 unless cellserver_loading == 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has no lease in etcd, and takes no part in a failover."
          description: >-
            Its status page gives the cause. Restart no node until etcd is back: a primary without a lease stops
            when one of its synced replicas does.

      - alert: CellserverClusterNoSyncedReplica
        # Without its lease, a primary's count may be out of date.
        expr: cellserver_cluster_synced_replicas == 0 and cellserver_cluster_lease_held == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: No replica could take the place of {{ $labels.instance }}.
          description: Start its replicas, or see their status pages. If it has none, add a node and run "cellserver cluster resize".

      - alert: CellserverClusterMoveFailing
        expr: max by (job) (cellserver_cluster_move_failures and cellserver_cluster_lease_held == 1) >= 3
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A move of slots in {{ $labels.job }} has failed {{ $value }} times.
          description: The slots stay with their shard, and the move is tried again. "cellserver cluster status" gives the last cause.
