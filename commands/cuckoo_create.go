package commands

import (
	"slices"
	"strings"

	"github.com/cellserver/cellserver/internal/cuckoo"
	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/internal/value"
	"github.com/cellserver/cellserver/keyspace"
)

const (
	errCuckooCapacity   replyError = "Bad capacity"
	errCuckooNotCreated replyError = "Couldn't create filter!"
)

// The settings bound only what a client asks for. What a primary or a log has accepted stands.

func largestBucketSize(c *call) int64 {
	if c.Replayed() {
		return cuckoo.MaxBucketSize
	}
	return c.Settings().Cuckoo.LargestBucketSize()
}

func validCuckooCapacity(c *call, capacity, bucketSize int64) bool {
	if c.Replayed() {
		bucketSize = 1
	}
	return 2*bucketSize <= capacity && capacity <= cuckoo.MaxCapacity
}

func hasMostSubFilters(c *call, filter value.Cuckoo) bool {
	return int64(filter.SubFilters()) >= c.Settings().Cuckoo.MaxSubFilters && !c.Replayed()
}

// cuckooToAddTo returns the filter at the first argument, made with capacity if it is missing.
func cuckooToAddTo(c *call, key keyspace.Key, capacity int64) (value.Cuckoo, error) {
	filter, exists, err := getObject[value.Cuckoo](c, key)
	if err == nil && !exists {
		params := c.Settings().Cuckoo.Params
		params.Capacity = capacity
		filter, err = createCuckoo(c, key, params)
	}
	if err == nil && hasMostSubFilters(c, filter) {
		err = replyError("Maximum expansions reached")
	}
	return filter, err
}

func createCuckoo(c *call, key keyspace.Key, params cuckoo.Params) (value.Cuckoo, error) {
	filter, err := cuckoo.New(params, maxFilterSize(c))
	if err != nil {
		return value.Cuckoo{}, cuckooError(err, errCuckooNotCreated)
	}
	return setEmptyCuckoo(c, key, filter), nil
}

// setEmptyCuckoo puts a filter whose slots are all free at the first argument. Its effect holds every parameter.
func setEmptyCuckoo(c *call, key keyspace.Key, filter *cuckoo.Filter) value.Cuckoo {
	object := value.Cuckoo{Filter: filter}
	c.Tx.SetObject(key, object, keyspace.NoExpiry)
	c.Tx.Emit([]byte("CF.LOADCHUNK"), c.Args[1], []byte("1"), filter.Header().Bytes())
	return object
}

func cuckooReserve(c *call) error {
	if len(c.Args)%2 == 0 {
		return errArity(c)
	}
	params, err := parseCuckooReserve(c)
	if err != nil {
		return err
	}
	key := c.Key(1)
	switch _, exists, err := getObject[value.Cuckoo](c, key); {
	case err != nil:
		return err
	case exists:
		return errFilterExists
	}
	if _, err := createCuckoo(c, key, params); err != nil {
		return err
	}
	return c.OK()
}

// parseCuckooReserve looks for each option among all the arguments, even the key, and ignores other words, as RedisBloom does.
func parseCuckooReserve(c *call) (cuckoo.Params, error) {
	params := c.Settings().Cuckoo.Params
	var ok bool
	if params.Capacity, ok = number.ParseInt(c.Args[2]); !ok {
		return params, errCuckooCapacity
	}
	for _, option := range []struct {
		name        string
		value       *int64
		least, most int64
	}{
		{"maxiterations", &params.Iterations, 1, cuckoo.MaxIterations},
		{"bucketsize", &params.BucketSize, 1, largestBucketSize(c)},
		{"expansion", &params.Expansion, 0, cuckoo.MaxExpansion},
	} {
		at := slices.IndexFunc(c.Args, func(arg []byte) bool { return is(arg, option.name) })
		if at < 0 {
			continue
		}
		var text []byte
		if at+1 < len(c.Args) {
			text = c.Args[at+1]
		}
		n, ok := number.ParseInt(text)
		switch {
		case !ok:
			return params, errorf("Couldn't parse %s", strings.ToUpper(option.name))
		case n < option.least || n > option.most:
			return params, errorf("%s: value must be in the range [%d, %d]", strings.ToUpper(option.name), option.least, option.most)
		}
		*option.value = n
	}
	if !validCuckooCapacity(c, params.Capacity, params.BucketSize) {
		return params, errorf("Capacity must be in the range [2 * BUCKETSIZE, %d]", cuckoo.MaxCapacity)
	}
	return params, nil
}

type cuckooInsertRequest struct {
	capacity int64
	noCreate bool
	items    [][]byte
}

// parseCuckooInsert tells the options apart by their first letters, as RedisBloom does.
func parseCuckooInsert(c *call) (cuckooInsertRequest, error) {
	defaults := &c.Settings().Cuckoo
	r := cuckooInsertRequest{capacity: defaults.Capacity}
	for args := c.Args[2:]; len(args) > 0; args = args[1:] {
		switch first, isLast := letterAt(args[0], 0), len(args) == 1; {
		case first != 'c' && first != 'i' && first != 'n':
			return r, replyError("Unknown argument received")
		case isLast:
		case first == 'i':
			r.items = args[1:]
			return r, nil
		case first == 'n':
			r.noCreate = true
		default:
			args = args[1:]
			var ok bool
			if r.capacity, ok = number.ParseInt(args[0]); !ok {
				return r, errCuckooCapacity
			}
			if !validCuckooCapacity(c, r.capacity, defaults.BucketSize) {
				return r, errorf("Capacity must be in the range [cf-bucket-size * 2, %d]", cuckoo.MaxCapacity)
			}
		}
	}
	return r, errArity(c)
}
