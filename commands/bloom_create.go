package commands

import (
	"slices"
	"strconv"

	"github.com/cellserver/cellserver/bloom"
	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/internal/util/words"
	"github.com/cellserver/cellserver/internal/value"
	"github.com/cellserver/cellserver/keyspace"
)

const (
	maxFilterCapacity  = 1 << 30
	maxFilterExpansion = 32768
)

func validErrorRate(rate float64) bool { return 0 < rate && rate < 1 }
func validCapacity(n int64) bool       { return 1 <= n && n <= maxFilterCapacity }
func validExpansion(n int64) bool      { return 0 <= n && n <= maxFilterExpansion }

func defaultFilterParams(c *call) bloom.Params {
	s := c.Settings()
	return bloom.Params{
		ErrorRate:  s.BloomErrorRate,
		Capacity:   s.BloomCapacity,
		Expansion:  uint32(s.BloomExpansion),
		NonScaling: s.BloomExpansion == 0,
	}
}

// ensureFilter returns the filter at the first argument, made from params if it is missing.
func ensureFilter(c *call, key keyspace.Key, params bloom.Params) (value.Filter, error) {
	filter, exists, err := getObject[value.Filter](c, key)
	if exists || err != nil {
		return filter, err
	}
	if filter.Filter, err = bloom.New(params, maxFilterSize(c)); err != nil {
		return filter, filterError(err, "ERR could not create filter")
	}
	c.Tx.SetObject(key, filter, keyspace.NoExpiry)
	if params.NonScaling && params.Expansion != 0 {
		// BF.RESERVE refuses an expansion beside NONSCALING, and would store the
		// receiver's setting in its place. A header holds both.
		c.Tx.Emit([]byte("BF.LOADCHUNK"), c.Args[1], []byte("1"), filter.Header())
	} else {
		c.Tx.Emit([]byte("BF.RESERVE"), c.Args[1],
			strconv.AppendFloat(nil, params.ErrorRate, 'g', -1, 64), strconv.AppendInt(nil, params.Capacity, 10),
			[]byte("EXPANSION"), strconv.AppendUint(nil, uint64(params.Expansion), 10))
	}
	return filter, nil
}

func bloomReserve(c *call) error {
	if len(c.Args) > 7 {
		return errArity(c)
	}
	params := defaultFilterParams(c)
	var ok bool
	if params.ErrorRate, ok = number.ParseFloat(c.Args[2]); !ok {
		return replyError("ERR bad error rate")
	}
	if !validErrorRate(params.ErrorRate) {
		return replyError("ERR error rate must be in the range (0.000000, 1.000000)")
	}
	if params.Capacity, ok = number.ParseInt(c.Args[3]); !ok {
		return replyError("ERR bad capacity")
	}
	if !validCapacity(params.Capacity) {
		return errorf("ERR capacity must be in the range [1, %d]", maxFilterCapacity)
	}
	if err := parseScaling(c.Args[4:], &params); err != nil {
		return err
	}
	key := c.Key(1)
	if _, exists, _ := getObject[value.Filter](c, key); exists {
		return errFilterExists
	}
	if _, err := ensureFilter(c, key, params); err != nil {
		return err
	}
	return c.OK()
}

// parseScaling reads the options of BF.RESERVE. RedisBloom searches for the two
// words and ignores any others.
func parseScaling(options [][]byte, params *bloom.Params) error {
	find := func(word string) int {
		return slices.IndexFunc(options, func(option []byte) bool { return is(option, word) })
	}
	params.NonScaling = find("nonscaling") >= 0
	at := find("expansion")
	switch at {
	case -1:
		return nil
	case len(options) - 1:
		return replyError("ERR no expansion")
	}
	expansion, ok := number.ParseInt(options[at+1])
	switch {
	case !ok:
		return replyError("ERR bad expansion")
	case params.NonScaling && expansion != 0:
		return replyError("Nonscaling filters cannot expand")
	case !validExpansion(expansion):
		return errorf("ERR expansion must be in the range [0, %d]", maxFilterExpansion)
	}
	params.Expansion = uint32(expansion)
	return nil
}

func bloomInsert(c *call) error {
	options := insertOptions{params: defaultFilterParams(c)}
	items, err := options.parse(c.Args[2:])
	if err != nil {
		return err
	}
	if len(items) == 0 {
		return errArity(c)
	}
	key := c.Key(1)
	if options.noCreate && !c.Tx.Get(key).Exists {
		return errNoFilter
	}
	filter, err := ensureFilter(c, key, options.params)
	if err == nil {
		addItems(c, key, filter, items)
	}
	return err
}

type insertOptions struct {
	params   bloom.Params
	noCreate bool
}

// parse returns the items that follow the options, if any do. RedisBloom tells
// the options apart by their first letters, so CAP and ITEM work too.
func (o *insertOptions) parse(args [][]byte) (items [][]byte, err error) {
	for len(args) > 0 {
		option := args[0]
		args = args[1:]
		switch first := letterAt(option, 0); {
		case first == 'i':
			return args, nil
		case first == 'n' && letterAt(option, 2) == 'c':
			o.noCreate = true
		case first == 'n':
			o.params.NonScaling = true
		case first != 'c' && first != 'e':
			return nil, replyError("Unknown argument received")
		case len(args) > 0:
			if err := o.setParam(option, args[0]); err != nil {
				return nil, err
			}
			args = args[1:]
		}
	}
	return nil, nil
}

func (o *insertOptions) setParam(option, arg []byte) error {
	var ok bool
	switch {
	case letterAt(option, 0) == 'c':
		if o.params.Capacity, ok = number.ParseInt(arg); !ok || !validCapacity(o.params.Capacity) {
			return replyError("Bad capacity")
		}
	case letterAt(option, 1) == 'r':
		if o.params.ErrorRate, ok = number.ParseFloat(arg); !ok || !validErrorRate(o.params.ErrorRate) {
			return replyError("Bad error rate")
		}
	default:
		expansion, ok := number.ParseInt(arg)
		if !ok || !validExpansion(expansion) {
			return replyError("Bad expansion")
		}
		o.params.Expansion = uint32(expansion)
	}
	return nil
}

// letterAt returns a byte of word in lower case, or 0 past its end.
func letterAt(word []byte, i int) byte {
	if i >= len(word) {
		return 0
	}
	return words.Lower(word[i])
}
