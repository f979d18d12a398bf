package script

import (
	"strings"
	"sync/atomic"

	"github.com/cellserver/cellserver/internal/script/libc"
	"github.com/cellserver/cellserver/internal/script/lua"
	"github.com/cellserver/cellserver/internal/script/lualib"
	"github.com/cellserver/cellserver/internal/util/words"
)

const errBadName Error = "ERR Library names can only contain letters, numbers, or underscores(_) and must be at least one character long"

// ballast stands, in the account of memory, for what a registered function takes outside Lua.
var ballast = lua.String(strings.Repeat(" ", 256))

// A Library is the functions that one source has registered.
//
// Its top-level locals last from call to call. Until a function changes one, any machine may run
// its functions, many at once. From then on it keeps state, and they run alone on the resident machine.
type Library struct {
	Name, Source string
	Functions    []*Function // in the order of their registration

	home       *resident
	keepsState atomic.Bool
	// settings are those of cjson and math.random, which are part of the state.
	settings lualib.Libraries
	size     int64 // its memory when it was loaded, in bytes
	growth   int64 // the most that its state can have added to that
}

// A Function is a script that is called by name.
type Function struct {
	Script
	Name        string
	Description *string // nil if it has none

	library  *Library
	callback lua.Value
}

// KeepsState is true of a function whose library has changed since it was loaded. It can only run alone.
func (s *Script) KeepsState() bool { return s.function != nil && s.function.library.keepsState.Load() }

// title is how an error names the script.
func (s *Script) title() string {
	if s.function != nil {
		return s.function.Name
	}
	return string(s.SHA[:])
}

// parseLibrary reads the first line, as in "#!lua name=limiters". The body keeps that line's end, so that lines keep their numbers.
func parseLibrary(source string) (name, body string, err error) {
	const errInvalid Error = "ERR Invalid library metadata"
	if !strings.HasPrefix(source, "#!") {
		return "", "", Error("ERR Missing library metadata")
	}
	line, _, ends := strings.Cut(libc.UntilZero(source), "\n")
	if !ends {
		return "", "", errInvalid
	}
	parts, ok := words.Split(nil, []byte(line))
	if !ok {
		return "", "", errInvalid
	}
	name, err = libraryName(parts[1:])
	if err != nil {
		return "", "", err
	}
	if language := parts[0][len("#!"):]; !words.Is(language, "lua") {
		return "", "", Error("ERR Engine '" + string(language) + "' not found")
	}
	return name, source[len(line):], nil
}

func libraryName(options [][]byte) (name string, err error) {
	const prefix = "name="
	for i, option := range options {
		switch {
		case len(option) < len(prefix) || !words.Is(option[:len(prefix)], prefix):
			return "", Error("ERR Invalid metadata value given: " + libc.UntilZero(string(option)))
		case i > 0:
			return "", Error("ERR Invalid metadata value, name argument was given multiple times")
		}
		name = string(option[len(prefix):])
	}
	switch {
	case len(options) == 0:
		return "", Error("ERR Library name was not given")
	case !isValidName(name):
		return "", errBadName
	}
	return name, nil
}

func isValidName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		isAllowed := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_'
		return !isAllowed
	})
}

// values visits all that the library keeps alive.
func (l *Library) values(visit func(lua.Value)) {
	visit(lua.String(l.Source))
	for _, f := range l.Functions {
		visit(f.callback)
		visit(lua.String(f.Name))
		visit(ballast)
		if f.Description != nil {
			visit(lua.String(*f.Description))
		}
	}
}

// share lets other machines run the library's functions.
func (l *Library) share() {
	var values []lua.Value
	l.values(func(v lua.Value) { values = append(values, v) })
	size, safe := lua.Share(values...)
	l.size = size
	l.keepsState.Store(!safe)
}
