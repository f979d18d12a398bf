package config

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/cellserver/cellserver/internal/util/number"
)

// A field reads and prints one member of Settings. Its errors are Redis's.
type field interface {
	Set(value string) error
	String() string
}

type text struct{ value *string }

func (f text) String() string { return *f.value }

func (f text) Set(value string) error {
	*f.value = value
	return nil
}

type boolean struct{ value *bool }

func (f boolean) String() string {
	if *f.value {
		return "yes"
	}
	return "no"
}

func (f boolean) Set(value string) error {
	*f.value = strings.EqualFold(value, "yes")
	if !*f.value && !strings.EqualFold(value, "no") {
		return errors.New("argument must be 'yes' or 'no'")
	}
	return nil
}

type integer struct {
	value       *int64
	least, most int64
}

func (f integer) String() string { return strconv.FormatInt(*f.value, 10) }

func (f integer) Set(value string) error {
	n, ok := number.ParseInt([]byte(value))
	if !ok {
		return errors.New("argument couldn't be parsed into an integer")
	}
	return f.store(n)
}

func (f integer) store(n int64) error {
	if n < f.least || n > f.most {
		return fmt.Errorf("argument must be between %d and %d inclusive", f.least, f.most)
	}
	*f.value = n
	return nil
}

// memory is a number of bytes, with an optional unit.
type memory struct {
	value *int64
	least int64
}

func (f memory) String() string { return strconv.FormatInt(*f.value, 10) }

func (f memory) Set(value string) error {
	units := map[string]int64{"": 1, "b": 1, "k": 1e3, "kb": 1 << 10, "m": 1e6, "mb": 1 << 20, "g": 1e9, "gb": 1 << 30}
	suffix := strings.TrimLeft(value, "0123456789")
	unit := units[strings.ToLower(suffix)]
	n, err := strconv.ParseInt(strings.TrimSuffix(value, suffix), 10, 64)
	if err != nil || unit == 0 || n > math.MaxInt64/unit {
		return errors.New("argument must be a memory value")
	}
	return integer{f.value, f.least, math.MaxInt64}.store(n * unit)
}

// rate is a Bloom filter's error rate.
type rate struct{ value *float64 }

func (f rate) String() string { return strconv.FormatFloat(*f.value, 'g', -1, 64) }

func (f rate) Set(value string) error {
	parsed, ok := number.ParseFloat([]byte(value))
	if !ok || parsed <= 0 || parsed >= 1 {
		return errors.New("argument must be a number above 0 and below 1")
	}
	*f.value = parsed
	return nil
}

type choice struct {
	value   *string
	choices []string
}

func (f choice) String() string { return *f.value }

func (f choice) Set(value string) error {
	i := slices.IndexFunc(f.choices, func(word string) bool { return strings.EqualFold(word, value) })
	if i < 0 {
		return errors.New("argument(s) must be one of the following: " + strings.Join(f.choices, ", "))
	}
	*f.value = f.choices[i]
	return nil
}

type list struct{ value *[]string }

func (f list) String() string { return strings.Join(*f.value, " ") }

func (f list) Set(value string) error {
	*f.value = strings.Fields(value)
	return nil
}

type folder struct{ value *string }

func (f folder) String() string { return *f.value }

func (f folder) Set(value string) error {
	info, err := os.Stat(value)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return errors.New("not a folder")
	}
	*f.value, err = filepath.Abs(value)
	return err
}

type fileName struct{ text }

func (f fileName) Set(value string) error {
	if !filepath.IsLocal(value) || filepath.Base(value) != value || value == "." {
		return errors.New("must be a file's name, not a path")
	}
	return f.text.Set(value)
}

// A SaveRule asks for a snapshot when so many seconds and changes have passed.
type SaveRule struct {
	Seconds, Changes int64
}

type saveRules struct{ value *[]SaveRule }

func (f saveRules) String() string {
	var pairs []string
	for _, rule := range *f.value {
		pairs = append(pairs, fmt.Sprint(rule.Seconds, rule.Changes))
	}
	return strings.Join(pairs, " ")
}

func (f saveRules) Set(value string) error {
	errInvalid := redisError("Invalid save parameters")
	*f.value = nil
	for pair := range slices.Chunk(strings.Fields(value), 2) {
		if len(pair) != 2 {
			return errInvalid
		}
		var rule SaveRule
		secondsErr := integer{&rule.Seconds, 1, math.MaxInt64}.Set(pair[0])
		changesErr := integer{&rule.Changes, 0, math.MaxInt64}.Set(pair[1])
		if secondsErr != nil || changesErr != nil {
			return errInvalid
		}
		*f.value = append(*f.value, rule)
	}
	return nil
}
