package commands

import (
	"bytes"
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/cellserver/cellserver/keyspace"
)

func compareCommands() []command {
	return []command{
		{Name: "digest", Arity: 2, Flags: readOnly | fast, ACL: aclString, Keys: firstKey("RO access"), Run: digest,
			Syntax: "key", Summary: "Returns a string's XXH3 hash, for IFDEQ and IFDNE."},
		{Name: "delex", Arity: -2, Flags: write | fast, ACL: aclString, Keys: firstKey("RW delete variable_flags"), Run: delEx,
			Syntax: "key [" + comparisonSyntax + "]", Summary: "Deletes a key if its string passes a comparison."},
	}
}

const comparisonSyntax = "IFEQ ifeq-value | IFNE ifne-value | IFDEQ ifdeq-digest | IFDNE ifdne-digest"

type comparisonKind uint8

const (
	noComparison comparisonKind = iota
	sameText
	otherText
	sameDigest
	otherDigest
)

func parseComparisonKind(word []byte) comparisonKind {
	switch {
	case is(word, "ifeq"):
		return sameText
	case is(word, "ifne"):
		return otherText
	case is(word, "ifdeq"):
		return sameDigest
	case is(word, "ifdne"):
		return otherDigest
	}
	return noComparison
}

// A comparison is a condition of SET or DELEX on what the key holds.
type comparison struct {
	kind    comparisonKind
	operand []byte
}

// holds takes a missing key as different from everything.
func (cmp comparison) holds(v keyspace.Value) (bool, error) {
	wantSame := cmp.kind == sameText || cmp.kind == sameDigest
	switch {
	case cmp.kind == noComparison || !v.Exists:
		return !wantSame, nil
	case v.Object != nil:
		return false, errWrongType
	case cmp.kind == sameText || cmp.kind == otherText:
		return bytes.Equal(v.Text, cmp.operand) == wantSame, nil
	case len(cmp.operand) != digestLength:
		return false, errorf("ERR must be exactly %d hexadecimal characters", digestLength)
	}
	return is(cmp.operand, digestOf(v.Text)) == wantSame, nil
}

const digestLength = 16

func digestOf(text []byte) string { return fmt.Sprintf("%0*x", digestLength, xxh3.Hash(text)) }

func digest(c *call) error {
	v, err := getString(c, c.Key(1))
	if v.Exists {
		c.Out.BulkString(digestOf(v.Text))
	} else {
		c.Out.Null()
	}
	return err
}

func delEx(c *call) error {
	key := c.Key(1)
	if len(c.Args) == 2 {
		return c.ReplyFlag(deleteKey(c, key))
	}
	if len(c.Args) != 4 {
		return errArity(c)
	}
	c.AnnounceIfMissing(key)
	v, kind := c.Tx.Get(key), parseComparisonKind(c.Args[2])
	switch {
	case !v.Exists:
		return c.ReplyFlag(false)
	case v.Object != nil:
		return replyError("ERR Key should be of string type if conditions are specified")
	case kind == noComparison:
		return replyError("ERR Invalid condition. Use IFEQ, IFNE, IFDEQ, or IFDNE")
	}
	holds, err := comparison{kind, c.Args[3]}.holds(v)
	if err != nil {
		return err
	}
	return c.ReplyFlag(holds && deleteKey(c, key))
}
