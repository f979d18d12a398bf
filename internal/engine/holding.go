package engine

// hold keeps the requests from one that a pause has held to the end of the batch. Call it inside the
// gate, so that the pause cannot end unnoticed.
func (b *batch) hold(requests []Request) {
	w := &waiting{session: b.Session, release: func() {}}
	for i := range requests {
		w.held = append(w.held, requests[i].copyRequest())
	}
	b.held = false
	b.startWaiting(w)
}

// wakeHeld has each held request admitted again.
func (e *Engine) wakeHeld() {
	for _, s := range e.sessions.all() {
		if w := s.waiting.Load(); w != nil && w.held != nil {
			w.end(nil)
		}
	}
}

func (b *batch) runHeld(requests []Request) {
	for _, r := range requests {
		b.addAs(r.Cmd, r.Args)
	}
	b.runRequests()
	b.forgetRequests()
}
