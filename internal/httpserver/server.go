// Package httpserver implements the HTTP API and serves the web page.
package httpserver

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"time"

	"github.com/skillroute/skillroute/internal/app"
	"github.com/skillroute/skillroute/internal/lint"
	"github.com/skillroute/skillroute/internal/router"
)

// Timeouts and limits. /mcp is exempt from responseTimeout, since a tool call may take any time.
const (
	headerTimeout   = 10 * time.Second
	requestTimeout  = 30 * time.Second
	responseTimeout = 2 * time.Minute
	idleTimeout     = 2 * time.Minute
	shutdownTimeout = 20 * time.Second
	maxHeaderBytes  = 64 << 10
)

// Options configure a Server.
type Options struct {
	Router  *router.Router
	Version string
	// Token, if set, is required on every request except those for the page, /openapi.json and /health.
	Token string
	// AllowedHosts are the names accepted in Host and Origin headers, in addition to loopback.
	AllowedHosts []string
	// Address is the name or address that the server listens on. Unlike AllowedHosts, it is not accepted as an Origin
	// on another port.
	Address string
	// AllowAnyHost accepts every Host header, for a server that others reach by names it cannot know.
	AllowAnyHost bool
	// MCP is mounted at /mcp.
	MCP http.Handler
	// Log receives a line for each event, and with AccessLog for each request. No line contains request data.
	Log       io.Writer
	AccessLog bool
}

// Server handles HTTP requests with the current skills.
type Server struct {
	options Options
	log     *log.Logger
	mux     *http.ServeMux
	views   *app.ViewCache
	history snapshotHistory
	metrics metrics
	store   storeHealth

	byName      memo[sortedEntries]
	overlaps    memo[[]lint.Overlap]
	simulations hostSimulations
	closing     context.Context // done when shutdown starts
	shutDown    context.CancelFunc
}

// New reads the skills, and watches them until Close.
func New(options Options) (*Server, error) {
	s := &Server{options: options, log: log.New(options.Log, "", log.LstdFlags), mux: http.NewServeMux()}
	views, err := app.NewViewCache(options.Router, s.log, s.history.releaseMemory)
	if err != nil {
		return nil, err
	}
	s.views = views
	s.closing, s.shutDown = context.WithCancel(context.Background())
	for _, e := range s.listEndpoints() {
		s.mux.Handle(e.pattern, s.serveEndpoint(e, s.metrics.registerEndpoint(e.pattern)))
	}
	return s, nil
}

// Close stops watching the skills.
func (s *Server) Close() {
	s.shutDown()
	s.views.Close()
}

type endpoint struct {
	pattern  string
	handler  func(http.ResponseWriter, *http.Request) error
	isPublic bool // needs no token
}

func (s *Server) listEndpoints() []endpoint {
	return []endpoint{
		{pattern: "POST /route", handler: s.handleRoute},
		{pattern: "GET /skills", handler: s.handleSkills},
		{pattern: "GET /skills/{name}", handler: s.handleSkill},
		{pattern: "GET /skills/{name}/files/{path...}", handler: s.handleSkillFile},
		{pattern: "GET /skills/{name}/status", handler: s.handleSkillStatus},
		{pattern: "GET /why/{name}", handler: s.handleWhy},
		{pattern: "GET /hosts", handler: s.handleHosts},
		{pattern: "GET /projects", handler: s.handleProjects},
		{pattern: "GET /overlaps", handler: s.handleOverlaps},
		{pattern: "GET /changes", handler: s.handleChanges},
		{pattern: "POST /feedback", handler: s.handleFeedback},
		{pattern: "GET /stats", handler: s.handleStats},
		{pattern: "GET /metrics", handler: s.handleMetrics},
		{pattern: "/mcp", handler: s.handleMCP},
		{pattern: "GET /health", handler: s.handleHealth, isPublic: true},
		{pattern: "GET /openapi.json", handler: s.handleOpenAPI, isPublic: true},
		{pattern: "GET /{$}", handler: s.handlePage, isPublic: true},
		{pattern: "GET /page/{file}", handler: s.handlePage, isPublic: true},
		{pattern: "/", handler: s.handleUnmatched},
	}
}

// ServeHTTP implements http.Handler.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

// Serve accepts requests on listener until ctx is done, and then completes those in progress.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler:           s,
		ErrorLog:          s.log,
		MaxHeaderBytes:    maxHeaderBytes,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       requestTimeout,
		WriteTimeout:      responseTimeout,
		IdleTimeout:       idleTimeout,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	s.log.Print("shutting down")
	s.shutDown()
	shutdownContext, cancel := context.WithTimeout(context.Background(), shutdownTimeout)
	defer cancel()
	if err := server.Shutdown(shutdownContext); err != nil {
		return errors.Join(errors.New("some requests were cut off at shutdown"), server.Close())
	}
	return nil
}

func (s *Server) handleMCP(w http.ResponseWriter, r *http.Request) error {
	if s.options.MCP == nil {
		return s.handleUnmatched(w, r)
	}
	_ = http.NewResponseController(w).SetWriteDeadline(time.Time{})
	if r.Method == http.MethodGet || r.Header.Get("Mcp-Method") == "subscriptions/listen" {
		// These streams never end on their own, and would block shutdown.
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(s.closing, cancel)()
		r = r.WithContext(ctx)
	}
	s.options.MCP.ServeHTTP(w, r)
	return nil
}
