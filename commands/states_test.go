package commands

import "testing"

// storedStates stand for the keys that users have, so neither they nor what is expected of them may change.
// They are read half a second after timelineStart.
var storedStates = []struct{ state, info string }{
	{"CLQ\x01\x80\x80\xd0\x9d\xe9\xce\xb8\xfd\x18\x80\xc0\xc9\xf3\x95\xfa\xb2\x02\x04\x09MONTH TZ Europe/Berlin STARTS 31",
		"[kind QUOTA rules [[kind QUOTA limit 9 remaining 5 spent 4 reset_after_ms 1349999500 calendar MONTH TZ Europe/Berlin STARTS 31]] overrides []]"},
	{"CLC\x01\x03\x80\xd8\x8e\xe1o\x80\x85\xc1\x83\xd9\xcf\xb8\xfd\x18\x80\xd8\x8e\xe1o\x01\x01b\x80\xb0\xed\xdf\xc8\xd0\xb8\xfd\x18\x80\xb0\x9d\xc2\xdf\x01\x02\x01a",
		"[kind CONCURRENT rules [[kind CONCURRENT limit 3 remaining 0 spent 3 reset_after_ms 59500 period_ms 30000 leases [[id b cost 1 age_ms 490 expires_after_ms 29510] [id a cost 2 age_ms 500 expires_after_ms 59500]]]] overrides []]"},
	{"CLX\x01\x80\xb5\xde\xc5\xb8\xd1\xb8\xfd\x18\x80\x88\xac\xa3\xcf\x02\x80\x90\xca\xd2\xc6\x0eCLF\x01\x80\xad\xb2\xa2\xe9\xce\xb8\xfd\x18\x80\x83\xbb\xbd\xdf\x01\x01",
		"[kind FIXED rules [[kind FIXED remaining 0 spent 1 reset_after_ms 89510 penalty_remaining_ms 89510 last_penalty_ms 90000]] overrides []]"},
	{"CLP\x01\x04\x01\x92\xc7\xf1\xc2\xb14\x00\x00\x02\xfa\xce\xf1\xc2\xb14\x00\x00\x03\x00\x05calls\x0cSLIDING 5 1m\x04\x00\x03pro\x00\x04jobs\x04\x05calls\x0aFIXED 3 1s\x00\x07running\x0fCONCURRENT 1 2s\x00\x06tokens\x0fBUCKET 1000 10s\x01\x05daily\x0cQUOTA 50 DAY\x01\xe8S\x5c\x18\xa3\x01\x13\x00\x00CLF\x01\x80\xad\xb2\xa2\xe9\xce\xb8\xfd\x18\x80\xe7\x88\xd8\x03\x02\xdaW\x5c\x18\xa3\x01\x1b\x00\x00CLC\x01\x01\x80\xa8\xd6\xb9\x07\x80\xd5\x88\xdc\xf0\xce\xb8\xfd\x18\x80\xa8\xd6\xb9\x07\x01\x01a\x14P\x5c\x18\xa3\x01\x15\x00\x00CLB\x01\x80\xda\x94\xa7\xe9\xce\xb8\xfd\x18\x00\xe8\x07\x80\xc8\xaf\xa0\x25\x008\xcb\x1b\xa3\x01\x16\x00\x00CLQ\x01\x80\xad\xb2\xa2\xe9\xce\xb8\xfd\x18\x80\xd3\xc5\xd7\xb0\x8c\x0d\x07\x00\x00\x00\x00",
		"[kind POLICY policy jobs rules [[name calls kind FIXED rule FIXED 3 1s limit 3 remaining 1 spent 2 reset_after_ms 500] [name running kind CONCURRENT rule CONCURRENT 1 2s limit 1 remaining 0 spent 1 reset_after_ms 1510 leases [[id a cost 1 age_ms 490 expires_after_ms 1510]]] [name daily kind QUOTA rule QUOTA 50 DAY retired 1 limit 50 remaining 43 spent 7 reset_after_ms 57599500]] overrides [[kind BLOCK expires_after_ms 4510] [kind EXEMPT expires_after_ms 5510] [kind RULE name calls rule SLIDING 5 1m expires_after_ms -1] [kind POLICY name pro expires_after_ms -1]]]"},
}

func TestStoredStatesKeepTheirMeaning(t *testing.T) {
	c := newPlanClient(t)
	c.follow("+500")
	for _, stored := range storedStates {
		c.ask("SET", "k", stored.state)
		c.follow("CL.INFO k => " + stored.info)
	}
}
