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
func (f *Filter) Deadline() (last int64) {
	for i := range f.cohorts {
		last = max(last, f.cohorts[i].deadline)
	}
	return last
}

// cohortsWithin returns those that may have a sighting within the window before now.
func (f *Filter) cohortsWithin(now int64, window time.Duration) (within tagSet) {
	for t := range f.cohorts {
		if c := &f.cohorts[t]; c.inUse() && c.deadline >= now && c.latest >= now-int64(window) {
			within = within.with(tag(t))
		}
	}
	return within
}

// grace is how much longer than its window a sighting may be kept. A seventh takes eight cohorts, so two windows fit side by side.
// In a small filter the cohorts weigh more than the entries, so it has fewer.
func (f *Filter) grace(window time.Duration, items int) int64 {
	const fewEntries = 128
	if f.entries+items < fewEntries {
		return int64(window/4) - 1
	}
	return int64(window / 7)
}

// joinCohort returns the tag for the sightings of this moment.
func (f *Filter) joinCohort(window time.Duration, items int) tag {
	joining := cohort{latest: f.clock, deadline: f.clock + int64(window)}
	joining.limit = joining.deadline + f.grace(window, items)
	t := f.chooseCohort(&joining)
	c := &f.cohorts[t]
	if !c.inUse() {
		*c = joining
		return t
	}
	c.latest, c.deadline = f.clock, max(c.deadline, joining.deadline)
	c.limit = max(min(c.limit, joining.limit), c.deadline)
	return t
}

func (f *Filter) chooseCohort(joining *cohort) tag {
	for t := range f.cohorts {
		if c := &f.cohorts[t]; joining.deadline <= c.limit && c.deadline <= joining.limit {
			return tag(t)
		}
	}
	if free := slices.Index(f.cohorts, cohort{}); free >= 0 {
		return tag(free)
	}
	if len(f.cohorts) == maxCohorts {
		return f.nearestCohort(joining.deadline)
	}
	f.cohorts = slices.Concat(f.cohorts, []cohort{{}}) // append would double the room
	return tag(len(f.cohorts) - 1)
}

// nearestCohort is for a key that is given more windows than it can keep apart, and so keeps something too long.
// It returns the first cohort to end after the deadline, or else the last to end.
func (f *Filter) nearestCohort(deadline int64) tag {
	deadline = min(deadline, f.Deadline())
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
	for t := range f.cohorts {
		c := &f.cohorts[t]
		if c.entries > 0 && c.deadline >= f.clock {
			continue
		}
		if c.entries > 0 {
			ended = ended.with(tag(t))
			f.entries -= c.entries
		}
		*c = cohort{}
	}
	if ended != 0 {
		f.forget(ended)
	}
}
