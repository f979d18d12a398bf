# For "promtool test rules". Each case lists all that fires, so an alert that fires out of turn fails it too.
rule_files: [../alerts.yaml]
evaluation_interval: 15s

tests:
  - name: a healthy group, beside a dead target of another job
    interval: 15s
    input_series:
      - &a-up {series: 'up{job="cellserver", instance="a"}', values: 1x80}
      - &a-ready {series: 'cellserver_primary_ready{job="cellserver", instance="a"}', values: 1x80}
      - &a-primary {series: 'cellserver_replica{job="cellserver", instance="a"}', values: 0x80}
      - {series: 'cellserver_replica_link_up{job="cellserver", instance="a"}', values: 0x80}
      - {series: 'cellserver_decision_errors_total{job="cellserver", instance="a", cause="oom"}', values: 7x80}
      - {series: 'cellserver_log_failing{job="cellserver", instance="a"}', values: 0x80}
      - {series: 'cellserver_snapshot_failing{job="cellserver", instance="a"}', values: 0x80}
      - {series: 'cellserver_log_rewrite_failing{job="cellserver", instance="a"}', values: 0x80}
      - {series: 'cellserver_writes_paused{job="cellserver", instance="a"}', values: 0x80}
      - {series: 'cellserver_replica_lag_seconds{job="cellserver", instance="a", replica="b"}', values: 1x80}
      - {series: 'cellserver_replica_lag_bytes{job="cellserver", instance="a", replica="b"}', values: 4000000x80}
      - {series: 'cellserver_memory_used_bytes{job="cellserver", instance="a"}', values: 890x80}
      - &a-cap {series: 'cellserver_memory_max_bytes{job="cellserver", instance="a"}', values: 1000x80}
      - {series: 'cellserver_evicted_keys_total{job="cellserver", instance="a"}', values: 7x80}
      - {series: 'cellserver_filter_full{job="cellserver", instance="a", db="0", key="seen"}', values: 0x80}
      - {series: 'cellserver_filter_layers{job="cellserver", instance="a", db="0", key="seen"}', values: 1x80}
      - {series: 'cellserver_seen_errors_total{job="cellserver", instance="a", cause="size"}', values: 7x80}
      - {series: 'cellserver_policy_file_failing{job="cellserver", instance="a"}', values: 0x20 1 1 0x57}
      - &b-up {series: 'up{job="cellserver", instance="b"}', values: 1x80}
      - &b-replica {series: 'cellserver_replica{job="cellserver", instance="b"}', values: 1x80}
      - {series: 'cellserver_primary_ready{job="cellserver", instance="b"}', values: 0x80}
      - {series: 'cellserver_replica_link_up{job="cellserver", instance="b"}', values: 1x80}
      - {series: 'cellserver_filter_layers{job="cellserver", instance="b", db="0", key="seen"}', values: 1x80}
      - {series: 'up{job="node", instance="c"}', values: 0x80}
    promql_expr_test: &nothing-ever-fires
      - expr: count_over_time(ALERTS{alertstate="firing"}[20m])
        eval_time: 20m
        exp_samples: []

  - name: two independent servers, one without a cap on memory
    interval: 15s
    input_series:
      - *a-up
      - *a-ready
      - *a-primary
      - &other-up {series: 'up{job="cellserver-other", instance="c"}', values: 1x80}
      - &other-ready {series: 'cellserver_primary_ready{job="cellserver-other", instance="c"}', values: 1x80}
      - {series: 'cellserver_replica{job="cellserver-other", instance="c"}', values: 0x80}
      - {series: 'cellserver_memory_used_bytes{job="cellserver-other", instance="c"}', values: 5000x80}
      - {series: 'cellserver_memory_max_bytes{job="cellserver-other", instance="c"}', values: 0x80}
    promql_expr_test: *nothing-ever-fires

  - name: a hands over to b in 30 seconds, is away for a minute, and returns as a replica
    interval: 15s
    input_series:
      - {series: 'up{job="cellserver", instance="a"}', values: 1x19 1 1 1 1 0 0 0 0 1x52}
      - {series: 'cellserver_primary_ready{job="cellserver", instance="a"}', values: 1x19 0 0 0 0 stale _ _ _ 0x52}
      - {series: 'cellserver_writes_paused{job="cellserver", instance="a"}', values: 0x19 1 1 1 0 stale _ _ _ 0x52}
      - {series: 'cellserver_replica{job="cellserver", instance="a"}', values: 0x19 0 0 0 1 stale _ _ _ 1x52}
      - {series: 'cellserver_replica_link_up{job="cellserver", instance="a"}', values: 0x19 0 0 0 1 stale _ _ _ 0 0 1x50}
      - {series: 'cellserver_decision_errors_total{job="cellserver", instance="a", cause="readonly"}', values: 0x19 0 0 40 90 stale _ _ _ 0x52}
      - *b-up
      - {series: 'cellserver_primary_ready{job="cellserver", instance="b"}', values: 0x19 0 0 1x58}
      - {series: 'cellserver_replica{job="cellserver", instance="b"}', values: 1x19 1 0 0x58}
      - {series: 'cellserver_replica_link_up{job="cellserver", instance="b"}', values: 1x19 1 0 0x58}
      - {series: 'cellserver_decision_errors_total{job="cellserver", instance="b", cause="readonly"}', values: 0x19 5 9x59}
      - {series: 'cellserver_replica_lag_seconds{job="cellserver", instance="b", replica="a"}', values: _x28 15 30 0x50}
      - {series: 'cellserver_replica_lag_bytes{job="cellserver", instance="b", replica="a"}', values: _x28 90000000 90000000 0x50}
    promql_expr_test: *nothing-ever-fires

  - name: no target
    interval: 15s
    input_series:
      - {series: 'up{job="node", instance="c"}', values: 1x80}
    promql_expr_test:
      - expr: &firing count without (alertstate, severity) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples:
          - {value: 1, labels: '{alertname="CellserverNotScraped"}'}

  - name: a replica is down
    interval: 15s
    input_series:
      - *a-up
      - *a-ready
      - {series: 'up{job="cellserver", instance="b"}', values: 0x80}
    promql_expr_test:
      - expr: *firing
        eval_time: 2m
        exp_samples:
          - {value: 1, labels: '{alertname="CellserverDown", job="cellserver", instance="b"}'}

  - name: the only server is down, and another group is well
    interval: 15s
    input_series:
      - {series: 'up{job="cellserver", instance="a"}', values: 0x80}
      - *other-up
      - *other-ready
    promql_expr_test:
      - expr: *firing
        eval_time: 1m
        exp_samples:
          - {value: 1, labels: '{alertname="CellserverNoPrimaryReady", job="cellserver"}'}

  - name: a pause does not end
    interval: 15s
    input_series:
      - *a-up
      - {series: 'cellserver_primary_ready{job="cellserver", instance="a"}', values: 0x80}
      - {series: 'cellserver_writes_paused{job="cellserver", instance="a"}', values: 1x80}
    promql_expr_test:
      - expr: *firing
        eval_time: 1m
        exp_samples:
          - {value: 1, labels: '{alertname="CellserverNoPrimaryReady", job="cellserver"}'}
          - {value: 1, labels: '{alertname="CellserverWritesPaused", job="cellserver", instance="a"}'}

  - name: two primaries
    interval: 15s
    input_series:
      - *a-up
      - *a-ready
      - *a-primary
      - *b-up
      - {series: 'cellserver_replica{job="cellserver", instance="b"}', values: 0x80}
    promql_expr_test:
      - expr: *firing
        eval_time: 1m
        exp_samples:
          - {value: 1, labels: '{alertname="CellserverTwoPrimaries", job="cellserver"}'}

  - name: decisions fail, and the advice fits the cause
    interval: 15s
    input_series:
      - *a-up
      - *a-ready
      - {series: 'cellserver_decision_errors_total{job="cellserver", instance="a", cause="busy"}', values: 0x80}
      - {series: 'cellserver_decision_errors_total{job="cellserver", instance="a", cause="oom"}', values: 0+1x80}
      - {series: 'cellserver_decision_errors_total{job="cellserver", instance="a", cause="noperm"}', values: 0+1x80}
    promql_expr_test:
      - expr: *firing
        eval_time: 4m
        exp_samples:
          - {value: 1, labels: '{alertname="CellserverDecisionErrors", job="cellserver", instance="a", cause="oom"}'}
          - {value: 1, labels: '{alertname="CellserverDecisionErrors", job="cellserver", instance="a", cause="noperm"}'}
    alert_rule_test:
      - alertname: CellserverDecisionErrors
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: critical, job: cellserver, instance: a, cause: oom}
            exp_annotations:
              summary: Decisions on a keep ending in errors (oom).
              description: Memory is full. Raise maxmemory, or delete keys.
          - exp_labels: {severity: critical, job: cellserver, instance: a, cause: noperm}
            exp_annotations:
              summary: Decisions on a keep ending in errors (noperm).
              description: A client lacks a password or a right. Check its credentials and ACL rules.

  - name: disks fail, each in another way
    interval: 15s
    input_series:
      - *a-up
      - *a-ready
      - {series: 'cellserver_log_failing{job="cellserver", instance="b"}', values: 1x80}
      - {series: 'cellserver_snapshot_failing{job="cellserver", instance="c"}', values: 1x80}
      - {series: 'cellserver_log_rewrite_failing{job="cellserver", instance="d"}', values: 1x80}
      - {series: 'cellserver_log_failing{job="cellserver", instance="e"}', values: 1x80}
      - {series: 'cellserver_snapshot_failing{job="cellserver", instance="e"}', values: 1x80}
    promql_expr_test:
      - expr: *firing
        eval_time: 1m
        exp_samples:
          - {value: 1, labels: '{alertname="CellserverDiskFailing", job="cellserver", instance="b"}'}
          - {value: 1, labels: '{alertname="CellserverDiskFailing", job="cellserver", instance="c"}'}
          - {value: 1, labels: '{alertname="CellserverDiskFailing", job="cellserver", instance="d"}'}
          - {value: 1, labels: '{alertname="CellserverDiskFailing", job="cellserver", instance="e"}'}

  - name: a link is down
    interval: 15s
    input_series:
      - *a-up
      - *a-ready
      - *b-replica
      - {series: 'cellserver_replica_link_up{job="cellserver", instance="b"}', values: 0x80}
    promql_expr_test:
      - expr: *firing
        eval_time: 2m
        exp_samples:
          - {value: 1, labels: '{alertname="CellserverReplicaLinkDown", job="cellserver", instance="b"}'}

  - name: replicas lag, by time and by bytes
    interval: 15s
    input_series:
      - *a-up
      - *a-ready
      - {series: 'cellserver_replica_lag_seconds{job="cellserver", instance="a", replica="b"}', values: 11x80}
      - {series: 'cellserver_replica_lag_bytes{job="cellserver", instance="a", replica="c"}', values: 17000000x80}
    promql_expr_test:
      - expr: *firing
        eval_time: 2m
        exp_samples:
          - {value: 1, labels: '{alertname="CellserverReplicaLagging", job="cellserver", instance="a", replica="b"}'}
          - {value: 1, labels: '{alertname="CellserverReplicaLagging", job="cellserver", instance="a", replica="c"}'}

  - name: memory is near the cap
    interval: 15s
    input_series:
      - *a-up
      - *a-ready
      - *a-cap
      - {series: 'cellserver_memory_used_bytes{job="cellserver", instance="a"}', values: 910x80}
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples:
          - {value: 1, labels: '{alertname="CellserverMemoryNearCap", job="cellserver"}'}

  - name: one key is evicted
    interval: 15s
    input_series:
      - *a-up
      - *a-ready
      - {series: 'cellserver_evicted_keys_total{job="cellserver", instance="a"}', values: 0 1x79}
    promql_expr_test:
      - expr: *firing
        eval_time: 2m
        exp_samples:
          - {value: 1, labels: '{alertname="CellserverEvicting", job="cellserver"}'}

  - name: a filter is full and another has grown, on the replica too
    interval: 15s
    input_series:
      - *a-up
      - *a-ready
      - {series: 'cellserver_filter_full{job="cellserver", instance="a", db="0", key="fixed"}', values: 1x80}
      - {series: 'cellserver_filter_full{job="cellserver", instance="b", db="0", key="fixed"}', values: 1x80}
      - {series: 'cellserver_filter_layers{job="cellserver", instance="a", db="1", key="grown"}', values: 2x80}
      - {series: 'cellserver_filter_layers{job="cellserver", instance="b", db="1", key="grown"}', values: 2x80}
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples:
          - {value: 1, labels: '{alertname="CellserverFilterFull", job="cellserver", db="0", key="fixed"}'}
          - {value: 1, labels: '{alertname="CellserverFilterPastCapacity", job="cellserver", db="1", key="grown"}'}

  - name: one call of CL.SEEN is refused
    interval: 15s
    input_series:
      - *a-up
      - *a-ready
      - {series: 'cellserver_seen_errors_total{job="cellserver", instance="a", cause="oom"}', values: 0x80}
      - {series: 'cellserver_seen_errors_total{job="cellserver", instance="a", cause="size"}', values: 0x3 1x76}
    promql_expr_test:
      - expr: *firing
        eval_time: 2m
        exp_samples:
          - {value: 1, labels: '{alertname="CellserverSeenFailing", job="cellserver", cause="size"}'}
      - expr: *firing
        eval_time: 7m
        exp_samples: []

  - name: a bad policy file
    interval: 15s
    input_series:
      - *a-up
      - *a-ready
      - {series: 'cellserver_policy_file_failing{job="cellserver", instance="a"}', values: 0x10 1x69}
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples:
          - {value: 1, labels: '{alertname="CellserverPolicyFileFailing", job="cellserver", instance="a"}'}

  - name: a gateway allows and refuses, has one burst of each trouble, and has bad files for half a minute
    interval: 15s
    input_series:
      - *a-up
      - *a-ready
      - {series: 'cellserver_gateway_requests_total{job="cellserver", instance="a", route="grpc", result="allowed"}', values: 0+900x80}
      - {series: 'cellserver_gateway_requests_total{job="cellserver", instance="a", route="grpc", result="refused"}', values: 0+90x80}
      - {series: 'cellserver_gateway_requests_total{job="cellserver", instance="a", route="grpc", result="failed"}', values: 0x19 40 90 130 130x57}
      - {series: 'cellserver_gateway_requests_total{job="cellserver", instance="a", route="check", result="invalid"}', values: 0x19 1x60}
      - {series: 'cellserver_gateway_rejected_connections_total{job="cellserver", instance="a", cause="access"}', values: 0x19 3x60}
      - {series: 'cellserver_gateway_rejected_connections_total{job="cellserver", instance="a", cause="capacity"}', values: 7x80}
      - {series: 'cellserver_ratelimit_config_failing{job="cellserver", instance="a"}', values: 0x20 1 1 0x57}
    promql_expr_test: *nothing-ever-fires

  - name: requests of proxies fail or are invalid, and the advice fits the route
    interval: 15s
    input_series:
      - *a-up
      - *a-ready
      - {series: 'cellserver_gateway_requests_total{job="cellserver", instance="a", route="grpc", result="failed"}', values: 0+1x80}
      - {series: 'cellserver_gateway_requests_total{job="cellserver", instance="a", route="check", result="failed"}', values: 0x80}
      - {series: 'cellserver_gateway_requests_total{job="cellserver", instance="a", route="check", result="invalid"}', values: 0+1x80}
      - {series: 'cellserver_gateway_requests_total{job="cellserver", instance="a", route="json", result="invalid"}', values: 0+1x80}
    promql_expr_test:
      - expr: *firing
        eval_time: 4m
        exp_samples:
          - {value: 1, labels: '{alertname="CellserverGatewayFailing", job="cellserver", instance="a", route="grpc", result="failed"}'}
          - {value: 1, labels: '{alertname="CellserverGatewayInvalidRequests", job="cellserver", instance="a", route="check", result="invalid"}'}
          - {value: 1, labels: '{alertname="CellserverGatewayInvalidRequests", job="cellserver", instance="a", route="json", result="invalid"}'}
    alert_rule_test:
      - alertname: CellserverGatewayInvalidRequests
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: critical, job: cellserver, instance: a, route: check, result: invalid}
            exp_annotations:
              summary: a keeps getting invalid requests (check). A proxy that fails open lets those pass.
              description: A proxy names a policy that does not exist, or has a CONCURRENT rule. Compare its address for the check with the policy file.
          - exp_labels: {severity: critical, job: cellserver, instance: a, route: json, result: invalid}
            exp_annotations:
              summary: a keeps getting invalid requests (json). A proxy that fails open lets those pass.
              description: The error that the proxy gets says what is wrong. Check its domain and descriptors.

  - name: proxies are turned away, and the advice fits the cause
    interval: 15s
    input_series:
      - *a-up
      - *a-ready
      - {series: 'cellserver_gateway_rejected_connections_total{job="cellserver", instance="a", cause="access"}', values: 0+1x80}
      - {series: 'cellserver_gateway_rejected_connections_total{job="cellserver", instance="a", cause="capacity"}', values: 0+1x80}
    promql_expr_test:
      - expr: *firing
        eval_time: 4m
        exp_samples:
          - {value: 1, labels: '{alertname="CellserverGatewayRejectingConnections", job="cellserver", instance="a", cause="access"}'}
          - {value: 1, labels: '{alertname="CellserverGatewayRejectingConnections", job="cellserver", instance="a", cause="capacity"}'}
    alert_rule_test:
      - alertname: CellserverGatewayRejectingConnections
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: warning, job: cellserver, instance: a, cause: access}
            exp_annotations:
              summary: a keeps turning connections to its gateway ports away (access).
              description: Its log names one client a minute. If that is a proxy, add it to gateway-allowed-networks, or mend its TLS.
          - exp_labels: {severity: warning, job: cellserver, instance: a, cause: capacity}
            exp_annotations:
              summary: a keeps turning connections to its gateway ports away (capacity).
              description: Raise gateway-max-connections and the limit on open files, or have the proxies keep fewer connections.

  - name: bad ratelimit files
    interval: 15s
    input_series:
      - *a-up
      - *a-ready
      - {series: 'cellserver_ratelimit_config_failing{job="cellserver", instance="a"}', values: 0x10 1x69}
    promql_expr_test:
      - expr: *firing
        eval_time: 4m
        exp_samples:
          - {value: 1, labels: '{alertname="CellserverRatelimitConfigFailing", job="cellserver", instance="a"}'}

  - name: a resize moves slots from a to b, which is always scraped first, while c loads and d is a spare
    interval: 15s
    input_series:
      - *a-up
      - *a-ready
      - *a-primary
      - {series: 'cellserver_cluster_lease_held{job="cellserver", instance="a"}', values: 1x80}
      - {series: 'cellserver_cluster_slots_served{job="cellserver", instance="a"}', values: 16384-100x80}
      - {series: 'cellserver_cluster_synced_replicas{job="cellserver", instance="a"}', values: 1x80}
      - {series: 'cellserver_cluster_move_failures{job="cellserver", instance="a"}', values: 0x9 1x29 0x40}
      - {series: 'cellserver_replica{job="cellserver", instance="b"}', values: 0x80}
      - {series: 'cellserver_primary_ready{job="cellserver", instance="b"}', values: 1x80}
      - {series: 'cellserver_cluster_lease_held{job="cellserver", instance="b"}', values: 1x80}
      - {series: 'cellserver_cluster_slots_served{job="cellserver", instance="b"}', values: 0 0+100x79}
      - {series: 'cellserver_cluster_synced_replicas{job="cellserver", instance="b"}', values: 0x7 1x72}
      - {series: 'cellserver_cluster_lease_held{job="cellserver", instance="c"}', values: 0x19 1x60}
      - {series: 'cellserver_loading{job="cellserver", instance="c"}', values: 1x19 0x60}
      - {series: 'cellserver_replica{job="cellserver", instance="d"}', values: 0x80}
      - {series: 'cellserver_primary_ready{job="cellserver", instance="d"}', values: 0x80}
      - {series: 'cellserver_cluster_lease_held{job="cellserver", instance="d"}', values: 1x80}
      - {series: 'cellserver_cluster_slots_served{job="cellserver", instance="d"}', values: 0x80}
    promql_expr_test: *nothing-ever-fires

  - name: in a cluster, b hands over to c, is away for a minute, and syncs again
    interval: 15s
    input_series:
      - *a-up
      - *a-ready
      - {series: 'cellserver_cluster_slots_served{job="cellserver", instance="a"}', values: 8192x80}
      - {series: 'cellserver_cluster_slots_served{job="cellserver", instance="b"}', values: 8192x19 8192 stale _ _ _ 0x56}
      - {series: 'cellserver_primary_ready{job="cellserver", instance="b"}', values: 1x19 0 stale _ _ _ 0x56}
      - {series: 'cellserver_writes_paused{job="cellserver", instance="b"}', values: 0x19 1 stale _ _ _ 0x56}
      - {series: 'cellserver_cluster_lease_held{job="cellserver", instance="b"}', values: 1x19 1 stale _ _ _ 0 1x55}
      - {series: 'cellserver_cluster_slots_served{job="cellserver", instance="c"}', values: 0x21 8192x58}
      - {series: 'cellserver_primary_ready{job="cellserver", instance="c"}', values: 0x21 1x58}
      - {series: 'cellserver_cluster_lease_held{job="cellserver", instance="c"}', values: 1x80}
      - {series: 'cellserver_cluster_synced_replicas{job="cellserver", instance="c"}', values: _x22 0x5 1x52}
    promql_expr_test: *nothing-ever-fires

  - name: etcd is down, a goes on, and b is fenced
    interval: 15s
    input_series:
      - *a-up
      - *a-ready
      - {series: 'cellserver_cluster_lease_held{job="cellserver", instance="a"}', values: 0x80}
      - {series: 'cellserver_cluster_slots_served{job="cellserver", instance="a"}', values: 8192x80}
      - {series: 'cellserver_cluster_synced_replicas{job="cellserver", instance="a"}', values: 0x80}
      - {series: 'cellserver_cluster_move_failures{job="cellserver", instance="a"}', values: 5x80}
      - {series: 'cellserver_cluster_lease_held{job="cellserver", instance="b"}', values: 0x80}
      - {series: 'cellserver_cluster_slots_served{job="cellserver", instance="b"}', values: 8192 0x79}
      - {series: 'cellserver_primary_ready{job="cellserver", instance="b"}', values: 1 0x79}
    promql_expr_test:
      - expr: *firing
        eval_time: 6m
        exp_samples:
          - {value: 1, labels: '{alertname="CellserverClusterNoEtcd", job="cellserver", instance="a"}'}
          - {value: 1, labels: '{alertname="CellserverClusterNoEtcd", job="cellserver", instance="b"}'}
          - {value: 1, labels: '{alertname="CellserverClusterSlotsUnserved", job="cellserver"}'}

  - name: one shard's primary is full, and has no synced replica
    interval: 15s
    input_series:
      - *a-up
      - *a-ready
      - {series: 'cellserver_cluster_slots_served{job="cellserver", instance="a"}', values: 8192x80}
      - {series: 'cellserver_cluster_slots_served{job="cellserver", instance="b"}', values: 8192x80}
      - {series: 'cellserver_cluster_lease_held{job="cellserver", instance="b"}', values: 1x80}
      - {series: 'cellserver_cluster_synced_replicas{job="cellserver", instance="b"}', values: 0x80}
      - {series: 'cellserver_primary_ready{job="cellserver", instance="b"}', values: 0x80}
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples:
          - {value: 1, labels: '{alertname="CellserverClusterPrimaryNotReady", job="cellserver", instance="b"}'}
          - {value: 1, labels: '{alertname="CellserverClusterNoSyncedReplica", job="cellserver", instance="b"}'}

  - name: a move keeps failing
    interval: 15s
    input_series:
      - *a-up
      - *a-ready
      - {series: 'cellserver_cluster_lease_held{job="cellserver", instance="a"}', values: 1x80}
      - {series: 'cellserver_cluster_move_failures{job="cellserver", instance="a"}', values: 3+1x80}
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples:
          - {value: 1, labels: '{alertname="CellserverClusterMoveFailing", job="cellserver"}'}
