package config

import (
	"io"
	"log/slog"
	"regexp"
	"strings"
)

// quotedData finds what came from a client, a file or a primary, which messages always
// quote. It also takes the bracket that a request's words begin with.
var quotedData = regexp.MustCompile(`\[?"(?:[^"\\]|\\.)*"`)

// NewLog returns a log that follows loglevel and hide-user-data-from-log.
func (s *Store) NewLog(out io.Writer) *slog.Logger {
	return slog.New(slog.NewTextHandler(out, &slog.HandlerOptions{Level: s, ReplaceAttr: s.hideUserData}))
}

func (s *Store) hideUserData(_ []string, attr slog.Attr) slog.Attr {
	const scriptsOwnWords = "message"
	settings := s.Load()
	if !settings.HideUserData || attr.Key == scriptsOwnWords {
		return attr
	}
	switch attr.Value.Any().(type) {
	case string, error:
		return slog.String(attr.Key, settings.ForLog(attr.Value.String()))
	}
	return attr
}

// ForLog leaves keys and values out of a message, if the settings say so. The names of commands stay.
func (s *Settings) ForLog(message string) string {
	if !s.HideUserData {
		return message
	}
	return quotedData.ReplaceAllStringFunc(message, func(quoted string) string {
		if strings.HasPrefix(quoted, "[") {
			return quoted
		}
		return "*redacted*"
	})
}
