// Package event describes keyspace notifications: which are wanted, and the
// messages that announce one.
package event

import (
	"errors"
	"strings"
)

// Classes is a set of the letters of notify-keyspace-events.
type Classes uint32

// The classes stand in the order of letters.
const (
	Generic Classes = 1 << iota
	String
	List
	Set
	Hash
	SortedSet
	Expired
	Evicted
	stream
	module
	array
	New
	Overwritten
	TypeChanged

	byKey
	byEvent
	KeyMiss
	fieldsByKey
	fieldsByEvent
	byField
	fieldsByEventAndKey

	all           = New - 1
	fieldChannels = fieldsByKey | fieldsByEvent | byField | fieldsByEventAndKey
	channels      = byKey | byEvent | fieldChannels
)

const letters = "g$lshzxetdanocKEmSTIV"

// Parse reads the setting.
func Parse(setting string) (classes Classes, err error) {
	for _, letter := range setting {
		switch i := strings.IndexRune(letters, letter); {
		case letter == 'A':
			classes |= all
		case i < 0:
			return 0, errors.New("Invalid event class character. Use 'Ag$lshzxeKEtmdnocaSTIV'.") //nolint:revive,staticcheck // Redis's words
		default:
			classes |= 1 << i
		}
	}
	return classes, nil
}

// String is the setting that Parse reads back. Beside A, Redis leaves out n, o and c, though they hold.
func (c Classes) String() string {
	var setting []byte
	if c&all == all {
		setting, c = []byte("A"), c&^all
	}
	for i := range len(letters) {
		if c&(1<<i) != 0 {
			setting = append(setting, letters[i])
		}
	}
	return string(setting)
}

// InEffect is empty unless the setting names a kind of channel.
func (c Classes) InEffect() Classes {
	if c&channels == 0 {
		return 0
	}
	return c
}
