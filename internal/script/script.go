// Package script runs Redis's Lua scripts and functions: it keeps them, gives them the
// redis library and writes their replies. It knows nothing of commands or keys.
package script

import (
	"bytes"
	"crypto/sha1" //nolint:gosec // Redis names scripts by it
	"encoding/hex"
	"slices"
	"strings"

	"github.com/cellserver/cellserver/internal/script/lua"
	"github.com/cellserver/cellserver/internal/util/words"
)

// An Error is an error reply, starting with its code.
type Error string

func (e Error) Error() string { return string(e) }

// Flags are what a script's first line declares, as in "#!lua flags=no-writes".
type Flags uint8

// The flags of Redis. Declared is set whenever there is such a line.
const (
	Declared Flags = 1 << iota
	NoWrites
	AllowOOM
	AllowStale
	NoCluster
	AllowCrossSlotKeys
)

// flagNames are those of the flags from NoWrites on.
var flagNames = [...]string{"no-writes", "allow-oom", "allow-stale", "no-cluster", "allow-cross-slot-keys"}

// flagNamed returns 0 for an unknown name.
func flagNamed(name string) Flags {
	i := slices.Index(flagNames[:], name)
	if i < 0 {
		return 0
	}
	return NoWrites << i
}

// Names leaves out Declared.
func (f Flags) Names() (names []string) {
	for i, name := range flagNames {
		if f&(NoWrites<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// A SHA is a script's name: the SHA-1 of its text, in lower-case hex.
type SHA [2 * sha1.Size]byte

// Sum names a script.
func Sum(text []byte) (sha SHA) {
	sum := sha1.Sum(text) //nolint:gosec // not a security measure
	hex.Encode(sha[:], sum[:])
	return sha
}

// A Script is compiled, and never changes but for its History.
type Script struct {
	SHA     SHA
	Flags   Flags
	History History

	source string // only if its cache KeepsSources
	proto  *lua.Proto
	size   int // an estimate of its memory, in bytes
	// function is the one that this script is part of, which has no SHA and no proto. It is nil for one of EVAL.
	function *Function
}

func newScript(sha SHA, text string) (*Script, error) {
	flags, body, err := cutShebang(text)
	if err != nil {
		return nil, err
	}
	proto, err := lua.Compile(body, "@user_script")
	if err != nil {
		return nil, Error("ERR Error compiling script (new function): " + err.Error())
	}
	return &Script{SHA: sha, Flags: flags, proto: proto, size: proto.Size()}, nil
}

// FlagsOf returns what a script's first line declares, or 0 if that is nothing or wrong.
func FlagsOf(text []byte) Flags {
	flags, _, _ := cutShebang(string(text[:bytes.IndexByte(text, '\n')+1]))
	return flags
}

// cutShebang leaves the line's end in the body, so that lines keep their numbers.
func cutShebang(text string) (flags Flags, body string, err error) {
	if !strings.HasPrefix(text, "#!") {
		return 0, text, nil
	}
	end := strings.IndexByte(text, '\n')
	if end < 0 {
		return 0, "", Error("ERR Invalid script shebang")
	}
	parts, ok := words.Split(nil, []byte(text[:end]))
	if !ok {
		return 0, "", Error("ERR Invalid engine in script shebang")
	}
	if string(parts[0]) != "#!lua" {
		return 0, "", Error("ERR Unexpected engine in script shebang: " + string(parts[0]))
	}
	for _, part := range parts[1:] {
		names, ok := strings.CutPrefix(string(part), "flags=")
		if !ok {
			return 0, "", Error("ERR Unknown lua shebang option: " + string(part))
		}
		if names == "" {
			continue
		}
		for name := range strings.SplitSeq(names, ",") {
			flag := flagNamed(name)
			if flag == 0 {
				return 0, "", Error("ERR Unexpected flag in script shebang: " + name)
			}
			flags |= flag
		}
	}
	return flags | Declared, text[end:], nil
}
