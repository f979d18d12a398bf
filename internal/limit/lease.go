package limit

import (
	"time"

	"github.com/cellserver/cellserver/keyspace"
)

// Release ends a lease on a key of CONCURRENT or of a policy, and reports whether it was live.
func (d *Decider) Release(tx *keyspace.Tx, name []byte, key keyspace.Key, id []byte) (bool, error) {
	lasts, err := d.changeLeases(tx, name, key, id, wholeLease)
	return lasts > 0, err
}

// Renew starts a lease's time again, and returns how long it now lasts. That is 0 if it was not live.
func (d *Decider) Renew(tx *keyspace.Tx, name []byte, key keyspace.Key, id []byte) (time.Duration, error) {
	return d.changeLeases(tx, name, key, id, 0)
}

// changeLeases charges a cost to each rule that holds the lease, and returns the shortest of their periods, or 0.
func (d *Decider) changeLeases(tx *keyspace.Tx, name []byte, key keyspace.Key, id []byte, cost int64) (shortest time.Duration, err error) {
	if err := checkLeaseID(id); err != nil {
		return 0, err
	}
	old, isSubject, err := d.readAny(tx, name, key)
	if err != nil {
		return 0, err
	}
	if !isSubject {
		d.subject.accounts = append(d.subject.accounts, account{state: old})
	}
	accounts := d.subject.accounts
	for i := range accounts {
		period, err := d.changeLease(&accounts[i], id, cost, tx.Now())
		if err != nil {
			return 0, errAboutKey(name, err)
		}
		if period > 0 && (shortest == 0 || period < shortest) {
			shortest = period
		}
	}
	switch {
	case shortest == 0:
	case isSubject:
		d.storeSubject(tx, key, old)
	default:
		store(tx, key, accounts[0].state, accounts[0].expiry)
	}
	return shortest, nil
}

// changeLease needs no rule, since the state has the last one's numbers. It returns that
// rule's period, or 0 if the account holds no such lease and so stays as it is.
func (d *Decider) changeLease(a *account, id []byte, cost, now int64) (time.Duration, error) {
	_, own, err := splitPenalty(a.state, now)
	if err != nil || !hasHeader(own, Concurrent) {
		return 0, err
	}
	var p pool
	if err := p.read(own, id, now); err != nil || p.own.places == 0 {
		return 0, err
	}
	check := &d.soleCheck
	*check = Check{Rule: Rule{Algorithm: Concurrent, Count: p.count, Period: time.Duration(p.period), ID: id, Cost: cost}, old: a.state}
	err = d.ask(check, now)
	check.Rule.ID = nil // the connection's buffer
	if err != nil {
		return 0, err
	}
	a.state, a.expiry = check.outcome(false)
	return check.Rule.Period, nil
}
