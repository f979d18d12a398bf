package commands

import "github.com/cellserver/cellserver/internal/engine"

// Rows and handlers are written in the engine's terms. These are its names without the prefix.
type (
	command    = engine.Command
	keySpec    = engine.KeySpec
	call       = engine.Call
	replyError = engine.ReplyError
)

const (
	write           = engine.Write
	readOnly        = engine.ReadOnly
	denyOOM         = engine.DenyOOM
	module          = engine.Module
	admin           = engine.Admin
	pubSub          = engine.PubSub
	noScript        = engine.NoScript
	blocking        = engine.Blocking
	stale           = engine.Stale
	skipMonitor     = engine.SkipMonitor
	skipSlowlog     = engine.SkipSlowlog
	fast            = engine.Fast
	noAuth          = engine.NoAuth
	noMandatoryKeys = engine.NoMandatoryKeys
	noAsyncLoading  = engine.NoAsyncLoading
	noMulti         = engine.NoMulti
	allowBusy       = engine.AllowBusy
	allShards       = engine.AllShards
	exclusive       = engine.Exclusive
	brief           = engine.Brief
	notQueued       = engine.NotQueued
	whileSubscribed = engine.WhileSubscribed
	endsBatch       = engine.EndsBatch
	runsQueue       = engine.RunsQueue
	logged          = engine.Logged
	publishes       = engine.Publishes
	keepsCaching    = engine.KeepsCaching
	inspects        = engine.Inspects
	memoizes        = engine.Memoizes
	runsScript      = engine.RunsScript
	narrow          = engine.Narrow
	decides         = engine.Decides
	reportsDisk     = engine.ReportsDisk
	mayStall        = engine.MayStall
	anyTime         = engine.AnyTime
)

const (
	aclKeyspace    = engine.ACLKeyspace
	aclSet         = engine.ACLSet
	aclSortedSet   = engine.ACLSortedSet
	aclList        = engine.ACLList
	aclHash        = engine.ACLHash
	aclString      = engine.ACLString
	aclBitmap      = engine.ACLBitmap
	aclHyperLogLog = engine.ACLHyperLogLog
	aclAdmin       = engine.ACLAdmin
	aclDangerous   = engine.ACLDangerous
	aclConnection  = engine.ACLConnection
	aclTransaction = engine.ACLTransaction
	aclScripting   = engine.ACLScripting
	aclBloom       = engine.ACLBloom
	aclCuckoo      = engine.ACLCuckoo
	aclFilters     = aclBloom | aclCuckoo
)

// firstKey is the spec of a command whose only key is its first argument.
func firstKey(use string) []keySpec { return []keySpec{keyAt(1, use)} }

func keyAt(index int, use string) keySpec { return keySpec{First: index, Step: 1, Use: use} }

// keysFrom covers every step'th argument from first to the last.
func keysFrom(first, step int, use string) keySpec {
	return keySpec{First: first, Step: step, ToEnd: true, Use: use}
}

// countedKeys covers the keys that follow their number, which is at index.
func countedKeys(index int, use string) keySpec {
	return keySpec{First: index, Step: 1, Counted: true, Use: use}
}
