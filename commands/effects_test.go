package commands

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// writeExamples has requests for every command that writes, one for each way in which it can change a key.
// K is tried with each of startingKeys, and J is another key, which holds a string or nothing. N is a database.
var writeExamples = slices.Concat(stringAndKeyExamples, hashAndSetExamples, cuckooExamples, []string{
	"CL.THROTTLE K 9 1 600", "CL.THROTTLE K 9 1 600 -9",
	"CL.LIMIT 1 K BUCKET 1 600000 CAPACITY 9", "CL.LIMIT 1 K LEAKY 1 600000 QUEUE 9", "CL.LIMIT 1 K BUCKET 1 600000 COST -9",
	"CL.LIMIT 2 K J FIXED 9 1000000000000 SLIDING 9 600000", "CL.TAKE K BUCKET 1 600000 CAPACITY 9", "CL.TAKE K SLIDING 9 600000",
	"CL.TAKE K QUOTA 9 YEAR TZ Asia/Tokyo", "CL.TAKE K CONCURRENT 9 600000 ID b", "CL.TAKE K FIXED 1 600000 COST 2 PENALTY 600000",
	"CL.CHECK K plan ID b", "CL.SETTLE K plan 9000000000000 COST calls 5 ID a", "CL.RELEASE K a", "CL.RENEW K a",
	"CL.OVERRIDE K BLOCK", "CL.OVERRIDE K POLICY plan PX 600000", "CL.OVERRIDE K CLEAR", "CL.RESET K", "CL.RESET K calls",
	"CL.SEEN K 600000 0.001 ITEMS a x", "CL.SEEN K 900000 1e-9 ITEMS x", "CL.SEENAT K 4000000000000000000 600000 0.001 7 0123456789abcdef", "CL.SEENLOAD K 0 SEEN",
	"BF.RESERVE K 0.01 10", "BF.ADD K x", "BF.MADD K a x y z", "BF.INSERT K CAPACITY 1 ITEMS x y z", "BF.INSERT K NONSCALING CAPACITY 1 ITEMS x y",
	"BF.LOADCHUNK K 1 HEADER", "BF.LOADCHUNK K 3 xy",
	"LPUSH K x", "RPUSH K x y", "LPOP K", "LPOP K 9", "RPOP K 2", "LSET K -1 x", "LTRIM K 1 1", "LTRIM K 9 9", "LREM K 0 a",
	"LPUSHX K x", "RPUSHX K x y", "LINSERT K AFTER b x", "LMOVE K J LEFT RIGHT", "LMOVE K K RIGHT LEFT", "RPOPLPUSH K J",
	"BLMOVE K J RIGHT RIGHT 0.001", "BRPOPLPUSH K J 0.001", "BLPOP J K 0.001", "BRPOP K 0.001", "LMPOP 2 J K LEFT COUNT 2", "BLMPOP 0.001 1 K RIGHT COUNT 9",
	"BZPOPMIN J K 0.001", "BZPOPMAX K 0.001", "ZMPOP 2 J K MAX", "BZMPOP 0.001 1 K MIN COUNT 9", "SWAPDB 1 N",
})

const examplePlan = "plan: calls = BUCKET 9 1h, running = CONCURRENT 9 1h"

var startingKeys = []string{
	"PING", "SET K 12", "SET K 12 EX 600", "SET K " + strings.Repeat("long", 100), "CL.THROTTLE K 9 1 600", "BF.INSERT K CAPACITY 2 ITEMS a b",
	"HSET K a 1 b 2", "HSET K a 1 b " + strings.Repeat("long", 100), "SADD K a b c", "RPUSH K a b a", "ZADD K 1 a 2 b", "RPUSH K a\nEXPIRE K 600",
	grownCuckoo,
	"CL.TAKE K CONCURRENT 9 600000 ID a", "CL.CHECK K plan ID a\nCL.OVERRIDE K RULE calls 'FIXED 9 1d'",
	"CL.SEENAT K 4000000000000000000 600000 0.001 7 fedcba9876543210",
}

// wrappings are the ways in which a client can have a command run.
var wrappings = []func(c *testClient, args []string){
	func(c *testClient, args []string) {
		c.Serve(testkit.AppendCommand(nil, args...))
		if len(c.replies) == 0 {
			<-c.woken
		}
		c.do("")
	},
	func(c *testClient, args []string) {
		c.do("MULTI")
		c.ask(args...)
		c.do("EXEC")
	},
	func(c *testClient, args []string) {
		c.ask(append([]string{"EVAL", "return redis.pcall(unpack(ARGV))", "0"}, args...)...)
	},
}

func TestEveryWriteHasAnExample(t *testing.T) {
	table, exemplified := newTable(), map[*command]bool{}
	for _, example := range writeExamples {
		exemplified[table.Find(bytes.Fields([]byte(example)))] = true
	}
	for _, cmd := range table.All() {
		changesKeys := cmd.Flags&write != 0 && cmd.Group != "scripting" // TestEveryChangeOfLibrariesReachesTheReplicaAndTheLog has the others
		if changesKeys && !exemplified[cmd] {
			t.Errorf("add %s to writeExamples", cmd.Name)
		}
	}
}

// exampleValues returns the binary arguments that words stand for in the examples.
func exampleValues(t *testing.T) map[string]string {
	source := newLoneClient(t)
	source.do("RPUSH list x\nSET string x\nBF.ADD filter x")
	return map[string]string{
		"LIST": source.ask("DUMP", "list").Text, "STRING": source.ask("DUMP", "string").Text, "HEADER": source.dump("filter")[0][1],
		"SEEN": seenParts(1)[0],
	}
}

func TestEveryWriteReachesTheReplicaAndTheLog(t *testing.T) {
	binary := exampleValues(t)
	for _, example := range writeExamples {
		t.Run(example, func(t *testing.T) {
			s := newCopiedServer(t)
			usePolicies(t, s.engine, examplePlan)
			s.do("SELECT 1")
			trials := len(startingKeys) * len(wrappings) * 2
			for n := range trials {
				s.do(strings.ReplaceAll(startingKeys[n%len(startingKeys)], " K ", fmt.Sprintf(" k%d ", n)))
				if n >= trials/2 {
					s.do(fmt.Sprintf("SET j%d 7", n))
				}
			}
			_ = s.engine.AdvanceClock(time.Millisecond) // so that a renewal is a change
			before := dataOf(s.engine)
			for n := range trials {
				binary["K"], binary["J"] = "k"+strconv.Itoa(n), "j"+strconv.Itoa(n)
				binary["N"] = strconv.Itoa(n % 16)
				args := strings.Fields(example)
				for i, word := range args[1:] {
					args[1+i] = cmp.Or(binary[word], word)
				}
				wrappings[n/len(startingKeys)%len(wrappings)](s.testClient, args)
			}
			if maps.Equal(dataOf(s.engine), before) {
				t.Error("the example changes nothing")
			}
			s.expectCopiesToAgree(example)
			if s.complaint.Len() > 0 {
				t.Error(s.complaint.String())
			}
		})
	}
}
