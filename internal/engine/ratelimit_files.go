package engine

import "github.com/cellserver/cellserver/internal/limit/domains"

// Domains returns the files of ratelimit-config that are in force, or nil without that setting.
func (e *Engine) Domains() *domains.Set { return nil }
