package commands

import (
	"bytes"
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/cellserver/cellserver/keyspace"
)

func compareCommands() []command {
	return []command{
		{name: "digest", arity: 2, flags: readOnly | fast, acl: aclString, keys: firstKey("RO access"), run: digest,
			syntax: "key", summary: "Returns a string's XXH3 hash, for IFDEQ and IFDNE."},
		{name: "delex", arity: -2, flags: write | fast, acl: aclString, keys: firstKey("RW delete variable_flags"), run: delEx,
			syntax: "key [" + comparisonSyntax + "]", summary: "Deletes a key if its string passes a comparison."},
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
	v, err := c.getString(c.key(1))
	if v.Exists {
		c.out.BulkString(digestOf(v.Text))
	} else {
		c.out.Null()
	}
	return err
}

func delEx(c *call) error {
	key := c.key(1)
	if len(c.args) == 2 {
		return c.replyFlag(c.tx.Delete(key))
	}
	if len(c.args) != 4 {
		return errArity(c.cmd.name)
	}
	v, kind := c.tx.Get(key), parseComparisonKind(c.args[2])
	switch {
	case !v.Exists:
		return c.replyFlag(false)
	case v.Object != nil:
		return replyError("ERR Key should be of string type if conditions are specified")
	case kind == noComparison:
		return replyError("ERR Invalid condition. Use IFEQ, IFNE, IFDEQ, or IFDNE")
	}
	holds, err := comparison{kind, c.args[3]}.holds(v)
	if err != nil {
		return err
	}
	return c.replyFlag(holds && c.tx.Delete(key))
}
