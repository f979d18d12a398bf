package envoy

import (
	"maps"
	"strings"

	common "github.com/envoyproxy/go-control-plane/envoy/extensions/common/ratelimit/v3"
	"google.golang.org/protobuf/types/known/structpb"
)

// metadata repeats the request, and adds the metadata of the limits that it has passed.
func (c *call) metadata() *structpb.Struct {
	var descriptors []any
	for _, descriptor := range c.request.Descriptors {
		descriptors = append(descriptors, describe(descriptor))
	}
	fields := map[string]any{"domain": asText(c.request.Domain), "descriptors": descriptors}
	if c.request.HitsAddend != 0 {
		fields["hitsAddend"] = c.request.HitsAddend
	}
	var passed map[string]any
	for _, m := range c.matches {
		if m.question != nil && !m.isOver() && !m.hasFailed() {
			passed = merged(passed, m.limit.Metadata)
		}
	}
	if len(passed) > 0 {
		fields["metadata"] = passed
	}
	metadata, _ := structpb.NewStruct(fields) // which has only what JSON can hold
	return metadata
}

func describe(descriptor *common.RateLimitDescriptor) map[string]any {
	var entries []any
	for _, entry := range descriptor.Entries {
		entries = append(entries, asText(entry.Key+"="+entry.Value))
	}
	fields := map[string]any{"entries": entries}
	if descriptor.Limit != nil {
		fields["limit"] = descriptor.Limit.String()
	}
	if descriptor.HitsAddend != nil {
		fields["hitsAddend"] = descriptor.HitsAddend.Value
	}
	return fields
}

func asText(bytes string) string { return strings.ToValidUTF8(bytes, "\uFFFD") }

// merged changes neither. Where both have a name, the first wins, unless both values are mappings.
func merged(first, second map[string]any) map[string]any {
	if len(second) == 0 {
		return first
	}
	both := maps.Clone(second)
	for name, value := range first {
		inFirst, firstIsMapping := value.(map[string]any)
		inSecond, secondIsMapping := second[name].(map[string]any)
		if firstIsMapping && secondIsMapping {
			value = merged(inFirst, inSecond)
		}
		both[name] = value
	}
	return both
}
