//go:build linux

package main

import (
	"bytes"
	"strings"
	"testing"
	"testing/iotest"
)

func TestAWaitPassesIfItIsShortOrNoWorseThanRediss(t *testing.T) {
	for waits, want := range map[[2]float64]string{{19, 5}: "yes", {50, 60}: "yes", {21, 5}: "**no**", {61, 60}: "**no**"} {
		var table strings.Builder
		writeGoals(&table, []result{{scenario{goals: []goal{waitGoal()}}, figures{longestWaitMillis: waits[0]}, figures{longestWaitMillis: waits[1]}}})
		if !strings.HasSuffix(table.String(), "| "+want+" |\n") {
			t.Errorf("%v: want %q in%s", waits, want, &table)
		}
	}
}

func TestTheEndOfASnapshotIsFoundHoweverItIsSplit(t *testing.T) {
	for input, isWhole := range map[string]bool{"some data, then MARK": true, "some data, then MAR": false} {
		if err := skipPast(iotest.OneByteReader(bytes.NewBufferString(input)), []byte("MARK")); (err == nil) != isWhole {
			t.Errorf("%q: %v", input, err)
		}
	}
}

func TestATildeTakesAnyLine(t *testing.T) {
	checker := replyChecker{pattern: "~\r\n"}
	if replies, err := checker.check([]byte("+OK\r\n-OOM 12\r\n:")); replies != 2 || err != nil {
		t.Errorf("got %d, %v", replies, err)
	}
}
