package seen

import (
	"slices"
	"time"
)

const maxCohorts = 1 << tagBits

// A tag is the number of a cohort.
type tag uint8

type tagSet uint16

func (s tagSet) has(t tag) bool    { return s>>(t%maxCohorts)&1 != 0 }
func (s tagSet) with(t tag) tagSet { return s | 1<<t }

// A cohort is the sightings that are forgotten together. The zero value stands for a tag that is free.
type cohort struct {
	latest   int64 // sighting
	deadline int64 // the last moment at which they count
	// limit is how far the deadline may be put off for another sighting, so that none is kept too long.
	limit   int64
	entries int
}

func (c *cohort) inUse() bool { return c.deadline != 0 }

func (f *Filter) count(t tag, change int) {
	f.cohorts[t].entries += change
	f.entries += change
}

// Items counts the entries that are not forgotten at a moment. That is about the distinct items.
func (f *Filter) Items(now int64) (items int) {
	now = f.moment(now)
	for _, c := range f.cohorts {
		if c.deadline >= now {
			items += c.entries
		}
	}
	return items
}

// Deadline is the last moment at which anything counts.
func (f *Filter) Deadline() int64 { return f.deadline }

// ResetAfter is how long it takes until all is forgotten.
func (f *Filter) ResetAfter(now int64) time.Duration { return time.Duration(max(f.deadline-now, 0)) }

// cohortsWithin returns those that may have a sighting within the window before now.
func (f *Filter) cohortsWithin(now int64, window time.Duration) (within tagSet) {
	for t := range f.cohorts {
		if c := &f.cohorts[t]; c.inUse() && c.deadline >= now && c.latest >= now-int64(window) {
			within = within.with(tag(t))
		}
	}
	return within
}

// grace is how much longer than its window a sighting may be kept. Just under a tenth takes eleven cohorts, which leaves
// five for a second, shorter window. A small filter also has five, since there they weigh more than the entries.
func (f *Filter) grace(now int64, window time.Duration, items int) int64 {
	const fewEntries = 64
	if isShorter := now+int64(window) < f.deadline; isShorter || f.entries+items < fewEntries {
		return int64(window/4) - 1
	}
	return int64(window/10) - 1
}

// cohortFor returns the tag for the sightings of a moment, which may be one past the last, and what its cohort becomes.
func (f *Filter) cohortFor(now int64, window time.Duration, items int) (tag, cohort) {
	grace := f.grace(now, window, items)
	own := cohort{latest: now, deadline: now + int64(window), limit: now + int64(window) + grace}
	for t := range f.cohorts {
		if c := &f.cohorts[t]; own.deadline <= c.limit && c.deadline <= own.limit && c.latest >= now-grace {
			return tag(t), c.joinedBy(&own)
		}
	}
	if free := slices.Index(f.cohorts, cohort{}); free >= 0 {
		return tag(free), own
	}
	if len(f.cohorts) < maxCohorts {
		return tag(len(f.cohorts)), own
	}
	t := f.nearestCohort(own.deadline)
	return t, f.cohorts[t].joinedBy(&own)
}

func (c *cohort) joinedBy(later *cohort) cohort {
	deadline := max(c.deadline, later.deadline)
	return cohort{latest: later.latest, deadline: deadline, limit: max(min(c.limit, later.limit), deadline), entries: c.entries}
}

// joinCohort returns the tag for the sightings at the filter's clock.
func (f *Filter) joinCohort(window time.Duration, items int) tag {
	t, joined := f.cohortFor(f.clock, window, items)
	if int(t) == len(f.cohorts) {
		f.cohorts = slices.Concat(f.cohorts, []cohort{{}}) // append would double the room
	}
	f.cohorts[t], f.deadline = joined, max(f.deadline, joined.deadline)
	return t
}

// nearestCohort is for a key that is given more windows than it can keep apart, and so keeps something too long.
// It returns the first cohort to end after the deadline, or else the last to end.
func (f *Filter) nearestCohort(deadline int64) tag {
	deadline = min(deadline, f.deadline)
	nearest := -1
	for t, c := range f.cohorts {
		if c.deadline >= deadline && (nearest < 0 || c.deadline < f.cohorts[nearest].deadline) {
			nearest = t
		}
	}
	return tag(nearest)
}

// retireCohorts frees the tags of those that have ended, or whose items have all been seen again.
func (f *Filter) retireCohorts() {
	var ended tagSet
	var deadline int64
	for t := range f.cohorts {
		c := &f.cohorts[t]
		if c.entries > 0 && c.deadline >= f.clock {
			deadline = max(deadline, c.deadline)
			continue
		}
		if c.entries > 0 {
			ended = ended.with(tag(t))
			f.entries -= c.entries
		}
		*c = cohort{}
	}
	f.deadline = deadline
	if ended != 0 {
		f.forget(ended)
	}
}
