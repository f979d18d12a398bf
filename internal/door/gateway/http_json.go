package gateway

import (
	"context"
	"fmt"
	"io"
	"net/http"

	rls "github.com/envoyproxy/go-control-plane/envoy/service/ratelimit/v3"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/cellserver/cellserver/internal/door/gateway/envoy"
)

// maxJSONSize is less than gRPC's, since JSON is parsed whole before its descriptors are counted.
const maxJSONSize = 128 << 10

func (g *Gateway) answerJSON(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxJSONSize))
	if err != nil {
		g.json.invalid.Add(1)
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	status, text := g.decideJSON(r.Context(), body)
	if status != http.StatusOK && status != http.StatusTooManyRequests {
		http.Error(w, text, status)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, text)
}

// decideJSON returns the answer, or else the words of an error.
func (g *Gateway) decideJSON(ctx context.Context, body []byte) (status int, text string) {
	if err := g.slowLane.enter(ctx, len(body)); err != nil {
		g.json.failed.Add(1)
		return http.StatusServiceUnavailable, err.Error()
	}
	defer g.slowLane.leave(len(body))
	call := new(envoy.Call)
	if err := protojson.Unmarshal(body, &call.Request); err != nil {
		g.json.invalid.Add(1)
		return http.StatusBadRequest, fmt.Sprintf("the body is not a RateLimitRequest in JSON: %.300v", err)
	}
	response, failure := g.askEnvoyService(ctx, &g.json, call)
	switch {
	case failure.Code() == codes.InvalidArgument:
		return http.StatusBadRequest, failure.Message()
	case failure != nil:
		return http.StatusServiceUnavailable, failure.Message()
	}
	answer, err := protojson.Marshal(response)
	switch {
	case err != nil:
		return http.StatusInternalServerError, err.Error()
	case response.OverallCode == rls.RateLimitResponse_OVER_LIMIT:
		return http.StatusTooManyRequests, string(answer)
	}
	return http.StatusOK, string(answer)
}
