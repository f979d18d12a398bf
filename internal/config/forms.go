package config

import (
	"math"
	"regexp"
	"slices"
	"strings"
)

// A form is the values that a foreign setting takes.
type form struct {
	// read returns a value as CONFIG GET shows it. Its errors are Redis's.
	read func(s *Settings, value string) (string, error)
	// kind, if not nil, is what a value in a file must at least look like.
	kind      *regexp.Regexp
	manyWords bool
}

var (
	switchKind = regexp.MustCompile(`(?i)^(yes|no)$`)
	numberKind = regexp.MustCompile(`(?i)^-?[0-9]+[kmg]?b?$`)
)

// like reads values as a field does.
func like(fresh func() field, kind *regexp.Regexp) form {
	return form{kind: kind, read: func(_ *Settings, value string) (string, error) {
		f := fresh()
		err := f.Set(value)
		return f.String(), err
	}}
}

// then passes each value that f has read on to next.
func (f form) then(next func(s *Settings, value string) (string, error)) form {
	first := f.read
	f.read = func(s *Settings, value string) (string, error) {
		value, err := first(s, value)
		if err != nil {
			return "", err
		}
		return next(s, value)
	}
	return f
}

// where refuses, in the given words, the values that are not valid.
func (f form) where(valid func(value string) bool, refusal redisError) form {
	return f.then(func(_ *Settings, value string) (string, error) {
		if !valid(value) {
			return "", refusal
		}
		return value, nil
	})
}

// also takes a word as another name of a value.
func (f form) also(word, meaning string) form {
	read := f.read
	f.read = func(s *Settings, value string) (string, error) {
		if strings.EqualFold(value, word) {
			value = meaning
		}
		return read(s, value)
	}
	return f
}

func (f form) inManyWords() form {
	f.manyWords = true
	return f
}

func anyText() form { return like(func() field { return text{new(string)} }, nil) }

func yesOrNo() form { return like(func() field { return boolean{new(bool)} }, switchKind) }

func between(least, most int64) form {
	return like(func() field { return integer{new(int64), least, most} }, numberKind)
}

func atLeast(least int64) form { return between(least, math.MaxInt64) }

func anyPort() form { return between(0, math.MaxUint16) }

func size(least int64) form {
	return like(func() field { return memory{new(int64), least} }, numberKind)
}

func oneOf(choices string) form {
	return like(func() field { return choice{new(string), strings.Fields(choices)} }, nil)
}

// someOf takes several of the choices, of which the first stands for none.
func someOf(choices string) form {
	all, one := strings.Fields(choices), oneOf(choices)
	return form{manyWords: true, read: func(s *Settings, value string) (string, error) {
		given := map[string]bool{}
		for word := range strings.SplitSeq(value, " ") {
			word, err := one.read(s, word)
			if err != nil {
				return "", err
			}
			given[word] = true
		}
		chosen := slices.DeleteFunc(slices.Clone(all[1:]), func(word string) bool { return !given[word] })
		if len(chosen) == 0 {
			return all[0], nil
		}
		return strings.Join(chosen, " "), nil
	}}
}
