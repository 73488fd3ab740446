package httpserver

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// checkAccess rejects DNS rebinding and cross-origin requests and then, unless isPublic, a missing or wrong token.
func (s *Server) checkAccess(w http.ResponseWriter, r *http.Request, isPublic bool) error {
	if !s.isAllowedHost((&url.URL{Host: r.Host}).Hostname(), isPublic) {
		return newAPIError(http.StatusForbidden, "foreign_host",
			"the Host header is not allowed; start the server with --allow-host NAME to add a name")
	}
	if !s.isAllowedOrigin(r, isPublic) {
		return newAPIError(http.StatusForbidden, "foreign_origin", "requests from other web pages are refused")
	}
	if !isPublic && !s.isAuthorized(r) {
		w.Header().Set("WWW-Authenticate", "Bearer")
		return newAPIError(http.StatusUnauthorized, "unauthorized",
			"send the server's token as Authorization: Bearer TOKEN")
	}
	return nil
}

func (s *Server) isAllowedOrigin(r *http.Request, isPublic bool) bool {
	if header := r.Header.Get("Origin"); header != "" {
		origin, err := url.Parse(header)
		// A proxy in front may have rewritten Host.
		return err == nil && origin.Host != "" &&
			(strings.EqualFold(origin.Host, r.Host) || s.isConfiguredHost(origin.Host))
	}
	// Browsers send no Origin with a link, an image or a script. A link to the page itself is harmless.
	site := r.Header.Get("Sec-Fetch-Site")
	return site == "" || site == "none" || site == "same-origin" ||
		isPublic && r.Header.Get("Sec-Fetch-Dest") == "document"
}

func (s *Server) isConfiguredHost(name string) bool {
	return slices.ContainsFunc(s.options.AllowedHosts, func(host string) bool {
		return strings.EqualFold(host, name) || strings.EqualFold((&url.URL{Host: host}).Hostname(), name)
	})
}

func (s *Server) isAllowedHost(name string, isPublic bool) bool {
	// A load balancer probes each replica by IP address, which DNS rebinding cannot forge.
	if address, err := netip.ParseAddr(name); err == nil && (isPublic || address.IsLoopback()) {
		return true
	}
	return s.options.AllowAnyHost || strings.EqualFold(strings.TrimSuffix(name, "."), "localhost") ||
		strings.EqualFold(name, s.options.Address) && name != "" || s.isConfiguredHost(name)
}

func (s *Server) isAuthorized(r *http.Request) bool {
	if s.options.Token == "" {
		return true
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	// Comparing fixed-length digests does not leak the token's length.
	actual := sha256.Sum256([]byte(strings.TrimSpace(token)))
	expected := sha256.Sum256([]byte(s.options.Token))
	return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(actual[:], expected[:]) == 1
}
