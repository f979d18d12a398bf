package event

import (
	"bytes"
	"fmt"
)

// An Event is something that has happened to a key.
type Event struct {
	Name string
	DB   int
	Key  []byte
	// Fields are those of a hash that it happened to.
	Fields [][]byte
}

// A Hub takes messages to their subscribers.
type Hub interface {
	// Publish may be called under the keyspace's locks.
	Publish(channel, message []byte) (receivers int64)
	// Deliver must follow it, with no lock held.
	Deliver()
}

// Publish sends the event on each kind of channel that is wanted.
func (e Event) Publish(wanted Classes, hub Hub) {
	name := []byte(e.Name)
	if wanted&byKey != 0 {
		hub.Publish(e.channel("keyspace", e.Key), name)
	}
	if wanted&byEvent != 0 {
		hub.Publish(e.channel("keyevent", name), e.Key)
	}
	if wanted&fieldChannels == 0 || len(e.Fields) == 0 {
		return
	}
	fields := withLengths(e.Fields...)
	if wanted&fieldsByKey != 0 {
		hub.Publish(e.channel("subkeyspace", e.Key), joined(name, '|', fields))
	}
	if wanted&fieldsByEvent != 0 {
		hub.Publish(e.channel("subkeyevent", name), joined(withLengths(e.Key), '|', fields))
	}
	if wanted&byField != 0 && !bytes.ContainsRune(e.Key, '\n') {
		for _, field := range e.Fields {
			hub.Publish(e.channel("subkeyspaceitem", joined(e.Key, '\n', field)), name)
		}
	}
	if wanted&fieldsByEventAndKey != 0 {
		hub.Publish(e.channel("subkeyspaceevent", joined(name, '|', e.Key)), fields)
	}
}

func (e Event) channel(kind string, subject []byte) []byte {
	return fmt.Appendf(nil, "__%s@%d__:%s", kind, e.DB, subject)
}

func joined(first []byte, separator byte, second []byte) []byte {
	return bytes.Join([][]byte{first, second}, []byte{separator})
}

// withLengths lists texts that may contain any byte.
func withLengths(texts ...[]byte) (list []byte) {
	for _, text := range texts {
		list = fmt.Appendf(list, "%d:%s,", len(text), text)
	}
	return list[:len(list)-1]
}
