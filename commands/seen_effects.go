package commands

import (
	"math"
	"strconv"

	"github.com/cellserver/cellserver/internal/seen"
	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/internal/value"
	"github.com/cellserver/cellserver/keyspace"
)

// emit passes on hashes, not items: they are short, and tell little. With none, the effect only ages the key.
func (s *sighting) emit(c *call, hashes seen.Hashes) {
	if !c.Tx.Emitting() {
		return
	}
	var at, seed [20]byte
	c.Tx.Emit([]byte("CL.SEENAT"), c.Args[1], number.AppendInt(at[:0], s.at), s.spelt[0], s.spelt[1],
		number.AppendInt(seed[:0], int64(s.filter.Seed())), hashes)
}

func seenAt(c *call) error {
	at, err := parseInt(c.Args[2])
	if err != nil {
		return err
	}
	seed, err := parseIntBetween(c.Args[5], 0, math.MaxUint32)
	if err != nil {
		return err
	}
	s, hashes := sighting{at: at}, seen.Hashes(c.Args[6])
	switch {
	case len(hashes)%seen.HashSize != 0:
		return errorf("ERR each hash must have %d bytes", seen.HashSize)
	case hashes.Len() > maxSeenItems:
		return errSeenItems
	}
	if err := s.open(c, c.Args[3:5]); err != nil {
		return err
	}
	switch {
	case !s.exists:
		s.filter.Filter = seen.New(uint32(seed), s.terms)
	case s.filter.Seed() != uint32(seed):
		return replyError("ERR the key has another seed")
	}
	if hashes.Len() == 0 {
		if s.exists {
			s.age(c)
		}
		return c.OK()
	}
	if !c.Replayed() {
		if err := s.findRoom(c, hashes); err != nil {
			return err
		}
	}
	s.record(c, hashes, func(bool) {})
	return c.OK()
}

func seenLoad(c *call) error {
	key, part := c.Key(1), c.Args[3]
	filter, exists, err := getObject[value.Seen](c, key)
	if err != nil {
		return err
	}
	var loaded int
	if exists {
		loaded = filter.Blocks()
	}
	if string(c.Args[2]) != strconv.Itoa(loaded) {
		return errorf("ERR the key's next block is number %d", loaded)
	}
	if exists {
		c.Tx.Edit(key, func() bool {
			err = filter.AppendPart(part)
			return err == nil
		})
	} else if filter.Filter, err = seen.Decode(part); err == nil {
		c.Tx.SetObject(key, filter, keyspace.NoExpiry)
	}
	if err != nil {
		return errorf("ERR %v", err)
	}
	c.EmitRequest()
	return c.OK()
}
