package compat_test

import (
	"strconv"
	"time"
)

// Redis's clock cannot be stopped, so every expiry here is refused, in the
// past, or far ahead. Transcripts and celltest cover the passing of time.
const (
	expiryOption = "EX <seconds>|PX <milliseconds>|EXAT <date>|PXAT <datemilliseconds>"
	// firstFixedDate is the start of the year 2100, later than any lifetime reaches.
	firstFixedDate = 4102444800
)

func expiryFamily() family {
	const conditions = "[NX|XX|GT|LT|{NX|XX|GT|LT}]"
	extreme := oneOf("0", "-1", "-100000", "9223372036854775807", "-9223372036854775808")
	extremeSeconds := mostly(extreme, oneOf("9223372036854775", "9223372036854776", "-9223372036854776"))
	date := func(unit time.Duration) pool {
		return func(g *generator) string {
			if g.oneIn(8) {
				return "1000000" // long ago
			}
			return strconv.Itoa(firstFixedDate*int(time.Second/unit) + pick(g, []int{0, 1, 499, 500, 999, 1000}))
		}
	}
	return family{
		name: "expiry",
		pools: map[string]pool{
			"seconds":          mostly(lifetime(time.Second), extremeSeconds),
			"milliseconds":     mostly(lifetime(time.Millisecond), extreme),
			"date":             mostly(date(time.Second), extremeSeconds),
			"datemilliseconds": mostly(date(time.Millisecond), extreme),
		},
		templates: []template{
			{"EXPIRE <key> <seconds> " + conditions, exactly},
			{"PEXPIRE <key> <milliseconds> " + conditions, exactly},
			{"EXPIREAT <key> <date> " + conditions, exactly},
			{"PEXPIREAT <key> <datemilliseconds> " + conditions, exactly},
			{"PERSIST <key>", exactly},
			{"TTL <key>", withinDrift(time.Second)},
			{"PTTL <key>", withinDrift(time.Millisecond)},
			{"EXPIRETIME <key>", deadlineWithinDrift(time.Second)},
			{"PEXPIRETIME <key>", deadlineWithinDrift(time.Millisecond)},
		},
	}
}

// lifetime gives whole hours, and none twice: whether GT or LT holds between
// two equal lifetimes would depend on the clock.
func lifetime(unit time.Duration) pool {
	return func(g *generator) string {
		hours := 1 + g.IntN(10000)
		for g.usedLifetimes[hours] {
			hours++
		}
		g.usedLifetimes[hours] = true
		return strconv.Itoa(hours * int(time.Hour/unit))
	}
}
