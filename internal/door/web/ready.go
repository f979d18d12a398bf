package web

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/cellserver/cellserver/internal/overview"
)

func (s *site) ready(w http.ResponseWriter, r *http.Request) {
	var why string
	switch roles := r.URL.Query()["role"]; {
	case len(roles) == 0:
		why = s.engine.Vitals().Unready
	case slices.Equal(roles, []string{"primary"}):
		why = explain(s.engine.Vitals().Obstacles)
	default:
		http.Error(w, "Unknown role. Ask for /readyz?role=primary, or for plain /readyz.", http.StatusBadRequest)
		return
	}
	if why != "" {
		http.Error(w, why, http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

// explain gives each obstacle a line.
func explain(obstacles []overview.Obstacle) string {
	var lines []string
	for _, obstacle := range obstacles {
		lines = append(lines, fmt.Sprintf("%s: %s", obstacle, obstacle.Reason()))
	}
	return strings.Join(lines, "\n")
}
