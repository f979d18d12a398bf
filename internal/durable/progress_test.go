package durable

import "testing"

func TestASyncWakesOnlyThoseWhoStillWaitForOne(t *testing.T) {
	isClosed := func(news <-chan struct{}) bool {
		select {
		case <-news:
			return true
		default:
			return false
		}
	}
	p := NewProgress()
	p.Reach(5)
	satisfied, waiting := p.News(5), p.News(6)
	p.Reach(6)
	if isClosed(satisfied) || !isClosed(waiting) {
		t.Error("the wrong waiter was woken")
	}
	p.Wake()
	if !isClosed(satisfied) {
		t.Error("a waiter does not hear that the log is off")
	}
}
