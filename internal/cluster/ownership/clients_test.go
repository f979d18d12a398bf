package ownership_test

// keepWriting has clients that know where each slot is served.
func (w *world) keepWriting() {
	sample := w.IntN(len(samples))
	if p := w.serverOf(sample); p != nil {
		w.write(p, sample)
	}
	w.after(w.between(0, 100*ms), w.keepWriting)
}

// writeEagerly puts writes between the steps of a change, where they are the most likely to be lost.
func (w *world) writeEagerly(p *process) {
	isBusy := w.steps != w.stepsAtLastWrite
	if !isBusy || p.view.Term == nil {
		return
	}
	w.stepsAtLastWrite = w.steps
	for sample := range samples {
		if p.accepts(sample) && w.chance(0.3) {
			w.write(p, sample)
		}
	}
}

func (w *world) write(p *process, sample int) {
	if p.paused {
		return
	}
	w.numbered[sample]++
	p.commit(effect{addWrite, sample, w.numbered[sample]})
	w.acknowledged[sample].add(w.numbered[sample])
}

func (w *world) serverOf(sample int) *process {
	for _, m := range w.machines {
		if m.process.accepts(sample) {
			return m.process
		}
	}
	return nil
}

func (w *world) servesAll() bool {
	for sample := range samples {
		if p := w.serverOf(sample); p == nil || p.paused {
			return false
		}
	}
	return true
}
