package commands

import "strings"

// flags describe a command. Those with a name in flagNames are Redis's.
type flags uint32

const (
	write flags = 1 << iota
	readOnly
	denyOOM
	module
	admin
	pubSub
	noScript
	blocking
	loading
	stale
	skipMonitor
	skipSlowlog
	fast
	noAuth
	noMandatoryKeys
	noAsyncLoading
	noMulti
	allowBusy

	// allShards commands look at a whole database.
	allShards
	// exclusive commands run while no other does, and may use any key.
	exclusive
	// brief commands take as little time as fast ones, though Redis does not say so.
	brief
	// notQueued commands run at once inside MULTI.
	notQueued
	// whileSubscribed commands are the only ones that a RESP2 subscriber may send.
	whileSubscribed
	// endsBatch commands may change how the input after them is served.
	endsBatch

	anyTime = loading | stale
)

const flagNames = "write readonly denyoom module admin pubsub noscript blocking loading stale skip_monitor skip_slowlog " +
	"fast no_auth no_mandatory_keys no_async_loading no_multi allow_busy"

// categories are ACL categories.
type categories uint32

const (
	aclKeyspace categories = 1 << iota
	aclRead
	aclWrite
	aclSet
	aclSortedSet
	aclList
	aclHash
	aclString
	aclBitmap
	aclPubSub
	aclAdmin
	aclFast
	aclSlow
	aclBlocking
	aclDangerous
	aclConnection
	aclTransaction
	aclScripting
	aclBloom
)

const categoryNames = "@keyspace @read @write @set @sortedset @list @hash @string @bitmap @pubsub @admin @fast @slow " +
	"@blocking @dangerous @connection @transaction @scripting @bloom"

func (f flags) impliedCategories() categories {
	implied := aclSlow
	if f&fast != 0 {
		implied = aclFast
	}
	if f&write != 0 {
		implied |= aclWrite
	}
	if f&readOnly != 0 && f&noScript == 0 {
		implied |= aclRead
	}
	if f&admin != 0 {
		implied |= aclAdmin | aclDangerous
	}
	if f&blocking != 0 {
		implied |= aclBlocking
	}
	if f&pubSub != 0 {
		implied |= aclPubSub
	}
	return implied
}

// namesOf returns the names whose bits are set, the first name being bit 0.
func namesOf[Bits ~uint32](set Bits, names string) (chosen []string) {
	for i, name := range strings.Fields(names) {
		if set&(1<<i) != 0 {
			chosen = append(chosen, name)
		}
	}
	return chosen
}
