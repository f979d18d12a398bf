package limit

import "bytes"

// A trial holds back a Decider's counts, for decisions that may yet be undone.
type trial struct {
	running     bool
	calls       tally // when it began
	firstPolicy int   // of the Decider's tallies, the first that is the trial's
	samples     []sample
	bytes       int // that the samples take
}

// A sample is a refusal on its way to the list of the most refused keys.
type sample struct {
	now, weight int64
	db          int
	name        []byte
}

// BeginTrial holds back the counts of the decisions up to EndTrial. Do not Flush in between.
func (d *Decider) BeginTrial() {
	d.trial.running, d.trial.calls, d.trial.firstPolicy = true, d.calls, len(d.policies)
}

// EndTrial counts the trial's decisions, or forgets them.
func (d *Decider) EndTrial(keep bool) {
	t := &d.trial
	if keep {
		for _, s := range t.samples {
			d.Totals.Top.Add(s.now, s.weight, s.db, s.name)
		}
	} else {
		d.calls, d.policies = t.calls, d.policies[:t.firstPolicy]
	}
	*t = trial{}
}

// HoldsTooMuch reports whether the trial should be given up, for the memory that it takes.
func (d *Decider) HoldsTooMuch() bool { return d.trial.bytes > 1<<20 }

func (t *trial) hold(now, weight int64, db int, name []byte) {
	const sampleSize = 48
	t.samples = append(t.samples, sample{now, weight, db, bytes.Clone(name)})
	t.bytes += sampleSize + len(name)
}
