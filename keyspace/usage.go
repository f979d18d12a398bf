package keyspace

import (
	"math/rand/v2"
	"time"

	"github.com/cellserver/cellserver/internal/table"
)

// A record's 24 bits of usage are the tick of its last use, or under an LFU
// policy 16 bits of minutes and 8 of a logarithmic count, as in Redis.
const (
	usageTick = 100 * time.Millisecond
	usageMask = 1<<24 - 1
	// maxGivenIdle leaves more than a day before the ticks wrap round, and the key looks fresh.
	maxGivenIdle = 18 * 24 * time.Hour

	newFrequency = 5 // so that a new key is not the first to go
	maxFrequency = 255
)

// noteRead and noteWrite record a use of a key.
func (tx *Tx) noteRead(key Key, rec table.Record) {
	if tx.eviction.order == leastRecentlyModified || tx.NoTouch {
		return
	}
	before := rec.Usage()
	tx.noteWrite(rec, false)
	if tx.trial != nil && rec.Usage() != before {
		tx.trial.saveUse(tx.DB, key, before)
	}
}

func (tx *Tx) noteWrite(rec table.Record, isNew bool) {
	if tx.eviction.order != leastFrequentlyUsed {
		rec.SetUsage(tx.tick)
		return
	}
	frequency := int64(newFrequency)
	if !isNew {
		frequency = tx.frequency(rec)
		if frequency < maxFrequency && rand.Int64N(max(frequency-newFrequency, 0)*tx.eviction.LFULogFactor+1) == 0 {
			frequency++
		}
	}
	tx.setFrequency(rec, frequency)
}

func (tx *Tx) setFrequency(rec table.Record, frequency int64) {
	rec.SetUsage(uint32(tx.minute())<<8 | uint32(frequency))
}

// SetUsage gives a key a past: under an LFU policy its frequency, and otherwise its idle time.
// A negative one stands for that of a new key. Replicas keep their own, so there is no effect.
func (tx *Tx) SetUsage(key Key, idleSeconds, frequency int64) {
	_, rec := tx.find(key)
	byFrequency := tx.eviction.order == leastFrequentlyUsed
	switch {
	case !rec.Found():
	case byFrequency && frequency < 0:
		tx.setFrequency(rec, newFrequency)
	case byFrequency:
		tx.setFrequency(rec, min(frequency, maxFrequency))
	default:
		idle := time.Duration(min(max(idleSeconds, 0), int64(maxGivenIdle/time.Second))) * time.Second
		rec.SetUsage((tx.tick - uint32(idle/usageTick)) & usageMask)
	}
}

func (tx *Tx) minute() uint16 { return uint16(tx.now / int64(time.Minute)) }

func (tx *Tx) frequency(rec table.Record) int64 {
	frequency, idleMinutes := int64(uint8(rec.Usage())), int64(tx.minute()-uint16(rec.Usage()>>8))
	if tx.eviction.LFUDecayTime == 0 {
		return frequency
	}
	return max(frequency-idleMinutes/tx.eviction.LFUDecayTime, 0)
}

func (tx *Tx) idle(rec table.Record) time.Duration {
	return time.Duration((tx.tick-rec.Usage())&usageMask) * usageTick
}

// Details is what OBJECT and MEMORY USAGE tell about a key.
type Details struct {
	Value
	Memory int64
	// Frequency is -1 unless the policy is LFU, and Idle means nothing if it is.
	Frequency int64
	Idle      time.Duration
}

// Inspect is Get that does not count as a use of the key.
func (tx *Tx) Inspect(key Key) Details {
	t, rec := tx.find(key)
	if !rec.Found() {
		return Details{}
	}
	details := Details{Value: tx.value(t, rec), Memory: t.UsedBy(rec), Frequency: -1, Idle: tx.idle(rec)}
	if tx.eviction.order == leastFrequentlyUsed {
		details.Frequency = tx.frequency(rec)
	}
	return details
}
