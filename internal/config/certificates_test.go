package config

import (
	"crypto/tls"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestARenewalWithTheSameSizeAndTimeIsNoticed(t *testing.T) {
	for _, renewed := range []string{"cert", "key", "client-cert", "client-key", "ca", "folder/ca"} {
		dir := t.TempDir()
		path := func(name string) string { return filepath.Join(dir, name) }
		write := func(text string) {
			t.Helper()
			err := errors.Join(os.MkdirAll(path("folder"), 0o700), os.WriteFile(path(renewed), []byte(text), 0o600),
				os.Chtimes(path(renewed), time.Unix(1, 0), time.Unix(1, 0)))
			if err != nil {
				t.Fatal(err)
			}
		}
		var s Settings
		s.certFile, s.keyFile, s.caFile, s.caDir = path("cert"), path("key"), path("ca"), path("folder")
		s.clientCertFile, s.clientKeyFile = path("client-cert"), path("client-key")
		write("old")
		s.TLSConfig, s.loadedStamp = new(tls.Config), s.tlsStamp()
		if s.TLSFilesChanged() {
			t.Errorf("%s: a change before the renewal", renewed)
		}
		write("new")
		if !s.TLSFilesChanged() {
			t.Errorf("%s: no change after the renewal", renewed)
		}
	}
}
