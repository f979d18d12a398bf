// Package lockorder gives every lock of the server a rank. A goroutine may take
// a lock only if its rank comes after that of every lock that it holds, so no
// two goroutines can wait for each other.
//
// A build with -tags invariants checks that. In any other, a [Mutex] is a sync.Mutex.
package lockorder

type rank struct{}

// The length of each type is its rank.
type (
	// Job is the one load, save or rewrite of the data folder, or the one change of a node's part in its cluster.
	Job [1]rank
	// Gate is the keyspace's gate, shared or exclusive.
	Gate [2]rank
	// Shards is all the shards of one transaction, which are locked together in index order.
	Shards [3]rank
	// Users is held while users change.
	Users [4]rank
	// Settings is held while settings change.
	Settings [5]rank
	// Listeners is the table of subscriptions, or that of tracked keys.
	Listeners [6]rank
	// Mailbox is one client's pushed messages.
	Mailbox [7]rank
	// Script is the state of the script that runs.
	Script [8]rank
	// LogFile is the right to write to the log.
	LogFile [9]rank
	// Sink is what takes changes from a transaction: the log's buffer, the backlog or a snapshot.
	Sink [10]rank
	// LogSync is the right to sync a file of the log.
	LogSync [11]rank
	// Spool guards a queue of bytes that may overflow into a file.
	Spool [12]rank
	// Leaf is a lock under which no other is taken.
	Leaf [13]rank
)
