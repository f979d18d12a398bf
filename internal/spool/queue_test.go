package spool

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cellserver/cellserver/internal/dev/faultfs"
)

func newTestQueue(t *testing.T) (*Queue, *faultfs.FS) {
	files := faultfs.New("/data")
	q := Folder{Files: files, Path: "/data", Log: slog.New(slog.DiscardHandler), Spillers: new(Spillers)}.NewQueue()
	t.Cleanup(q.Close)
	return q, files
}

func failing(kind faultfs.Kind) faultfs.Hook {
	return func(op faultfs.Op) error {
		if op.Kind == kind {
			return errors.New("the disk has failed")
		}
		return nil
	}
}

func noise(length int) []byte {
	data := make([]byte, length)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func (q *Queue) settle() {
	q.lock.Lock()
	defer q.lock.Unlock()
	for q.hasSpiller {
		q.changed.Wait()
	}
}

func expectRest(t *testing.T, q *Queue, want []byte) {
	t.Helper()
	if got, err := io.ReadAll(q); err != nil || !bytes.Equal(got, want) {
		t.Errorf("read %d bytes that are not the %d written: %v", len(got), len(want), err)
	}
}

func TestTheReaderDoesNotWaitForALargeFileToBeFreed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, files := newTestQueue(t)
		want := noise(keptFileSize + 2*InMemory)
		_, _ = q.Write(want)
		q.Finish(nil)
		const slow = time.Minute
		files.SetHook(func(op faultfs.Op) error {
			if op.Kind == faultfs.Truncate {
				time.Sleep(slow)
			}
			return nil
		})
		began := time.Now()
		expectRest(t, q, want)
		read := time.Since(began)
		q.Close()
		if closed := time.Since(began); read != 0 || closed != slow {
			t.Errorf("it was read after %v, and closed after %v", read, closed)
		}
	})
}

func TestBytesComeOutInOrderHoweverTheReaderLags(t *testing.T) {
	want := noise(5 * InMemory)
	for seed := range uint64(4) {
		q, _ := newTestQueue(t)
		ways := []func([]byte){q.Add, q.Borrow, func(data []byte) { _, _ = q.Write(data) }}
		random, headStart := rand.New(rand.NewPCG(seed, 0)), int(seed)*InMemory
		q.Add(want[:headStart])
		var writer sync.WaitGroup
		writer.Go(func() {
			for rest := want[headStart:]; len(rest) > 0; {
				n := min(random.IntN(3*blockSize), len(rest))
				ways[random.IntN(len(ways))](rest[:n])
				rest = rest[n:]
			}
			q.Finish(nil)
		})
		expectRest(t, q, want)
		writer.Wait()
	}
}

func TestWhatIsUnreadGoesToAFileThatHasNoName(t *testing.T) {
	q, files := newTestQueue(t)
	q.Add(noise(InMemory))
	if q.hasSpiller || q.file != nil {
		t.Error("a short queue uses the disk")
	}
	q.Add(noise(3 * InMemory))
	q.settle()
	if all, onDisk := q.Len(); all != 4*InMemory || onDisk != 3*InMemory {
		t.Errorf("%d bytes of %d are on disk", onDisk, all)
	}
	if names, _ := files.ReadDir("/data"); len(names) > 0 {
		t.Errorf("a crash would leave %v", names)
	}
}

func TestTheFileGrowsOnlyAsFarAsTheReaderFallsBehind(t *testing.T) {
	q, _ := newTestQueue(t)
	piece := noise(InMemory)
	_, _ = q.Write(piece)
	for range 10 {
		_, _ = q.Write(piece)
		_, _ = io.CopyN(io.Discard, q, InMemory)
	}
	if q.fileSize != InMemory {
		t.Errorf("the file has %d bytes", q.fileSize)
	}
}

func TestNothingIsLostWithoutADisk(t *testing.T) {
	want := noise(3 * InMemory)
	for _, kind := range []faultfs.Kind{faultfs.Create, faultfs.Write} {
		q, files := newTestQueue(t)
		files.SetHook(failing(kind))
		q.Add(want)
		q.settle()
		q.Finish(nil)
		expectRest(t, q, want)
	}
}

func TestWithoutADiskWriteWaitsForTheReader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, files := newTestQueue(t)
		files.SetHook(failing(faultfs.Create))
		var err error
		go func() { _, err = q.Write(noise(2 * InMemory)) }()
		synctest.Wait()
		q.Close()
		synctest.Wait()
		if !errors.Is(err, fs.ErrClosed) {
			t.Errorf("got %v", err)
		}
	})
}

func TestTheReaderLearnsOfAFailure(t *testing.T) {
	q, files := newTestQueue(t)
	_, _ = q.Write(noise(2 * InMemory))
	files.SetHook(failing(faultfs.Read))
	if n, err := q.Read(make([]byte, 10)); n != 0 || err == nil {
		t.Errorf("from a file that cannot be read: %d, %v", n, err)
	}
	q.Finish(io.ErrShortWrite)
	if _, err := q.Read(make([]byte, 10)); !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("from a writer that has failed: %v", err)
	}
}

func TestWaitingForSpillersEndsWithThemOrSoon(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s Spillers
		for takes, want := range map[time.Duration]time.Duration{time.Millisecond: time.Millisecond, time.Hour: maxWait} {
			start := time.Now()
			s.Wait()
			s.begin()
			time.AfterFunc(takes, s.end)
			s.Wait()
			if waited := time.Since(start); waited != want {
				t.Errorf("waited %v for one that takes %v", waited, takes)
			}
			time.Sleep(2 * takes)
		}
	})
}
