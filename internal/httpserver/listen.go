package httpserver

import (
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"strconv"
	"strings"

	"github.com/skillroute/skillroute/internal/fsutil/textfile"
)

const (
	minTokenLength    = 16 // stated in ErrInvalidToken
	maxTokenFileBytes = 4096
	tokenRequired     = "so a token is needed: set SKILLROUTE_TOKEN, or give --token-file"
)

// ErrInvalidToken is returned for a token that is too short, or that has a space or a non-printable or non-ASCII
// character.
var ErrInvalidToken = errors.New(
	"the token must be 16 or more ASCII characters without spaces; make one with: openssl rand -hex 24")

// ReadToken returns the bearer token in tokenFile or, if tokenFile is "", in $SKILLROUTE_TOKEN. It returns "" if
// neither is set.
func ReadToken(tokenFile string) (token string, err error) {
	token = os.Getenv("SKILLROUTE_TOKEN")
	if tokenFile != "" {
		if token, err = textfile.Read(tokenFile, maxTokenFileBytes); err != nil {
			return "", err
		}
	} else if token == "" {
		return "", nil
	}
	token = strings.TrimSpace(token)
	if len(token) < minTokenLength || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", ErrInvalidToken
	}
	return token, nil
}

// ConfigureAddress returns the TCP address for host and port, and sets o.Address and o.AllowAnyHost to match it.
// It fails if o.Token is "" and either the address is not loopback or offersTools is true.
func (o *Options) ConfigureAddress(host string, port int, offersTools bool) (*net.TCPAddr, error) {
	if port < 0 || port > math.MaxUint16 {
		return nil, fmt.Errorf("--port must be from 0 to %d", math.MaxUint16)
	}
	host = strings.Trim(host, "[]")
	address, err := net.ResolveTCPAddr("tcp", net.JoinHostPort(host, strconv.Itoa(port)))
	if err != nil {
		return nil, fmt.Errorf("--host: %w", err)
	}
	if !address.IP.IsLoopback() && o.Token == "" {
		return nil, fmt.Errorf("other machines could reach %s, %s", address, tokenRequired)
	}
	if offersTools && o.Token == "" {
		return nil, errors.New("other users of this machine could call your tools, " + tokenRequired)
	}
	o.Address = host
	o.AllowAnyHost = !address.IP.IsLoopback() && len(o.AllowedHosts) == 0
	return address, nil
}
