// Package calendar cuts time into the days, weeks, months or years of a time zone.
package calendar

import (
	"fmt"
	"math"
	"sort"
	"sync/atomic"
	"time"
)

// A Unit is the length of a window.
type Unit uint8

// The units, in the order of Units.
const (
	Day Unit = iota
	Week
	Month
	Year
)

// Units has each unit's word, and the last day or month on which its windows can start.
var Units = [...]struct {
	Word      string
	LastStart int
}{{"DAY", 0}, {"WEEK", 7}, {"MONTH", 31}, {"YEAR", 12}}

// A Calendar may be used by many goroutines.
type Calendar struct {
	unit   Unit
	starts int // from 1
	zone   *time.Location
	text   string
	// latest spares nearly every request the work with dates.
	latest atomic.Pointer[window]
}

// A window's moments are nanoseconds since 1970.
type window struct{ start, end int64 }

func newCalendar(unit Unit, starts int, zone *time.Location) *Calendar {
	text := fmt.Sprintf("%s TZ %s", Units[unit].Word, zone)
	if starts > 1 {
		text += fmt.Sprint(" STARTS ", starts)
	}
	return &Calendar{unit: unit, starts: max(starts, 1), zone: zone, text: text}
}

// String gives the words that follow a quota's count.
func (c *Calendar) String() string { return c.text }

// UsualLength takes a month for 30 days, and a year for 365.
func (c *Calendar) UsualLength() time.Duration {
	days := [...]time.Duration{Day: 1, Week: 7, Month: 30, Year: 365}
	return days[c.unit] * 24 * time.Hour
}

// WindowEnd is the start of the first window after a moment. It stops at the largest moment.
func (c *Calendar) WindowEnd(moment int64) int64 {
	w := c.latest.Load()
	if w == nil || moment < w.start || moment >= w.end {
		w = c.windowAt(moment)
		c.latest.Store(w)
	}
	return w.end
}

func (c *Calendar) windowAt(moment int64) *window {
	today := time.Unix(0, moment).In(c.zone)
	w := new(window)
	for ahead := -1; w.end <= moment && w.end != math.MaxInt64; ahead++ {
		w.start, w.end = c.dawn(c.firstDay(today, ahead)), c.dawn(c.firstDay(today, ahead+1))
	}
	return w
}

// firstDay is the date, at midnight in UTC, of the window that starts so many units after today's week, month or year does.
func (c *Calendar) firstDay(today time.Time, ahead int) time.Time {
	year, month, day := today.Date()
	switch c.unit {
	case Day:
		day += ahead
	case Week:
		sinceMonday := (int(today.Weekday()) + 6) % 7
		day += 7*ahead - sinceMonday + c.starts - 1
	case Month:
		month += time.Month(ahead)
		lastDay := time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
		day = min(c.starts, lastDay)
	case Year:
		year, month, day = year+ahead, time.Month(c.starts), 1
	}
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

// dawn is the first moment at which the zone's clocks have reached a date.
// time.Date does not say which it gives where midnight is skipped or comes twice.
func (c *Calendar) dawn(date time.Time) int64 {
	const day = 24 * 60 * 60
	midnight := date.Unix()
	before, after := c.offset(midnight-day), c.offset(midnight+day)
	early, late := midnight-max(before, after), midnight-min(before, after)
	reached := func(delay int) bool {
		second := early + int64(delay)
		return second+c.offset(second) >= midnight
	}
	second := early
	if !reached(0) {
		second += int64(sort.Search(int(late-early), reached))
	}
	if second > math.MaxInt64/int64(time.Second) {
		return math.MaxInt64
	}
	return second * int64(time.Second)
}

func (c *Calendar) offset(second int64) int64 {
	_, offset := time.Unix(second, 0).In(c.zone).Zone()
	return int64(offset)
}
