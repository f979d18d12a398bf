package commands

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/keyspace"
)

// dump returns the iterators and chunks of a filter.
func (r *testClient) dump(key string) (pairs [][]string) {
	for iterator := "0"; ; {
		reply := r.ask("BF.SCANDUMP", key, iterator)
		if reply.IsError() || reply.Items[0].Int == 0 {
			return pairs
		}
		pairs, iterator = append(pairs, reply.Texts()), reply.Items[0].Text
	}
}

func TestFilterEffectsHoldEveryParameterAndOnlyNewItems(t *testing.T) {
	r := newLoneClient(t)
	effects := captureEffects(r.engine)
	r.do("BF.ADD k a\nBF.ADD k a\nBF.MADD k a b b c\nBF.INSERT k ITEMS c\nBF.RESERVE k 0.1 5")
	if got, want := effects(), "[BF.RESERVE k 0.01 100 EXPANSION 2][BF.ADD k a]\n[BF.MADD k b c]"; got != want {
		t.Errorf("effects %q, want %q", got, want)
	}
}

func TestFilterEffectsReplayUnderOtherSettings(t *testing.T) {
	lines := []string{
		"BF.ADD k ?", "BF.MADD k ? ? ? ?", "BF.RESERVE k 0.3 2", "BF.RESERVE k 1e-7 3 NONSCALING",
		"BF.RESERVE k 0.02 3 EXPANSION 0", "BF.INSERT k NONSCALING EXPANSION 7 CAPACITY 2 ITEMS ? ? ?",
		"BF.INSERT k EXPANSION 3 CAPACITY 1 ITEMS ? ?", "BF.LOADCHUNK k 6 ?",
	}
	random := rand.New(rand.NewPCG(5, 6))
	for _, expansions := range [][2]string{{"2", "0"}, {"0", "5"}} {
		primary := newLoneClient(t, "--bf-expansion-factor", expansions[0])
		replica := newLoneClient(t, "--bf-expansion-factor", expansions[1], "--bf-error-rate", "0.2", "--bf-initial-size", "7")
		var stream []byte
		onEffects(primary.engine, func(e keyspace.Effects) { stream = append(stream, e.Commands...) })
		for round := range 100 {
			key := strconv.Itoa(round)
			for range 10 {
				args := strings.Fields(lines[random.IntN(len(lines))])
				args[1] = key
				for i := slices.Index(args, "?"); i > 0 && i < len(args); i++ {
					args[i] = strconv.Itoa(random.IntN(30))
				}
				primary.ask(args...)
			}
			replica.Serve(stream)
			stream = nil
			if got, want := replica.dump(key), primary.dump(key); len(want) == 0 || !slices.EqualFunc(got, want, slices.Equal) {
				t.Fatalf("replica has %q, primary %q", got, want)
			}
		}
	}
}

func TestFilterMovesInChunks(t *testing.T) {
	r := newLoneClient(t)
	r.expect("BF.INSERT from CAP 1 ITEM a b c d", "*4 :1 :1 :1 :1")
	chunks := r.dump("from")
	for _, pair := range chunks {
		r.ask("BF.LOADCHUNK", "to", pair[0], pair[1])
	}
	if got := r.dump("to"); len(got) != 4 || !slices.EqualFunc(got, chunks, slices.Equal) {
		t.Errorf("loaded %q from %q", got, chunks)
	}
	r.expect("BF.LOADCHUNK to 1 header", "-ERR received bad data")
	r.expect("BF.LOADCHUNK to -9223372036854775808 x", "-ERR received bad data")
	r.expect("BF.LOADCHUNK to 10 xy", "-ERR invalid chunk - Too big for current filter")
	r.expect("BF.SCANDUMP to -9223372036854775808", "*2 :0 $0")
}

func TestFilterSizeLimit(t *testing.T) {
	const tooLarge = "-" + string(errFilterTooLarge)
	r := newLoneClient(t)
	r.expect("BF.RESERVE k 0.0001 1073741824", tooLarge)
	r.expect("BF.RESERVE big 0.01 1000", "+OK")
	r.expect("CONFIG SET bf-max-filter-size 200", "+OK")
	r.expect("BF.ADD k a", tooLarge)
	if got := r.ask("BF.LOADCHUNK", "k", "1", r.dump("big")[0][1]); got.Text != string(errFilterTooLarge) {
		t.Errorf("loading: %q", got.Wire)
	}
	r.expect("EXISTS k", ":0")
	r.expect("BF.INSERT k CAPACITY 1 EXPANSION 1000 ITEMS a b c", "*2 :1 "+tooLarge)
	r.expect("BF.ADD k b", tooLarge)
	r.expect("BF.ADD big a", ":1")
}

func TestFilterOptionOddities(t *testing.T) {
	r := newLoneClient(t)
	r.expect("BF.RESERVE expansion 0.01 10 ignored", "+OK")
	r.expect("BF.RESERVE a 0.01 10 NONSCALING EXPANSION 0", "+OK")
	r.expect("BF.INSERT b EXPANSION 0 ITEMS x", "*1 :1")
	r.expect("BF.INFO b EXPANSION", "*1 $-1")
	r.expect("BF.INSERT c NOCREATE ERROR", "-ERR wrong number of arguments for 'bf.insert' command")
	r.expect("BF.INSERT c EXPANSION 32769 ITEMS x", "-Bad expansion")
}

func TestAPipelineOnALargeFilterAnswersAsSingleRequestsDo(t *testing.T) {
	forms := []string{"BF.ADD k ?", "BF.ADD k ?", "BF.EXISTS k ?", "BF.EXISTS k ?", "BF.MEXISTS k ?", "BF.ADD other ?", "BF.INFO k ?",
		"BF.ADD k", "NOSUCH k ?", "BF.MADD k" + strings.Repeat(" ?", 70), "BF.MEXISTS k" + strings.Repeat(" ?", 65)}
	random := rand.New(rand.NewPCG(1, 2))
	lines := []string{"BF.RESERVE k 1e-300 6000"} // over 1 MB, which it outgrows
	for range 1200 {
		lines = append(lines, fillIn(random, forms[random.IntN(len(forms))], 30000))
	}
	expectPipelineToAnswerAlike(t, lines).expect("BF.INFO k FILTERS", "*1 :2")
}

func expectPipelineToAnswerAlike(t *testing.T, lines []string) *testClient {
	single, pipelined := newLoneClient(t), newLoneClient(t)
	var want strings.Builder
	for _, line := range lines {
		want.WriteString(single.do(line))
	}
	if pipelined.do(strings.Join(lines, "\n")) != want.String() {
		t.Error("the replies differ")
	}
	return pipelined
}
