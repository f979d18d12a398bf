package member

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"regexp"
	"strings"

	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/util/randomid"
)

const idFile = "cellserver.node-id"

// HasID reports whether the data folder has been a node's.
func HasID(settings *config.Settings) bool {
	_, err := os.Stat(settings.InDir(idFile))
	return err == nil
}

// LoadID returns the id that the data folder's node has, and gives it one the first time.
func LoadID(settings *config.Settings) (string, error) {
	path := settings.InDir(idFile)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		id := randomid.New()
		return id, config.ReplaceFile(path, id+"\n")
	}
	id := strings.TrimSpace(string(content))
	if err == nil && !regexp.MustCompile(`^[0-9a-f]{40}$`).MatchString(id) {
		err = fmt.Errorf("%s does not hold an id of 40 hex digits; without the file, the server joins as a new node", path)
	}
	return id, err
}

// findOwnIP prefers a bind address that other machines can reach.
func findOwnIP(ctx context.Context, settings *config.Settings) (string, error) {
	var loopback string
	listensOnAll := false
	for _, word := range settings.Bind {
		host := strings.TrimPrefix(word, "-")
		switch ip, err := netip.ParseAddr(host); {
		case strings.HasSuffix(host, "*") || ip.IsUnspecified():
			listensOnAll = true
		case err != nil && host != "localhost" || ip.IsValid() && !ip.IsLoopback():
			return host, nil
		case loopback == "":
			loopback = host
		}
	}
	if !listensOnAll {
		return loopback, nil
	}
	// A UDP socket picks its route without sending anything.
	_, etcd, _ := strings.Cut(settings.EtcdURLs[0], "://")
	socket, err := new(net.Dialer).DialContext(ctx, "udp", etcd)
	if err != nil {
		return "", fmt.Errorf("finding this node's address, which cluster-announce-ip can give: %w", err)
	}
	defer socket.Close()
	return socket.LocalAddr().(*net.UDPAddr).IP.String(), nil
}
