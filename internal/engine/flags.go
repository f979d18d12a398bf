package engine

import "strings"

// Flags describe a command.
type Flags uint64

// The flags down to AllowBusy are Redis's, and mean what they do there.
const (
	Write Flags = 1 << iota
	ReadOnly
	DenyOOM
	Module
	Admin
	PubSub
	NoScript
	Blocking
	Loading
	Stale
	SkipMonitor
	SkipSlowlog
	Fast
	NoAuth
	NoMandatoryKeys
	NoAsyncLoading
	NoMulti
	AllowBusy

	// AllShards commands look at a whole database.
	AllShards
	// Exclusive commands run while no other does, and may use any key.
	Exclusive
	// Brief commands take as little time as fast ones, though Redis does not say so.
	Brief
	// NotQueued commands run at once inside a transaction.
	NotQueued
	// WhileSubscribed commands are the only ones that a RESP2 subscriber may send.
	WhileSubscribed
	// EndsBatch commands may change how the input after them is served.
	EndsBatch
	// RunsQueue marks the command that runs a transaction. It is admitted and locked for what is queued.
	RunsQueue
	// Logged commands may stand in a log although they are no writes.
	Logged
	// Publishes commands change no key, but reach the replicas, and a read-only script may not call them.
	Publishes
	// KeepsCaching commands do not use up what [Session.SayCaching] said.
	KeepsCaching
	// Inspects commands look at a key for an operator, so that a missing one is no event.
	Inspects
	// Memoizes commands are reads that may store their result in the key, or tidy it. They do not fail when the log does.
	Memoizes
	// RunsScript commands call [Call.RunScript]. They are Exclusive, but a client's is first tried without that.
	RunsScript
	// Narrow commands change little of a value, however large it is, or else ask [Call.AdmitRemoval] first.
	Narrow
	// Decides commands ask a limiter. Their errors are counted by cause.
	Decides
	// ReportsDisk commands are refused like writes while the disk fails, so that whoever watches the server learns of it.
	ReportsDisk
	// MayStall commands are fast to Redis, but now and then go through a whole value. Each call is timed.
	MayStall

	AnyTime = Loading | Stale
)

const flagNames = "write readonly denyoom module admin pubsub noscript blocking loading stale skip_monitor skip_slowlog " +
	"fast no_auth no_mandatory_keys no_async_loading no_multi allow_busy"

// Names returns Redis's names for those of the flags that it has.
func (f Flags) Names() []string { return namesOf(f, flagNames) }

// AsRead returns the flags of a request that only reads, though its command can write.
func (f Flags) AsRead() Flags { return f&^(Write|DenyOOM|Decides) | ReadOnly }

// readsKeys leaves out a read-only script, whose commands answer for themselves.
func (f Flags) readsKeys() bool { return f&(ReadOnly|NoScript) == ReadOnly }

// Categories are the groups of commands that a user's rules can name.
type Categories uint32

// The categories are Redis's.
const (
	ACLKeyspace Categories = 1 << iota
	ACLRead
	ACLWrite
	ACLSet
	ACLSortedSet
	ACLList
	ACLHash
	ACLString
	ACLBitmap
	ACLHyperLogLog
	ACLPubSub
	ACLAdmin
	ACLFast
	ACLSlow
	ACLBlocking
	ACLDangerous
	ACLConnection
	ACLTransaction
	ACLScripting
	ACLBloom
	ACLCuckoo
)

const categoryNames = "@keyspace @read @write @set @sortedset @list @hash @string @bitmap @hyperloglog @pubsub @admin @fast @slow " +
	"@blocking @dangerous @connection @transaction @scripting @bloom @cuckoo"

// Names returns the categories' names, each with its @.
func (set Categories) Names() []string { return namesOf(set, categoryNames) }

func (f Flags) impliedCategories() Categories {
	implied := ACLSlow
	if f&Fast != 0 {
		implied = ACLFast
	}
	if f&Write != 0 {
		implied |= ACLWrite
	}
	if f.readsKeys() {
		implied |= ACLRead
	}
	if f&Admin != 0 {
		implied |= ACLAdmin | ACLDangerous
	}
	if f&Blocking != 0 {
		implied |= ACLBlocking
	}
	if f&PubSub != 0 {
		implied |= ACLPubSub
	}
	return implied
}

// namesOf returns the names whose bits are set, the first name being bit 0.
func namesOf[Bits ~uint32 | ~uint64](set Bits, names string) (chosen []string) {
	for i, name := range strings.Fields(names) {
		if set&(1<<i) != 0 {
			chosen = append(chosen, name)
		}
	}
	return chosen
}
