package commands

import "testing"

func TestSortedSetsAndListsEmitOnlyChanges(t *testing.T) {
	for request, want := range map[string]string{
		"ZADD z 1 a":                "",
		"ZADD z GT 0 a":             "",
		"ZADD none XX 1 a":          "",
		"ZADD z 5 a junk b":         "",
		"ZINCRBY z 0 a":             "",
		"ZREM z c":                  "",
		"ZPOPMIN z 0":               "",
		"ZREMRANGEBYSCORE z (2 inf": "",
		"ZREMRANGEBYRANK z 2 9":     "",
		"LPOP l 0":                  "",
		"LTRIM l 0 9":               "",
		"LREM l 0 c":                "",
		"LSET l 2 c":                "",
		"LSET l 4294967296 c":       "",
		"ZADD z 3 a":                "[ZADD z 3 a]",
		"ZINCRBY none 0 a":          "[ZINCRBY none 0 a]",
		"ZPOPMAX z":                 "[ZPOPMAX z]",
		"ZREMRANGEBYRANK z 0 0":     "[ZREMRANGEBYRANK z 0 0]",
		"ZREM z a b":                "[DEL z]",
		"LPUSH none a":              "[LPUSH none a]",
		"LSET l 0 c":                "[LSET l 0 c]",
		"LREM l 0 a":                "[LREM l 0 a]",
		"LTRIM l 1 1":               "[LTRIM l 1 1]",
		"RPOP l 2":                  "[DEL l]",
	} {
		t.Run(request, func(t *testing.T) {
			e := newTestEngine(t)
			c := newTestClient(t, e)
			c.expect("ZADD z 1 a 2 b\nRPUSH l a b\nWATCH z l none", ":2 :2 +OK")
			takeEffects := captureEffects(e)
			c.do(request)
			if got := takeEffects(); got != want {
				t.Errorf("effects %q, want %q", got, want)
			}
			if want == "" {
				c.expect("MULTI\nEXEC", "+OK *0")
			} else {
				c.expect("MULTI\nEXEC", "+OK *-1")
			}
		})
	}
}
