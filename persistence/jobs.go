package persistence

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/cellserver/cellserver/internal/util/lockorder"
	"github.com/cellserver/cellserver/keyspace"
)

// The errors of a job that cannot start because of another.
var (
	ErrSaving    = errors.New("a save is in progress")
	ErrRewriting = errors.New("a rewrite of the log is in progress")
)

// Status is what INFO tells about persistence.
type Status struct {
	Saving                      bool
	saveScheduled               bool
	Rewriting, RewriteScheduled bool
	RewriteFailed               bool
	Saves, Rewrites             int64
	// LastSave is in seconds since 1970.
	LastSave int64
	// Unsaved counts the changes since then.
	Unsaved int64
	// LogSize includes BaseSize, the bytes that the last rewrite left.
	LogSize, BaseSize int64
	// olderLogs is the bytes between the base and the log being written.
	olderLogs int64
	// LoadedBytes of TotalBytes have been read at start-up.
	LoadedBytes, TotalBytes int64
	// Skipped counts the keys and commands left out by skip-unsupported.
	Skipped int64
}

// Status needs a transaction with all shards, or else none in progress.
func (s *Store) Status(tx *keyspace.Tx) (status Status) {
	changes := s.changes(tx)
	s.update(func(st *state) {
		status = st.Status
		status.Unsaved = changes - st.changesAtSave
	})
	if j := s.journal.Load(); j != nil {
		status.LogSize = status.BaseSize + status.olderLogs + j.size.Load()
	}
	return status
}

// Schedule asks for a save, a rewrite or both, as soon as no other job runs.
func (s *Store) Schedule(save, rewrite bool) {
	s.update(func(st *state) {
		st.saveScheduled = st.saveScheduled || save
		st.RewriteScheduled = st.RewriteScheduled || rewrite
	})
}

// Save writes a snapshot and returns when it is on the disk. Hold no lock.
func (s *Store) Save() error {
	locked := s.job.TryLock()
	if !locked {
		if err := s.runningJob(); errors.Is(err, ErrSaving) {
			return err
		}
		s.job.Lock()
	}
	defer s.endJob()
	return s.save(s.jobContext(context.Background()), s.host.Keyspace.NewTx())
}

// StartSave takes a snapshot now, and writes it in the background. Hold no lock.
func (s *Store) StartSave() error {
	if err := s.takeJob(); err != nil {
		return err
	}
	tx := s.host.Keyspace.NewTx()
	tx.BeginExclusive()
	finish := s.beginSave(tx)
	tx.Release()
	ctx := s.jobContext(context.Background())
	s.finishJobInBackground(func() { _ = finish(ctx) }) // logged, and shown by Faults
	return nil
}

// StartRewrite compacts the log in the background. Hold no lock.
func (s *Store) StartRewrite() error {
	if err := s.takeJob(); err != nil {
		return err
	}
	s.update(func(st *state) { st.Rewriting = true })
	ctx := s.jobContext(context.Background())
	s.finishJobInBackground(func() { _ = s.rewrite(ctx) }) // logged, and shown by Status
	return nil
}

// finishJobInBackground hands the job lock to a new goroutine.
func (s *Store) finishJobInBackground(finish func()) {
	lockorder.Drop[lockorder.Job]()
	go func() {
		lockorder.Take[lockorder.Job]()
		defer s.endJob()
		finish()
	}()
}

// takeJob waits for the job lock only while its holder is merely looking for work.
func (s *Store) takeJob() error {
	if err := s.runningJob(); err != nil {
		return err
	}
	s.job.Lock()
	return nil
}

func (s *Store) runningJob() (err error) {
	s.update(func(st *state) {
		switch {
		case st.Saving:
			err = ErrSaving
		case st.Rewriting:
			err = ErrRewriting
		}
	})
	return err
}

// ApplyLogSetting turns the log on or off to match appendonly, and returns when
// the folder shows it. Hold no lock.
func (s *Store) ApplyLogSetting() error {
	s.job.Lock()
	defer s.endJob()
	return s.applyLogSetting(s.jobContext(context.Background()))
}

func (s *Store) applyLogSetting(ctx context.Context) error {
	if s.closed {
		return errClosed
	}
	j := s.journal.Load()
	if s.settings().AppendOnly {
		if j == nil || j.broken.Load() {
			return s.rewrite(ctx)
		}
		return nil
	}
	s.progress.Wake() // whoever waits for the log waits in vain
	if j == nil && errorIn(&s.logUnready) == nil && !s.staleLog {
		return nil
	}
	tx := s.host.Keyspace.NewTx()
	s.detachJournal(tx)
	setError(&s.logUnready, nil)
	s.staleLog = true
	return s.save(ctx, tx) // which takes the log's place
}

const (
	checkEvery = 100 * time.Millisecond
	syncEvery  = time.Second
	retryAfter = time.Second
	// Each failed compaction leaves a log file, and harms nobody by waiting.
	maxCompactionDelay = 5 * time.Minute
)

// restAfter keeps a job that fails late from running all the time.
func (s *Store) restAfter(took time.Duration) { s.nextTry = time.Now().Add(max(retryAfter, took)) }

// Run syncs the log, and saves and rewrites when that is due, until ctx ends.
func (s *Store) Run(ctx context.Context) {
	var syncer sync.WaitGroup
	defer syncer.Wait()
	syncer.Go(func() { s.writeFullFrames(ctx) })
	syncer.Go(func() { every(ctx, syncEvery, s.progress.Hurried(), s.syncLog) })
	every(ctx, checkEvery, nil, func() {
		tx := s.host.Keyspace.NewTx()
		status := s.Status(tx)
		tx.Release()
		locked := s.job.TryLock()
		if locked {
			defer s.endJob()
			s.doWhatIsDue(s.jobContext(ctx), status)
		}
	})
}

// syncLog also retries a write that has failed.
func (s *Store) syncLog() {
	if j := s.journal.Load(); j != nil && s.settings().Fsync == "no" {
		_, _ = j.flush() // shows in Faults
	} else if j != nil {
		_ = j.sync() // likewise
	}
}

// writeFullFrames keeps up with the effects of expiry and eviction.
func (s *Store) writeFullFrames(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.frameFilled:
			if j := s.journal.Load(); j != nil {
				_, _ = j.flush() // shows in Faults
			}
		}
	}
}

// every calls do at each interval, and when told to by now, until ctx ends.
func every(ctx context.Context, interval time.Duration, now <-chan struct{}, do func()) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-now:
		}
		do()
	}
}

func (s *Store) doWhatIsDue(ctx context.Context, status Status) {
	settings := s.settings()
	logFault, saveFault := s.Faults()
	if s.closed || s.tainted.Load() || (logFault != nil || saveFault != nil) && time.Now().Before(s.nextTry) {
		return
	}
	// Each job logs its own failure.
	_ = s.applyLogSetting(ctx)
	grown := settings.RewritePercent > 0 && status.LogSize >= settings.RewriteMinSize &&
		float64(status.LogSize) >= float64(status.BaseSize)*(1+float64(settings.RewritePercent)/100)
	if status.RewriteScheduled || grown && logFault == nil && !time.Now().Before(s.nextCompaction) {
		_ = s.rewrite(ctx)
	}
	due := status.saveScheduled
	for _, rule := range settings.SaveRules {
		age := s.host.Clock.Now()/int64(time.Second) - status.LastSave
		due = due || saveFault != nil || status.Unsaved >= rule.Changes && age >= rule.Seconds
	}
	if due {
		_ = s.save(ctx, s.host.Keyspace.NewTx())
	}
}
