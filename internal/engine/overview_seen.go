package engine

import (
	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/internal/overview"
	"github.com/cellserver/cellserver/internal/value"
)

func describeSeen(db int, key string, filter value.Seen, now int64) overview.SeenKey {
	terms := filter.Terms()
	return overview.SeenKey{
		Key: key, DB: db, WindowMs: terms.Window.Milliseconds(), ErrorRate: terms.ErrorRate,
		Items: int64(filter.Items(now)), Size: filter.Memory(),
		ResetAfterMs: limit.WholeMillis(filter.ResetAfter(now)),
	}
}
