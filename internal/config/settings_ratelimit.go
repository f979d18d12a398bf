package config

// Ratelimit is the settings that stand for those of envoyproxy/ratelimit.
type Ratelimit struct {
	RatelimitConfig string
	MergeDomains    bool

	ShadowMode, QuotaMode bool
	ChargeRefusals        bool
	DynamicMetadata       bool

	ResponseHeaders                           bool
	LimitHeader, RemainingHeader, ResetHeader string
}

func ratelimitSettings() []Setting {
	option := func(name, byDefault, help string, member func(*Settings) *bool) Setting {
		return Setting{Name: name, Default: byDefault, Help: help, Live: true, field: func(s *Settings) field { return boolean{member(s)} }}
	}
	header := func(name, byDefault, help string, member func(*Settings) *string) Setting {
		return Setting{Name: name, Default: byDefault, Help: help, Live: true, field: func(s *Settings) field { return headerName{member(s)} }}
	}
	return []Setting{
		// Not live, for the same reason as policy-file.
		{Name: "ratelimit-config", Protected: true, Help: "The folder of envoyproxy/ratelimit's YAML files. A change to them takes effect within two seconds.",
			field: func(s *Settings) field { return text{&s.RatelimitConfig} }},
		{Name: "ratelimit-merge-domains", Default: "no", Help: "Lets several of those files have the same domain.",
			field: func(s *Settings) field { return boolean{&s.MergeDomains} }},
		option("ratelimit-shadow-mode", "no", "Counts as usual, but tells Envoy to let every request pass.", func(s *Settings) *bool { return &s.ShadowMode }),
		option("ratelimit-quota-mode", "no", "Gives every limit quota_mode.", func(s *Settings) *bool { return &s.QuotaMode }),
		option("ratelimit-charge-refusals", "yes", "Whether a request that is refused is also charged to the limits that had room for it.",
			func(s *Settings) *bool { return &s.ChargeRefusals }),
		option("ratelimit-dynamic-metadata", "no", "Gives Envoy the request, and the metadata of the limits that passed, as dynamic metadata.",
			func(s *Settings) *bool { return &s.DynamicMetadata }),
		option("ratelimit-response-headers", "no", "Has Envoy add three headers about the tightest limit to its response.",
			func(s *Settings) *bool { return &s.ResponseHeaders }),
		header("ratelimit-limit-header", "RateLimit-Limit", "The one of those that gives the limit.", func(s *Settings) *string { return &s.LimitHeader }),
		header("ratelimit-remaining-header", "RateLimit-Remaining", "The one that gives what is left.", func(s *Settings) *string { return &s.RemainingHeader }),
		header("ratelimit-reset-header", "RateLimit-Reset", "The one that gives the seconds until it is back.", func(s *Settings) *string { return &s.ResetHeader }),
	}
}

// RatelimitPath is where ratelimit's files are, or empty if there are none. A relative name begins in dir.
func (s *Settings) RatelimitPath() string {
	if s.RatelimitConfig == "" {
		return ""
	}
	return resolve(s.Dir, s.RatelimitConfig)
}
