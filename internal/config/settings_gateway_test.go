package config

import (
	"strings"
	"testing"
)

func TestGatewaySettingsAreChecked(t *testing.T) {
	for _, test := range []struct{ name, value, want string }{
		{"gateway-allowed-networks", "10.1.2.3/8, 192.0.2.1 FD00::/8", "10.0.0.0/8 192.0.2.1/32 fd00::/8"},
		{"gateway-allowed-networks", "proxy.example", `unlike "proxy.example"`},
		{"gateway-trusted-proxies", "::ffff:10.0.0.1", "IPv4 in its plain form"},
		{"gateway-trusted-proxies", "10.0.0.0/33", "addresses or networks"},
		{"gateway-nat64-prefixes", "2001:db8::/97", "IPv6 prefixes of 32"},
		{"gateway-forwarded-header", "x-real-ip", "X-Real-Ip"},
		{"gateway-forwarded-header", "forwarded", "plain list of addresses"},
		{"ratelimit-limit-header", "Limit: 5\r\nOther", "the name of an HTTP header"},
		{"gateway-refusal-status", "200", "between 400 and 599"},
		{"gateway-tls-client-name", "envoy", "needs gateway-tls"},
		{"gateway-tls", "yes", "gateway-tls needs tls-cert-file"},
	} {
		settings, err := FromFlags([]string{"--" + test.name, test.value})
		if err == nil {
			err = settings.LoadTLS()
		}
		if err != nil {
			if !strings.Contains(err.Error(), test.want) {
				t.Errorf("%s %q: %v", test.name, test.value, err)
			}
		} else if row, _ := settings.Find(test.name); row.Get(settings) != test.want {
			t.Errorf("%s %q is taken as %q", test.name, test.value, row.Get(settings))
		}
	}
}
