package main

import (
	"errors"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cellserver/cellserver/celltest"
	"github.com/cellserver/cellserver/internal/dev/manual"
	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// A reader follows the guide, with the server and the API in the test's process.
type reader struct {
	t      *testing.T
	shell  *manual.Shell
	server *celltest.Server
	shop   *shop
	atWork []chan struct{}
}

func TestTheGuide(t *testing.T) {
	page := manual.Read(t, "../../docs/metered-api.md")
	policies := page.Blocks(t, "yaml")[0]
	if policies != string(manual.Read(t, "policies.yaml")) {
		t.Error("the guide has other plans than policies.yaml")
	}
	manual.ExpectIn(t, "api.go", page.Blocks(t, "go")[0])

	r := &reader{t: t, shell: manual.NewShell(t)}
	if err := errors.Join(os.MkdirAll("examples/meteredapi", 0o700), os.WriteFile("examples/meteredapi/policies.yaml", []byte(policies), 0o600)); err != nil {
		t.Fatal(err)
	}
	waitForJobs := r.shell.Programs["wait"]
	r.shell.Programs["wait"] = func(c manual.Call) (string, error) {
		r.endWork()
		return waitForJobs(c)
	}
	r.shell.Programs["cellserver"] = r.startServer
	r.shell.Programs["go"] = r.startAPI
	r.shell.Programs["sleep"] = r.awaitWork
	r.shell.Programs["sed"] = r.editPlans
	r.shell.Follow(page)
	testkit.ExpectParts(t, r.shop.log.String(), "hourly would have refused acme\n")
}

func (r *reader) startServer(c manual.Call) (_ string, err error) {
	r.server = celltest.Run(r.t, c.Args...)
	_, r.shell.Ports["6379"], err = net.SplitHostPort(r.server.Addr())
	return "", err
}

func (r *reader) startAPI(c manual.Call) (_ string, err error) {
	if !slices.Equal(c.Args, []string{"run", "./examples/meteredapi"}) {
		return "", errors.New("that is not this example")
	}
	r.shop = openShop(r.t, r.server)
	web := httptest.NewServer(r.shop.handler)
	r.t.Cleanup(web.Close)
	r.t.Cleanup(r.endWork)
	_, r.shell.Ports["8080"], err = net.SplitHostPort(web.Listener.Addr().String())
	return "", err
}

// awaitWork returns once each call in the background is at work.
func (r *reader) awaitWork(manual.Call) (string, error) {
	for len(r.atWork) < r.shell.Jobs() {
		select {
		case end := <-r.shop.working:
			r.atWork = append(r.atWork, end)
		case <-time.After(testkit.DefaultTimeout):
			return "", errors.New("a call never began its work")
		}
	}
	return "", nil
}

func (r *reader) endWork() {
	for _, end := range r.atWork {
		close(end)
	}
	r.atWork = nil
}

// editPlans takes the arguments -i.old s/OLD/NEW/ FILE, and returns once the server has read the file again.
func (r *reader) editPlans(c manual.Call) (string, error) {
	script, file := strings.Split(c.Args[1], "/"), c.Args[2]
	admin := testkit.Connect(r.t, r.server.Addr())
	version := func() string {
		fields, err := admin.Info("policies")
		r.shop.must(err)
		return fields["policy_file_version"]
	}
	old := version()
	edited := strings.ReplaceAll(string(manual.Read(r.t, file)), script[1], script[2])
	r.shop.must(os.WriteFile(file, []byte(edited), 0o600))
	for deadline := time.Now().Add(testkit.DefaultTimeout); version() == old; time.Sleep(manual.PollInterval) {
		if time.Now().After(deadline) {
			return "", fmt.Errorf("version %s stays in force", old)
		}
	}
	return "", nil
}
