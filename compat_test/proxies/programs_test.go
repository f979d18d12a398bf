package proxies_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A proxy is one of the programs, with what the manual says is special about it.
type proxy struct {
	name string
	// configure writes the files, and returns the program's arguments.
	configure func(s *site, t *testing.T) []string
	// tellsOnlyBackend is where the headers of an allowed request do not reach the client.
	tellsOnlyBackend bool
	statusWhenDown   int
}

// deniedClient is one that nginx forbids by itself.
const deniedClient = "127.0.0.99"

// nginxMain stands for the nginx.conf of an installation. It has no workers, which would outlive a killed master.
const nginxMain = `daemon off;
master_process off;
user root root; # not every system has the default group
pid nginx.pid;
events {}
http {
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    scgi_temp_path scgi;
    uwsgi_temp_path uwsgi;
    deny %s;
%s}
`

func (s *site) configureNginx(t *testing.T) []string {
	server := replace(t, s.withUpstreams(t, s.manual.block(t, "nginx", 0)), "listen 80;", "listen "+s.addr+";")
	file := s.save(t, fmt.Sprintf(nginxMain, deniedClient, server), "nginx.conf")
	return []string{"-p", filepath.Dir(file), "-e", "stderr", "-c", file}
}

const quietTraefik = `global:
  checkNewVersion: false
  sendAnonymousUsage: false
`

func (s *site) configureTraefik(t *testing.T) []string {
	routes := s.save(t, s.withUpstreams(t, s.manual.block(t, "Traefik", 1)), "routes.yaml")
	static := replace(t, s.manual.block(t, "Traefik", 0), ":80", s.addr, "/etc/traefik/routes.yaml", routes)
	return []string{"--configFile", s.save(t, quietTraefik+static, "traefik.yaml")}
}

const quietCaddy = `{
	admin off
	auto_https off
	persist_config off
	default_bind 127.0.0.1
	servers {
	}
}

`

func (s *site) configureCaddy(t *testing.T) []string {
	port := strings.TrimPrefix(s.addr, "127.0.0.1")
	block := replace(t, s.withUpstreams(t, s.manual.block(t, "Caddy", 0)), ":80 {", port+" {")
	return []string{"run", "--config", s.save(t, quietCaddy+block, "Caddyfile")}
}

func (s *site) save(t *testing.T, text, name string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, []byte(s.additions.applyTo(text)), 0o600))
	return path
}

func (s *site) withUpstreams(t *testing.T, configuration string) string {
	return replace(t, configuration, "127.0.0.1:8080", s.gateway, "127.0.0.1:3000", s.backend.Listener.Addr().String())
}
