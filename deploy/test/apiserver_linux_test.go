package test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// startAPIServer returns a way to run kubectl against a cluster that has no nodes and no controllers.
func startAPIServer(t *testing.T) (kubectl func(args ...string) *exec.Cmd) {
	testkit.NeedProgram(t, "etcd")
	testkit.NeedProgram(t, "kube-apiserver")
	testkit.NeedProgram(t, "kubectl")
	dir := t.TempDir()
	file := func(name string) string { return filepath.Join(dir, name) }
	start := func(program string, args ...string) {
		showOnFailure(t, file(program+".log"))
		startProcess(t, exec.Command(program, args...), file(program+".log"))
	}

	key, err := rsa.GenerateKey(rand.Reader, 2048)
	check(t, err)
	writeFile(t, file("key.pem"), string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})))
	token := rand.Text()
	writeFile(t, file("tokens.csv"), token+",admin,admin,system:masters\n")
	writeFile(t, file("kubeconfig"), "")

	store, peer, port := "http://127.0.0.1:"+testkit.LastingPort(t), "http://127.0.0.1:"+testkit.LastingPort(t), testkit.LastingPort(t)
	start("etcd", "--data-dir", file("etcd"), "--listen-client-urls", store, "--advertise-client-urls", store,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer)
	start("kube-apiserver", "--etcd-servers", store, "--cert-dir", dir, "--token-auth-file", file("tokens.csv"),
		"--bind-address", "127.0.0.1", "--secure-port", port, "--advertise-address", "127.0.0.1", "--endpoint-reconciler-type", "none",
		"--service-cluster-ip-range", "192.0.2.0/24", "--service-account-issuer", "test",
		"--service-account-key-file", file("key.pem"), "--service-account-signing-key-file", file("key.pem"))

	connection := []string{
		"--kubeconfig", file("kubeconfig"), "--cache-dir", file("cache"), "--request-timeout", "30s",
		"--server", "https://127.0.0.1:" + port, "--certificate-authority", file("apiserver.crt"), "--token", token,
	}
	kubectl = func(args ...string) *exec.Cmd { return exec.Command("kubectl", slices.Concat(connection, args)...) }
	eventually(t, func() error {
		output, err := kubectl("get", "--raw", "/readyz").CombinedOutput()
		return withOutput(err, output)
	})
	return kubectl
}

func TestKubernetesAcceptsTheManifests(t *testing.T) {
	t.Parallel()
	kubectl := startAPIServer(t)
	run(t, kubectl("create", "namespace", namespace))
	run(t, kubectl("label", "namespace", namespace, "pod-security.kubernetes.io/warn=restricted"))
	apply := func(args ...string) *exec.Cmd {
		return kubectl(append([]string{"apply", "--namespace", namespace, "--validate=strict", "--warnings-as-errors"}, args...)...)
	}
	run(t, apply("-f", "../kubernetes.yaml"))
	run(t, apply("-k", ".."))

	// These show that the server does look.
	rendered := string(run(t, exec.Command("kubectl", "kustomize", "..")))
	for _, fault := range []struct{ right, wrong, complaint string }{
		{"preStop:", "preStopp:", "unknown field"},
		{"runAsNonRoot: true", "runAsNonRoot: false", "PodSecurity"},
	} {
		cmd := apply("--dry-run=server", "-f", "-")
		cmd.Stdin = strings.NewReader(strings.ReplaceAll(rendered, fault.right, fault.wrong))
		output, err := cmd.CombinedOutput()
		if err == nil {
			t.Errorf("%s is accepted", fault.wrong)
		}
		testkit.ExpectParts(t, string(output), fault.complaint)
	}
}
