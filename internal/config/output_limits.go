package config

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// The classes of clients that have an OutputLimit.
const (
	NormalClients = iota
	ReplicaClients
	PubSubClients
)

// An OutputLimit bounds the bytes that a client has not read: Hard at any time,
// Soft for longer than SoftSeconds. 0 is no limit.
type OutputLimit struct {
	Hard, Soft, SoftSeconds int64
}

type outputLimits struct{ value *[3]OutputLimit }

func clientClasses() []string { return []string{"normal", "slave", "pubsub"} }

func (f outputLimits) String() string {
	var parts []string
	for class, name := range clientClasses() {
		limit := f.value[class]
		parts = append(parts, fmt.Sprint(name, " ", limit.Hard, limit.Soft, limit.SoftSeconds))
	}
	return strings.Join(parts, " ")
}

// Set changes only the classes that value names.
func (f outputLimits) Set(value string) error {
	words := strings.Fields(strings.ReplaceAll(strings.ToLower(value), "replica", "slave"))
	if len(words)%4 != 0 {
		return redisError("Wrong number of arguments in buffer limit configuration.")
	}
	for group := range slices.Chunk(words, 4) {
		class := slices.Index(clientClasses(), group[0])
		if class < 0 {
			return redisError("Invalid client class specified in buffer limit configuration.")
		}
		limit := &f.value[class]
		hardErr := memory{&limit.Hard, 0}.Set(group[1])
		softErr := memory{&limit.Soft, 0}.Set(group[2])
		secondsErr := integer{&limit.SoftSeconds, 0, math.MaxInt32}.Set(group[3])
		if errors.Join(hardErr, softErr, secondsErr) != nil {
			return redisError("Error in hard, soft or soft_seconds setting in buffer limit configuration.")
		}
	}
	return nil
}

// A redisError is worded as Redis words it, not as Go errors are.
type redisError string

func (e redisError) Error() string { return string(e) }
