package client_test

import (
	"testing"

	"github.com/cellserver/cellserver/celltest"
	"github.com/cellserver/cellserver/client"
)

func TestFilter(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, c *client.Client, _ *celltest.Server) {
		ctx, f := t.Context(), c.Filter("seen")
		failsWith(t, errorOf(f.Info(ctx)), "not found")
		config := client.FilterConfig{ErrorRate: 1e-7, Capacity: 50, Expansion: 4}
		succeeds(t, f.Reserve(ctx, config))
		failsWith(t, f.Reserve(ctx, config), "exists")
		equal(t, must(f.Add(ctx, "a")), true)
		equal(t, must(f.AddMany(ctx, "a", "b")), []bool{false, true})
		equal(t, must(f.Exists(ctx, "b")), true)
		equal(t, must(f.ExistsMany(ctx, "c", "a")), []bool{false, true})
		equal(t, must(f.ExistsMany(ctx)), nil)
		equal(t, must(f.Count(ctx)), 2)
		info := must(f.Info(ctx))
		equal(t, info, client.FilterInfo{Capacity: 50, Bytes: max(info.Bytes, 1), Layers: 1, Items: 2, Expansion: 4})
	})
}

func TestAFullFilterAnswersForTheItemsThatItTook(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, c *client.Client, _ *celltest.Server) {
		f := c.Filter("small")
		added, err := f.Insert(t.Context(), client.FilterConfig{ErrorRate: 1e-7, Capacity: 2, NonScaling: true}, "a", "b", "c")
		equal(t, added, []bool{true, true})
		failsWith(t, err, "full")
		equal(t, must(f.Info(t.Context())).Expansion, 0)
	})
}
