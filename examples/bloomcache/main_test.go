package main

import (
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/cellserver/cellserver/celltest"
)

func TestOnlyFirstLookupsOfRealIDsReachTheStore(t *testing.T) {
	const want = `ids that exist: found 200 of 200, with 200 reads of the store
the same again: found 200 of 200, with 0 reads of the store
ids that do not exist: found 0 of 200, with 0 reads of the store
`
	srv := celltest.Run(t)
	srv.Freeze()
	var out strings.Builder
	if err := run(t.Context(), &out, srv.Addr(), 0); err != nil || out.String() != want {
		t.Fatalf("error %v, output:\n%s", err, &out)
	}
}

func TestDamagedFilterHidesNothing(t *testing.T) {
	for name, damage := range map[string][]any{
		"deleted":     {"DEL", filterKey},
		"rolled back": {"RENAME", "backup", filterKey},
		"overwritten": {"SET", filterKey, "x"},
	} {
		t.Run(name, func(t *testing.T) {
			ctx := t.Context()
			must := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			client := redis.NewClient(&redis.Options{Addr: celltest.Run(t).Addr()})
			defer client.Close()
			c := &cache{client: client, store: &store{}}
			expect := func(ids ...string) {
				t.Helper()
				for _, id := range ids {
					must(client.Del(ctx, valuePrefix+id).Err())
					if value, found := c.get(ctx, id); !found || value != id {
						t.Errorf("%s: got %q, %v", id, value, found)
					}
				}
			}
			c.store.put("a", "a")
			expect("a")
			must(c.rebuild(ctx))
			must(client.BFAdd(ctx, "backup", "a").Err())
			c.create(ctx, "b", "b")

			must(client.Do(ctx, damage...).Err())
			expect("a", "b")
			c.create(ctx, "c", "c")
			c.create(ctx, "d", "d")
			expect("a", "b", "c", "d")

			must(c.rebuild(ctx))
			expect("a", "b", "c", "d")
			reads := c.store.reads.Load()
			if _, found := c.get(ctx, "nobody"); found || c.store.reads.Load() != reads {
				t.Error("the rebuilt filter is not used")
			}
		})
	}
}
