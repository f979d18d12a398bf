package commands

import (
	"fmt"
	"strings"
	"testing"
)

func TestLimitTimelines(t *testing.T) {
	for name, timeline := range map[string]string{
		"a forced debt is waited for": `
			CL.TAKE k BUCKET 1000 60000 COST 1500 FORCE => [0 1000 0 -1 90000 0 0]
			CL.TAKE k BUCKET 1000 60000 => [1 1000 0 30060 90000 0 0]
			+30060
			CL.TAKE k BUCKET 1000 60000 => [0 1000 0 -1 60000 0 0]`,
		"a window's debt ends with it": `
			CL.LIMIT 2 f s FIXED 10 1000 COST 50 SLIDING 10 1000 COST 50 FORCE ALL => [0 10 0 -1 1000 0 0 [[0 10 0 -1 1000] [0 10 0 -1 1100]]]
			CL.TAKE f FIXED 10 1000 COST -39 => [0 10 0 -1 1000 0 0]
			+1100
			EXISTS f s => 0`,
		"a refund does not apply a slower rate": `
			CL.TAKE k BUCKET 2000000 60000 COST 1000000 => [0 2000000 1000000 -1 30000 0 0]
			CL.TAKE k BUCKET 10000 60000 => [1 10000 0 29701 30000 0 0]
			CL.TAKE k BUCKET 10000 60000 COST -1 => [0 10000 0 -1 30000 0 0]
			CL.TAKE k BUCKET 10000 60000 => [1 10000 0 29700 30000 0 0]`,
		"nor a longer period": `
			CL.TAKE k SLIDING 10 1000 COST 10 => [0 10 0 -1 1100 0 0]
			CL.TAKE k SLIDING 5 3600000 COST -1 => [0 5 0 -1 1100 0 0]
			CL.TAKE k SLIDING 5 3600000 => [1 5 0 1100 1100 0 0]`,
		"a late refund stays in its window": `
			CL.LIMIT 2 f s FIXED 10 1000 COST 4 SLIDING 10 1000 COST 4 => [0 10 6 -1 1000 0 0]
			+1000
			CL.LIMIT 2 f s FIXED 10 1000 COST 5 SLIDING 10 1000 COST 5 => [0 10 1 -1 1100 0 1]
			CL.LIMIT 2 f s FIXED 10 1000 COST -9 SLIDING 10 1000 COST -9 AT 1800000000000 ALL => [0 10 5 -1 1000 0 0 [[0 10 5 -1 1000] [0 10 5 -1 1100]]]
			CL.TAKE f FIXED 10 1000 COST 99 AT 1800000000999 => [0 10 5 -1 1000 0 0]
			CL.TAKE f FIXED 10 1000 COST 2 AT 1900000000000 => [0 10 3 -1 1000 0 0]`,
		"ALL shows a rule with room as it stands": `
			CL.LIMIT 2 a b FIXED 5 1000 FIXED 1 2000 ALL => [0 1 0 -1 2000 0 1 [[0 5 4 -1 1000] [0 1 0 -1 2000]]]
			CL.LIMIT 2 a b FIXED 5 1000 FIXED 1 2000 ALL => [1 1 0 2000 2000 0 1 [[0 5 4 -1 1000] [1 1 0 2000 2000]]]`,
		"a quota's month in Berlin ends an hour early, and an hour earlier in summer": `
			CL.CLOCK SET 1835395200000 => OK
			CL.TAKE k QUOTA 1 MONTH TZ Europe/Berlin => [0 1 0 -1 82800000 0 0]
			CL.TAKE utc quota 1 month starts 31 => [0 1 0 -1 2678400000 0 0]
			CL.INFO utc => [kind QUOTA rules [[kind QUOTA limit 1 remaining 0 spent 1 reset_after_ms 2678400000 calendar MONTH TZ UTC STARTS 31]] overrides []]
			+82799999
			CL.TAKE k QUOTA 1 MONTH TZ Europe/Berlin => [1 1 0 1 1 0 0]
			+1
			CL.TAKE k QUOTA 1 MONTH TZ Europe/Berlin => [0 1 0 -1 2674800000 0 0]`,
		"leases": `
			CL.TAKE k CONCURRENT 2 1000 ID a => [0 2 1 -1 1000 0 0]
			+300
			CL.TAKE k CONCURRENT 2 1000 ID b => [0 2 0 -1 1000 0 0]
			CL.TAKE k CONCURRENT 2 1000 ID c => [1 2 0 700 1000 0 0]
			CL.TAKE k CONCURRENT 2 1000 ID c COST 2 => [1 2 0 1000 1000 0 0]
			+100
			CL.TAKE k CONCURRENT 2 1000 ID a => [0 2 0 -1 1000 0 0]
			CL.INFO k => [kind CONCURRENT rules [[kind CONCURRENT limit 2 remaining 0 spent 2 reset_after_ms 1000 period_ms 1000 leases [[id b cost 1 age_ms 100 expires_after_ms 900] [id a cost 1 age_ms 400 expires_after_ms 1000]]]] overrides []]
			CL.RELEASE k a => 1
			CL.RELEASE k a => 0
			PTTL k => 900
			CL.RENEW k b => 1000
			+1000
			CL.RENEW k b => 0
			EXISTS k => 0`,
		"a shadow reports, and neither refuses nor delays": `
			CL.LIMIT 2 real trial FIXED 9 1000 LEAKY 1 1000 QUEUE 1 SHADOW => [0 9 8 -1 1000 0 0]
			CL.LIMIT 2 real trial FIXED 9 1000 LEAKY 1 1000 QUEUE 1 SHADOW => [0 9 7 -1 1000 0 0]
			CL.LIMIT 2 real trial FIXED 9 1000 LEAKY 1 1000 QUEUE 1 SHADOW ALL => [0 9 6 -1 1000 0 0 [[0 9 6 -1 1000] [1 2 0 1000 2000]]]
			CL.TAKE trial LEAKY 1 1000 QUEUE 1 SHADOW => [0 2 0 -1 2000 0 0]
			CL.TOP => [[trial 2 0]]`,
		"a penalty doubles, and is forgiven": `
			CL.TAKE k FIXED 1 100 PENALTY 1000 UPTO 3000 => [0 1 0 -1 100 0 0]
			CL.TAKE k FIXED 1 100 PENALTY 1000 UPTO 3000 PEEK => [1 1 0 1000 1000 0 0]
			PTTL k => 100
			CL.TAKE k FIXED 1 100 PENALTY 1000 UPTO 3000 => [1 1 0 1000 1000 0 0]
			+999
			CL.TAKE k FIXED 1 100 => [1 1 0 1 1 0 0]
			CL.INFO k => [kind FIXED rules [[kind FIXED remaining 0 spent 0 reset_after_ms 1 penalty_remaining_ms 1 last_penalty_ms 1000]] overrides []]
			+1
			CL.TAKE k FIXED 1 100 PENALTY 1000 UPTO 3000 => [0 1 0 -1 100 0 0]
			CL.TAKE k FIXED 1 100 PENALTY 1000 UPTO 3000 => [1 1 0 2000 2000 0 0]
			+2000
			CL.TAKE k FIXED 1 100 PENALTY 1000 UPTO 3000 => [0 1 0 -1 100 0 0]
			CL.TAKE k FIXED 1 100 PENALTY 1000 UPTO 3000 => [1 1 0 3000 3000 0 0]
			+6000
			EXISTS k => 0`,
		"CL.INFO and CL.RESET take any limiter, and nothing else": `
			CL.THROTTLE t 9 1 60 2 => [0 10 8 -1 120]
			CL.INFO t => [kind THROTTLE rules [[kind THROTTLE reset_after_ms 120000]] overrides []]
			CL.TAKE b BUCKET 10 1000 COST 3 => [0 10 7 -1 300 0 0]
			CL.INFO b => [kind BUCKET rules [[kind BUCKET spent 3 reset_after_ms 300 count 10 period_ms 1000]] overrides []]
			CL.TAKE s SLIDING 10 1000 CELLS 4 => [0 10 9 -1 1250 0 0]
			CL.INFO s => [kind SLIDING rules [[kind SLIDING spent 1 reset_after_ms 1250 period_ms 1000 cells 4]] overrides []]
			CL.RESET s rule => ERR key 's' holds a single limiter, which has no name
			CL.RESET s => 1
			CL.RESET t => 1
			CL.RESET t => 0
			CL.INFO t => nil
			SET text 12 => OK
			CL.RESET text => ERR key 'text' holds a string that is not a limiter's state
			CL.INFO text => ERR key 'text' holds a string that is not a limiter's state
			RPUSH list x => 1
			CL.RESET list => WRONGTYPE...
			DBSIZE => 3`,
		"the clock goes back only while there are no keys": `
			CL.CLOCK SET 951782400000 => OK
			TIME => [951782400 0]
			SELECT 3 => OK
			SET k v PX 10 => OK
			SELECT 0 => OK
			CL.CLOCK SET 951782399999 => ERR the clock can be set back only while there are no keys
			CL.CLOCK SET 951782400010 => OK
			CL.CLOCK SET 0 => OK
			CL.CLOCK SET -1 => ERR the clock can be set only to a date from 1970 to 2252
			CL.CLOCK SET 9223372036854775807 => ERR the clock can be set only to a date from 1970 to 2252`,
	} {
		t.Run(name, func(t *testing.T) { newPlanClient(t).follow(timeline) })
	}
}

func TestARuleHoldsABoundedNumberOfLeases(t *testing.T) {
	const leases = 10_000
	state := []byte("CLC\x01\xff\x7f\x01")
	for i := range leases {
		state = fmt.Appendf(state, "%s\x01\x01\x05%05d", strings.Repeat("\xff", 8)+"\x3f", i)
	}
	c := newPlanClient(t)
	c.ask("SET", "k", string(state))
	c.follow(`
		CL.TAKE k CONCURRENT 16383 1000 ID new => ERR key 'k' would hold more than 10000 leases
		CL.RELEASE k 00042 => 1
		CL.TAKE k CONCURRENT 16383 1000 ID new => [0 16383 6383 ...`)
}
