package commands

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/cuckoo"
	"github.com/cellserver/cellserver/keyspace"
)

// grownCuckoo leaves K with three sub-filters and a delete, so that CF.COMPACT has something to do.
const grownCuckoo = "CF.INSERT K CAPACITY 8 ITEMS a b c d e f g h i j k l m n o p q r\nCF.DEL K c"

var cuckooExamples = []string{
	"CF.RESERVE K 10", "CF.RESERVE K 1000 BUCKETSIZE 50 EXPANSION 3", "CF.ADD K a", "CF.ADDNX K x", "CF.INSERT K CAPACITY 4 ITEMS x x x x x y",
	"CF.INSERTNX K ITEMS a x x", "CF.DEL K a", "CF.COMPACT K", "CF.LOADCHUNK K 3 xy",
}

// narrowCuckooSettings refuse most of what the defaults allow.
var narrowCuckooSettings = []string{"--cf-bucket-size 3", "--cf-initial-size 6", "--cf-max-iterations 1", "--cf-expansion-factor 0", "--cf-max-expansions 1"}

// fillIn replaces each ? by a number below limit.
func fillIn(random *rand.Rand, form string, limit int) string {
	for strings.Contains(form, "?") {
		form = strings.Replace(form, "?", strconv.Itoa(random.IntN(limit)), 1)
	}
	return form
}

func TestCuckooCopiesAgreeUnderOtherSettings(t *testing.T) {
	forms := []string{
		"CF.RESERVE K 4 EXPANSION 0", "CF.RESERVE K 16 BUCKETSIZE 8 EXPANSION 4", "CF.ADD K ?", "CF.ADDNX K ?", "CF.DEL K ?", "CF.DEL K ?", "CF.COMPACT K",
		"CF.INSERT K CAPACITY 4 ITEMS" + strings.Repeat(" ?", 15), "CF.INSERTNX K CAPACITY 4 ITEMS ? ? ? ?", "CF.LOADCHUNK K 4 ?",
	}
	s, random := newCopiedServer(t), rand.New(rand.NewPCG(7, 8))
	s.expect("CONFIG SET bf-max-filter-size 200 cf-initial-size 16", "+OK")
	var replies strings.Builder
	for step := range 2000 {
		line := fillIn(random, forms[random.IntN(len(forms))], 30)
		replies.WriteString(s.do(strings.Replace(line, " K", fmt.Sprint(" k", step/40), 1)))
	}
	for _, met := range []string{":1\r\n-" + string(errFilterTooLarge), ":-1", "-Filter is full"} {
		if !strings.Contains(replies.String(), met) {
			t.Errorf("no reply had %q", met)
		}
	}
	s.expectCopiesToAgree("random commands")
}

// RedisBloom holds a primary's commands to its own ranges, as cellserver does a client's.
func TestCuckooCreationDependsOnNoDefaults(t *testing.T) {
	primary, receiver := newLoneClient(t), newLoneClient(t, "--cf-bucket-size 3", "--cf-initial-size 510")
	var stream []byte
	onEffects(primary.engine, func(e keyspace.Effects) { stream = append(stream, e.Commands...) })
	primary.do("CF.RESERVE a 1000 BUCKETSIZE 255\nCF.ADD a x\nCF.INSERT b CAPACITY 4 ITEMS x\nCF.ADD c x")
	receiver.Serve(stream)
	receiver.do("")
	const dumps = "DUMP a\nDUMP b\nDUMP c"
	if receiver.do(dumps) != primary.do(dumps) {
		t.Errorf("the receiver has %s", receiver.do("CF.DEBUG a\nCF.DEBUG b\nCF.DEBUG c"))
	}
}

func TestEveryCallThatMayCompactIsTimed(t *testing.T) {
	c := newLoneClient(t, "--latency-tracking", "no")
	for _, name := range []string{"cf.del", "cf.compact"} {
		c.engine.inner().Table().Row(name).Run = func(c *call) error {
			_ = c.Engine.Host().Clock.Advance(time.Second)
			return c.OK()
		}
	}
	c.do(strings.Repeat("CF.DEL k a\nCF.COMPACT k\n", 20))
	c.expect("SLOWLOG LEN", ":40")
}

func TestOnlyAPrimaryCompacts(t *testing.T) {
	c := newLoneClient(t)
	c.do(grownCuckoo)
	before := c.do("DUMP K")
	c.do("REPLICAOF 127.0.0.1 1")
	c.expect("CF.COMPACT K\nEVAL \"return redis.call('CF.COMPACT', 'K')\" 0", "+OK +OK")
	if c.do("DUMP K") != before {
		t.Error("a client has changed a replica")
	}
	c.do("REPLICAOF NO ONE")
	effects := captureEffects(c.engine)
	c.do("CF.COMPACT K\nCF.COMPACT K\nCF.ADDNX K a\nCF.INSERTNX K ITEMS a")
	if got := effects(); got != "[CF.COMPACT K]" {
		t.Errorf("the effects are %q", got)
	}
}

func TestCuckooSizeLimit(t *testing.T) {
	const tooLarge = "-" + string(errFilterTooLarge)
	c := newLoneClient(t)
	c.do("CF.ADD big a")
	payload, header := c.ask("DUMP", "big").Text, c.ask("CF.SCANDUMP", "big", "0").Texts()[1]
	c.expect("CONFIG SET bf-max-filter-size 64\nCF.RESERVE k 66\nCF.ADD k a", "+OK "+tooLarge+" "+tooLarge)
	for _, args := range [][]string{{"RESTORE", "k", "0", payload}, {"CF.LOADCHUNK", "k", "1", header}} {
		if got := c.ask(args...); got.Text != string(errFilterTooLarge) {
			t.Errorf("%s gave %q", args[0], got.Wire)
		}
	}
	c.expect("EXISTS k\nCF.INSERT k CAPACITY 64 ITEMS a a a a a b", ":0 *5 :1 :1 :1 :1 "+tooLarge)
	c.expect("CF.ADD k a\nCF.ADD k b\nCF.ADD big b", tooLarge+" :1 :1")
}

func TestALargeSubFilterIsDumpedInPieces(t *testing.T) {
	c := newLoneClient(t)
	c.expect(fmt.Sprint("CF.RESERVE k ", 2*maxFilterChunk, "\nCF.ADD k a"), "+OK :1")
	for iterator, length := range map[int64]int64{1: maxFilterChunk, 2*maxFilterChunk - 1: 2} {
		got := c.ask("CF.SCANDUMP", "k", fmt.Sprint(iterator)).Items
		if got[0].Int != iterator+length || int64(len(got[1].Text)) != length {
			t.Errorf("iterator %d gave %d and %d bytes", iterator, got[0].Int, len(got[1].Text))
		}
	}
	if used := c.ask("MEMORY", "USAGE", "k").Int; used < 2*maxFilterChunk || used > 2*maxFilterChunk+1000 {
		t.Errorf("it takes %d bytes", used)
	}
}

func TestAScriptKeepsTheChunkThatItWasGiven(t *testing.T) {
	c := newLoneClient(t)
	c.ask("CF.LOADCHUNK", "k", "1", string(cuckoo.Header{Items: 1, Buckets: 2, SubFilters: 1, BucketSize: 2, Iterations: 1}.Bytes()))
	c.expect("CF.LOADCHUNK k 5 abcd", "+OK")
	c.expect(`EVAL "local old = redis.call('CF.SCANDUMP', 'k', 1) redis.call('CF.LOADCHUNK', 'k', 5, 'wxyz') return old[2]" 0`, "$4 abcd")
}

func TestAPipelineOnALargeCuckooFilterAnswersAsSingleRequestsDo(t *testing.T) {
	forms := []string{"CF.ADD k ?", "CF.ADDNX k ?", "CF.EXISTS k ?", "CF.COUNT k ?", "CF.DEL k ?", "BF.EXISTS k ?", "CF.ADD other ?", "CF.ADD k",
		"CF.COMPACT", "CF.INSERTNX k ITEMS" + strings.Repeat(" ?", 40), "CF.MEXISTS k" + strings.Repeat(" ?", 65)}
	random := rand.New(rand.NewPCG(1, 2))
	lines := []string{"CF.RESERVE k 500000", "CF.INSERT k ITEMS" + strings.Repeat(" a", 24)} // six sub-filters
	for range 500 {
		lines = append(lines, fillIn(random, forms[random.IntN(len(forms))], 5000))
	}
	expectPipelineToAnswerAlike(t, lines)
}
