package commands

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestOverviewEstimatesAFiltersErrorRate(t *testing.T) {
	const items, strangers = 5000, 20000
	c := newLoneClient(t)
	c.do("BF.RESERVE f 0.1 1000")
	for i := range items {
		c.do(fmt.Sprint("BF.ADD f in", i))
	}
	wrong := 0.0
	for i := range strangers {
		wrong += float64(strings.Count(c.do(fmt.Sprint("BF.EXISTS f out", i)), ":1"))
	}
	got := c.engine.Overview(true).Data.Filters[0]
	if ratio := got.ErrorRate / (wrong / strangers); ratio < 0.8 || ratio > 1.25 || got.Capacity != 7000 {
		t.Errorf("%+v, but the rate is %v", got, wrong/strangers)
	}
}

func TestOverviewListsTheLargestLiveFilters(t *testing.T) {
	c := newLoneClient(t)
	c.do("SELECT 3\nHSET h a 1\nBF.RESERVE gone 0.01 999999\nPEXPIRE gone 1")
	for i := 1; i <= 150; i++ {
		c.do(fmt.Sprintf("BF.RESERVE f%d 0.01 %[1]d00", i))
	}
	if err := c.engine.inner().Host().Clock.Advance(time.Second); err != nil {
		t.Fatal(err)
	}
	data := c.engine.Overview(true).Data
	if f := data.Filters; len(f) != 100 || f[0].Key != "f150" || f[0].DB != 3 || f[99].Key != "f51" || !data.MoreFilters {
		t.Errorf("got %+v", data)
	}
	if newTestEngine(t).Overview(true).Data.MoreFilters {
		t.Error("an empty server may have more filters")
	}
}
