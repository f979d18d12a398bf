package test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

const namespace = "test"

var secret = map[string]string{"password": "n0de$(pass)#*", "sentinel-password": "-sentinel&pass="}

// A pod runs the manifest's containers as processes. In place of a container's own files and network,
// it rewrites the paths and addresses in all that the manifest gives them.
type pod struct {
	t          *testing.T
	name, dir  string
	spec       podSpec
	configMap  object
	cellserver string            // the entry point of the one image whose container has no command
	ports      map[string]string // from the manifest's to those on loopback
	services   *strings.Replacer // from the Services' addresses to those on loopback
	running    map[string]*process
}

func (p *pod) containers() []container {
	return slices.Concat(p.spec.InitContainers, p.spec.Containers)
}

func (p *pod) container(name string) container {
	all := p.containers()
	return all[slices.IndexFunc(all, func(c container) bool { return c.Name == name })]
}

func (p *pod) volume(name string) string { return filepath.Join(p.dir, name) }

func (p *pod) logFile(container string) string { return filepath.Join(p.dir, container+".log") }

// localize rewrites a file, an argument or a variable of a container.
func (p *pod) localize(c container, text string) string {
	pairs := []string{"bind * -::*", "bind 127.0.0.1 -::1", "http-port 8080", "http-port " + p.ports["8080"]}
	for _, mount := range c.VolumeMounts {
		pairs = append(pairs, mount.Path, p.volume(mount.Name))
	}
	text = strings.NewReplacer(pairs...).Replace(p.services.Replace(text))
	if strings.Contains(text, ".svc") || strings.Count(text, "\nbind ") != strings.Count(text, "\nbind 127.0.0.1 -::1\n") {
		p.t.Fatalf("an address would not be on loopback:\n%s", text)
	}
	if port, isPort := p.ports[text]; isPort {
		return port
	}
	return text
}

// environment lets each variable refer to those before it.
func (p *pod) environment(c container) []string {
	fields := map[string]string{"metadata.name": p.name, "metadata.namespace": namespace}
	env := []string{"PATH=" + os.Getenv("PATH")}
	var references []string
	for _, v := range c.Env {
		literal := strings.NewReplacer(references...).Replace(v.Value)
		value := literal + fields[v.From.Field.Path] + secret[v.From.Secret.Key]
		references = append(references, "$("+v.Name+")", value)
		env = append(env, v.Name+"="+p.localize(c, value))
	}
	return env
}

func (p *pod) command(ctx context.Context, c container, words []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, words[0])
	for _, word := range words[1:] {
		cmd.Args = append(cmd.Args, p.localize(c, word))
	}
	cmd.Env, cmd.Dir = p.environment(c), p.dir
	return cmd
}

// exec runs a command in a container, to its end.
func (p *pod) exec(c container, words []string) error {
	ctx, cancel := context.WithTimeout(p.t.Context(), patience)
	defer cancel()
	output, err := p.command(ctx, c, words).CombinedOutput()
	return withOutput(err, output)
}

// mountVolumes makes each volume anew, except the claimed one.
func (p *pod) mountVolumes() {
	check(p.t, os.MkdirAll(p.volume("data"), 0o700))
	for _, volume := range p.spec.Volumes {
		dir := p.volume(volume.Name)
		check(p.t, os.RemoveAll(dir))
		check(p.t, os.Mkdir(dir, 0o700))
		if volume.ConfigMap.Name == p.configMap.Metadata.Name {
			for name, text := range p.configMap.Data {
				writeFile(p.t, filepath.Join(dir, name), p.localize(p.containers()[0], text))
			}
		}
	}
}

func (p *pod) start() {
	p.mountVolumes()
	for _, c := range p.spec.InitContainers {
		if c.isSidecar() {
			p.startContainer(c)
		} else {
			check(p.t, p.exec(c, c.Command))
		}
	}
	for _, c := range p.spec.Containers {
		p.startContainer(c)
	}
}

func (p *pod) startContainer(c container) {
	words := c.Command
	if words == nil {
		words = []string{p.cellserver}
	}
	cmd := p.command(context.Background(), c, slices.Concat(words, c.Args))
	p.running[c.Name] = startProcess(p.t, cmd, p.logFile(c.Name))
}

// stop ends the containers, each after its hook, and then the sidecars. It returns what the hooks complain of.
func (p *pod) stop() (hooks error) {
	for _, c := range slices.Backward(p.containers()) {
		if hook := c.Lifecycle.PreStop.Exec.Command; hook != nil {
			hooks = errors.Join(hooks, p.exec(c, hook))
		}
		if running := p.running[c.Name]; running != nil && !running.terminate() {
			p.t.Errorf("%s of %s ignores SIGTERM", c.Name, p.name)
		}
	}
	return hooks
}

// kill is the death of the pod's machine.
func (p *pod) kill() {
	for _, running := range p.running {
		running.kill()
	}
}

func (p *pod) crashAndRestart(container string) {
	p.running[container].kill()
	p.startContainer(p.container(container))
}

// ready runs the readiness probes.
func (p *pod) ready() error {
	for _, c := range p.containers() {
		if err := p.probe(c, c.ReadinessProbe); err != nil {
			return fmt.Errorf("%s of %s is not ready: %w", c.Name, p.name, err)
		}
	}
	return nil
}

func (p *pod) probe(c container, probe handler) error {
	switch {
	case probe.Exec.Command != nil:
		return p.exec(c, probe.Exec.Command)
	case probe.HTTPGet.Path != "":
		client := http.Client{Timeout: patience}
		response, err := client.Get("http://" + p.address(probe.HTTPGet.Port) + probe.HTTPGet.Path)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return errors.New(response.Status)
		}
	}
	return nil
}

// address finds a port by its name in the manifest.
func (p *pod) address(portName string) string {
	for _, c := range p.containers() {
		for _, port := range c.Ports {
			if port.Name == portName {
				return "localhost:" + p.ports[port.Number]
			}
		}
	}
	p.t.Fatal("no port is named", portName)
	return ""
}

// newPods gives each pod the loopback ports of the Service that leads to it, ready or not.
func newPods(t *testing.T, m manifest, cellserver string) (pods []*pod) {
	set := m["StatefulSet"][0]
	var addresses []string
	for i := range set.Spec.Replicas {
		p := &pod{
			t: t, name: fmt.Sprint(set.Metadata.Name, "-", i), dir: t.TempDir(),
			spec: set.Spec.Template.Spec, configMap: m["ConfigMap"][0], cellserver: cellserver,
			ports: map[string]string{}, running: map[string]*process{},
		}
		for _, service := range m["Service"] {
			if service.Spec.Selector["statefulset.kubernetes.io/pod-name"] != p.name || !service.Spec.PublishNotReadyAddresses {
				continue
			}
			for _, port := range service.Spec.Ports {
				p.ports[port.Port] = testkit.LastingPort(t)
				addresses = append(addresses, service.Metadata.Name+"."+namespace+".svc:"+port.Port, "localhost:"+p.ports[port.Port])
			}
		}
		for _, c := range p.containers() {
			showOnFailure(t, p.logFile(c.Name))
		}
		pods = append(pods, p)
	}
	for _, p := range pods {
		p.services = strings.NewReplacer(addresses...)
	}
	return pods
}
