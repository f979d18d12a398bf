package commands

import (
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// Replies that a plain Redis can give are in testdata/conformance/strings.txt.

func TestStringCommandsRefuseOtherTypes(t *testing.T) {
	r := newLoneClient(t)
	r.expect("BF.ADD f item", ":1")
	for line := range strings.SplitSeq("GET f,GETDEL f,GETEX f EX 0,GETSET f v,SET f v GET,SET f v IFNE v,DIGEST f,"+
		"STRLEN f,GETRANGE f 0 1,APPEND f v,SETRANGE f 536870912 v,INCR f,DECRBY f 1,INCRBYFLOAT f x,INCREX f,"+
		"INCREX f BYFLOAT 1,SETBIT f 0 1,GETBIT f 0,BITCOUNT f,BITPOS f 0,BITOP OR f missing f,BITFIELD f,BITFIELD_RO f", ",") {
		r.expect(line, "-"+string(errWrongType))
	}
	r.expect("DELEX f IFEQ v", "-ERR Key should be of string type if conditions are specified")
	r.expect("MGET f", "*1 $-1")
	r.expect("SETNX f v", ":0")
	r.expect("BF.EXISTS f item", ":1")
	r.expect("SET f v XX", "+OK")
	r.expect("GET f", "$1 v")
}

func TestStringEffects(t *testing.T) {
	r := newLoneClient(t)
	effects := captureEffects(r.engine)
	for _, step := range [][2]string{
		{"SET k 1 NX GET EXAT 4102444800", "SET k 1 PXAT 4102444800000"},
		{"SET k 2 NX", ""},
		{"SET k 2 IFEQ 1 KEEPTTL", "SET k 2 PXAT 4102444800000"},
		{"INCR k", "SET k 3 PXAT 4102444800000"},
		{"INCREX k UBOUND 3 PERSIST", ""},
		{"GETEX k PERSIST", "PERSIST k"},
		{"GETEX k PERSIST", ""},
		{"INCRBYFLOAT k 0.1", "SET k 3.1"},
		{"APPEND k 5", "APPEND k 5"},
		{"SETRANGE k 0 4", "SETRANGE k 0 4"},
		{"SETBIT k 7 1", "SETBIT k 7 1"},
		{"SETBIT k 7 1", ""},
		{"BITFIELD k SET u8 0 54", "BITFIELD k SET u8 0 54"},
		{"BITFIELD k SET u8 0 54 OVERFLOW FAIL INCRBY u8 0 300", ""},
		{"BITFIELD k OVERFLOW FAIL SET u8 #4 300", "BITFIELD k OVERFLOW FAIL SET u8 #4 300"},
		{"BITOP OR k missing", "DEL k"},
		{"GETDEL k", ""},
	} {
		r.do(step[0])
		if strings.Trim(effects(), "[]") != step[1] {
			t.Errorf("%s: the effect should be %q", step[0], step[1])
		}
	}
}

func TestBitFieldStopsAtTheLongestString(t *testing.T) {
	r := newLoneClient(t)
	r.expect("BITFIELD k SET u8 4294967295 1", "-"+string(errStringTooLong))
	r.expect("BITFIELD k GET u8 #2305843009213693952", "-ERR bit offset is not an integer or out of range")
	r.expect("EXISTS k", ":0")
}

func TestBitOpReadsSeveralLimiters(t *testing.T) {
	r := newLoneClient(t)
	r.ask("CL.THROTTLE", "a", "1", "1", "1000")
	r.ask("CL.THROTTLE", "b", "1", "1", "2000")
	r.expect("BITOP XOR mixed a b", ":19")
	r.expect("BITOP XOR restored mixed b", ":19")
	if got, want := r.ask("GET", "restored").Wire, r.ask("GET", "a").Wire; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEditsDoNotCopyALongString(t *testing.T) {
	const length = 1 << 20
	r := newLoneClient(t)
	r.expect("SETRANGE k 1048575 x", ":1048576")
	grown := testkit.AllocatedBy(func() {
		for _, line := range []string{"APPEND k more", "SETRANGE k 5 x", "BITFIELD k INCRBY u8 0 1"} {
			for range 1000 {
				r.do(line)
			}
		}
	})
	if grown > 8*length {
		t.Errorf("allocated %d bytes", grown)
	}
	r.expect("STRLEN k", ":1052576")
}
