package keyspace

// Swap exchanges the keys of the database in use with those of another. Watches and
// waiters stay with their database's number. It needs AllShards. The caller emits the effect.
func (tx *Tx) Swap(other int) {
	tx.forbidTrial()
	current := tx.DB
	defer func() { tx.DB = current }()
	tx.owe(debt{db: current, wholeDB: true})
	tx.owe(debt{db: other, wholeDB: true})
	tx.Writes++
	tx.shard(0).changes++
	for index := range uint8(shardCount) {
		s := tx.shard(index)
		first, second := tx.tableSlot(current, index), tx.tableSlot(other, index)
		second.Store(first.Swap(second.Load()))
		s.tables.Due = 0 // a sweep in progress may now pass a table by
		for _, tx.DB = range []int{current, other} {
			tx.breakWatchesIn(s, first.Load())
			tx.breakWatchesIn(s, second.Load())
		}
		for l := range s.lines {
			if l.db == current || l.db == other {
				tx.arrivals = append(tx.arrivals, l)
			}
		}
	}
}
