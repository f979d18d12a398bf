package engine

// An audience is the sessions that want one topic or tracked prefix. The zero value is empty.
type audience struct {
	// sessions are walked for every message, which costs less here than in a map.
	sessions []*Session
	places   map[*Session]int
}

// A sessionsByName has no empty audience.
type sessionsByName map[string]audience

func (m *sessionsByName) add(name string, s *Session) {
	if *m == nil {
		*m = sessionsByName{}
	}
	a := (*m)[name]
	if _, isIn := a.places[s]; isIn {
		return
	}
	if a.places == nil {
		a.places = map[*Session]int{}
	}
	a.places[s] = len(a.sessions)
	a.sessions = append(a.sessions, s)
	(*m)[name] = a
}

func (m *sessionsByName) remove(name string, s *Session) {
	a := (*m)[name]
	place, isIn := a.places[s]
	if !isIn {
		return
	}
	last := len(a.sessions) - 1
	if last == 0 {
		delete(*m, name)
		return
	}
	moved := a.sessions[last]
	a.sessions[place], a.places[moved] = moved, place
	a.sessions[last] = nil
	a.sessions = a.sessions[:last]
	delete(a.places, s)
	(*m)[name] = a
}
