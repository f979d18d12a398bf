// Package gateway serves the ports that proxies ask: Envoy's rate-limit service, and a check over HTTP.
package gateway

import (
	_ "github.com/envoyproxy/go-control-plane/envoy/service/ratelimit/v3"
	_ "google.golang.org/grpc/health"
	_ "google.golang.org/protobuf/encoding/protojson"
)
