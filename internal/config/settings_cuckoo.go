package config

import (
	"fmt"
	"strconv"

	"github.com/cellserver/cellserver/internal/cuckoo"
	"github.com/cellserver/cellserver/internal/util/number"
)

// Cuckoo holds the settings of cuckoo filters.
type Cuckoo struct {
	// Params are those of a filter that is created without its own.
	cuckoo.Params
	MaxSubFilters int64
}

// LargestBucketSize leaves a filter of the default capacity two buckets.
func (c *Cuckoo) LargestBucketSize() int64 { return min(cuckoo.MaxBucketSize, c.Capacity/2) }

func cuckooSettings() []Setting {
	row := func(name, defaultValue, help string, fieldOf func(*Cuckoo) cuckooNumber) Setting {
		named := func(s *Settings) cuckooNumber {
			f := fieldOf(&s.Cuckoo)
			f.name = name
			return f
		}
		return Setting{Name: name, Default: defaultValue, Live: true, Help: help,
			field: func(s *Settings) field { return named(s) },
			Apply: func(s *Settings) error { return named(s).check() }}
	}
	return []Setting{
		row("cf-bucket-size", "2", "The bucket size of a cuckoo filter that is created without one. A client may ask for buckets of at most half of cf-initial-size.",
			func(c *Cuckoo) cuckooNumber {
				return cuckooNumber{value: &c.BucketSize, ever: span{1, cuckoo.MaxBucketSize}, now: span{1, c.LargestBucketSize()}}
			}),
		row("cf-initial-size", "1024", "The capacity of a cuckoo filter that is created without one.",
			func(c *Cuckoo) cuckooNumber {
				return cuckooNumber{value: &c.Capacity, ever: span{2, cuckoo.MaxCapacity}, now: span{2 * c.BucketSize, cuckoo.MaxCapacity}}
			}),
		row("cf-max-iterations", "20", "How many items a new one may displace, in a cuckoo filter that is created without MAXITERATIONS.",
			func(c *Cuckoo) cuckooNumber { return independentNumber(&c.Iterations, 1, cuckoo.MaxIterations) }),
		row("cf-expansion-factor", "1", "The expansion of a cuckoo filter that is created without one. With 0 it does not grow.",
			func(c *Cuckoo) cuckooNumber { return independentNumber(&c.Expansion, 0, cuckoo.MaxExpansion) }),
		row("cf-max-expansions", "32", "A cuckoo filter with this many sub-filters takes no more items from clients.",
			func(c *Cuckoo) cuckooNumber { return independentNumber(&c.MaxSubFilters, 1, cuckoo.MaxSubFilters+1) }),
	}
}

// checkCuckoo is for when the file and the flags have all been read.
func (s *Settings) checkCuckoo() error {
	if c := &s.Cuckoo; c.BucketSize > c.LargestBucketSize() {
		return fmt.Errorf("cf-initial-size (%d) must be at least twice cf-bucket-size (%d)", c.Capacity, c.BucketSize)
	}
	return nil
}

type span struct{ least, most int64 }

func (s span) holds(n int64) bool { return s.least <= n && n <= s.most }

// A cuckooNumber has RedisBloom's errors. Set leaves the range that another setting
// gives it now to check, so that the two can be given in either order.
type cuckooNumber struct {
	name      string
	value     *int64
	ever, now span
}

func independentNumber(value *int64, least, most int64) cuckooNumber {
	return cuckooNumber{value: value, ever: span{least, most}, now: span{least, most}}
}

func (f cuckooNumber) String() string { return strconv.FormatInt(*f.value, 10) }

func (f cuckooNumber) Set(value string) error {
	n, ok := number.ParseInt([]byte(value))
	switch {
	case !ok:
		return redisError("Invalid value for `" + f.name + "`")
	case !f.ever.holds(n):
		return f.errRange()
	}
	*f.value = n
	return nil
}

func (f cuckooNumber) check() error {
	if !f.now.holds(*f.value) {
		return f.errRange()
	}
	return nil
}

func (f cuckooNumber) errRange() error {
	return redisError(fmt.Sprintf("Value for `%s` must be in the range [%d, %d]", f.name, f.now.least, f.now.most))
}
