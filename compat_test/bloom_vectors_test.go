package compat_test

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// filterVector is the life of the filter "f", as recorded from RedisBloom.
type filterVector struct {
	Create         []string
	Added, Probed  itemRange
	AddReturned0   []int `json:"add_returned_0"`
	AddRefused     []int `json:"add_refused"`
	FalsePositives []int `json:"false_positives"`
	Info           any
	Card           any
	Debug          any
	Dump           string
	ScanDump       []struct {
		Iterator    int64
		Hex, SHA256 string
	}
}

// itemRange includes both ends.
type itemRange struct {
	Format   string
	From, To int
}

func (r itemRange) items() []string {
	var items []string
	for n := r.From; n <= r.To; n++ {
		items = append(items, fmt.Sprintf(r.Format, n))
	}
	return items
}

func TestBloomVectors(t *testing.T) {
	text, err := os.ReadFile("../testdata/migration/bloom-vectors.json")
	if err != nil {
		t.Fatal(err)
	}
	var vectors struct{ Filters []filterVector }
	if err := json.Unmarshal(text, &vectors); err != nil || len(vectors.Filters) == 0 {
		t.Fatalf("%d filters, error %v", len(vectors.Filters), err)
	}
	for _, v := range vectors.Filters {
		t.Run(fmt.Sprint(v.Create), func(t *testing.T) {
			conn := connect(t, runOurs(t), 2)
			v.build(t, conn)
			v.check(t, conn, "f")
			v.copyByChunks(t, conn, "BF", "copy")
			v.check(t, conn, "copy")
			v.checkDump(t, conn, v.check)
		})
	}
}

func (v filterVector) build(t *testing.T, conn testkit.Conn) {
	if v.Create != nil {
		conn.Must(v.Create...)
	}
	n := v.Added.From
	for batch := range slices.Chunk(v.Added.items(), 1000) {
		var requests []byte
		for _, item := range batch {
			requests = testkit.AppendCommand(requests, "BF.ADD", "f", item)
		}
		if err := conn.SendRaw(requests); err != nil {
			t.Fatal(err)
		}
		for _, item := range batch {
			if got, err := conn.Receive(); err != nil || got.Wire != v.replyToAdd(n) {
				t.Fatalf("BF.ADD f %s gave %q, %v; want %q", item, got.Wire, err, v.replyToAdd(n))
			}
			n++
		}
	}
}

func (v filterVector) replyToAdd(n int) string {
	switch {
	case slices.Contains(v.AddReturned0, n):
		return ":0\r\n"
	case slices.Contains(v.AddRefused, n):
		return "-ERR non scaling filter is full\r\n"
	}
	return ":1\r\n"
}

func (v filterVector) check(t *testing.T, conn testkit.Conn, key string) {
	for command, want := range map[string]any{"BF.INFO": v.Info, "BF.CARD": v.Card, "BF.DEBUG": v.Debug} {
		if got := asJSON(conn.Must(command, key)); !reflect.DeepEqual(got, want) {
			t.Errorf("%s %s gave %v, want %v", command, key, got, want)
		}
	}
	v.checkFalsePositives(t, conn, "BF", key)
}

func (v filterVector) checkFalsePositives(t *testing.T, conn testkit.Conn, family, key string) {
	var present []int
	for i, reply := range conn.Must(append([]string{family + ".MEXISTS", key}, v.Probed.items()...)...).Items {
		if reply.Int == 1 {
			present = append(present, v.Probed.From+i)
		}
	}
	if !slices.Equal(present, v.FalsePositives) {
		t.Errorf("the false positives of %s are %v, want %v", key, present, v.FalsePositives)
	}
}

// asJSON gives a reply the types that encoding/json decodes to.
func asJSON(reply testkit.Reply) any {
	switch {
	case reply.Null:
		return nil
	case reply.Kind == ':':
		return float64(reply.Int)
	case reply.Kind == '*':
		items := make([]any, len(reply.Items))
		for i, item := range reply.Items {
			items[i] = asJSON(item)
		}
		return items
	}
	return reply.Text
}

// copyByChunks checks each chunk of BF.SCANDUMP or CF.SCANDUMP, and loads it into another key.
func (v filterVector) copyByChunks(t *testing.T, conn testkit.Conn, family, to string) {
	iterator := "0"
	for _, want := range v.ScanDump {
		reply := conn.Must(family+".SCANDUMP", "f", iterator)
		next, chunk := reply.Items[0].Int, reply.Items[1].Text
		got, wantHex := []byte(chunk), want.Hex
		if want.SHA256 != "" {
			sum := sha256.Sum256(got)
			got, wantHex = sum[:], want.SHA256
		}
		if next != want.Iterator || hex.EncodeToString(got) != wantHex {
			t.Fatalf("%s.SCANDUMP f %s gave %d and %.100x, want %d and %.200s", family, iterator, next, got, want.Iterator, wantHex)
		}
		iterator = strconv.FormatInt(next, 10)
		if next != 0 {
			conn.Must(family+".LOADCHUNK", to, iterator, chunk)
		}
	}
}
