package testkit

import "time"

// Poll asks done after each pause, and returns false if it has not said yes within the limit.
func Poll(limit, pause time.Duration, done func() bool) bool {
	for deadline := time.Now().Add(limit); !done(); time.Sleep(pause) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// WaitUntil fails the test unless done says yes within DefaultTimeout.
func WaitUntil(t TB, what string, done func() bool) {
	t.Helper()
	if !Poll(DefaultTimeout, pollInterval, done) {
		t.Fatal("never happened:", what)
	}
}

// Eventually repeats an attempt until it succeeds, for at most DefaultTimeout.
func Eventually(t TB, attempt func() error) {
	t.Helper()
	EventuallyWithin(t, DefaultTimeout, 4*pollInterval, attempt)
}

// EventuallyWithin is Eventually with a limit and a pause of the caller's choice.
func EventuallyWithin(t TB, limit, pause time.Duration, attempt func() error) {
	t.Helper()
	var err error
	succeeded := Poll(limit, pause, func() bool {
		err = attempt()
		return err == nil
	})
	if !succeeded {
		t.Fatal(err)
	}
}
