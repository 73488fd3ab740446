package httpserver

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/router"
)

// maxBodyBytes allows for a query of the maximum size in which every character is JSON-escaped.
const maxBodyBytes = 8 << 20

// statusRecorder records the status code of a response.
type statusRecorder struct {
	http.ResponseWriter
	status int
}

func (r *statusRecorder) WriteHeader(status int) {
	r.status = cmp.Or(r.status, status)
	r.ResponseWriter.WriteHeader(status)
}

func (r *statusRecorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }
func (r *statusRecorder) Flush()                      { _ = http.NewResponseController(r.ResponseWriter).Flush() }

// serveEndpoint wraps e with access checks, error responses, metrics and the access log.
func (s *Server) serveEndpoint(e endpoint, counts *endpointCounts) http.HandlerFunc {
	return func(writer http.ResponseWriter, r *http.Request) {
		start := time.Now()
		w := &statusRecorder{ResponseWriter: writer}
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		err := s.checkAccess(w, r, e.isPublic)
		if err == nil {
			err = s.runWithRecovery(func() error { return e.handler(w, r) })
		}
		if err != nil {
			f := toAPIError(err)
			_ = sendJSON(w, f.status, f)
		}
		status := cmp.Or(w.status, http.StatusOK)
		duration := time.Since(start)
		counts.recordRequest(status, duration)
		if s.options.AccessLog {
			s.log.Printf("%s %d %s", e.pattern, status, duration.Round(time.Microsecond))
		}
	}
}

// runWithRecovery runs handler and converts a panic or index corruption into an error for this request only.
func (s *Server) runWithRecovery(handler func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			s.log.Printf("panic of type %T\n%s", cause, debug.Stack()) // its value could quote the request
			err = newAPIError(http.StatusInternalServerError, "internal", "the server failed; its log has the details")
		}
	}()
	err = s.views.WithSnapshot(handler)
	if errors.Is(err, router.ErrIndexRebuilt) {
		s.history.clearSnapshots()
	}
	return err
}

// handleUnmatched responds with 405 if the path exists under another method, and otherwise with 404.
func (s *Server) handleUnmatched(w http.ResponseWriter, r *http.Request) error {
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		if _, pattern := s.mux.Handler(&http.Request{Method: method, URL: r.URL}); strings.HasPrefix(pattern, method) {
			w.Header().Set("Allow", method)
			return newAPIError(http.StatusMethodNotAllowed, "wrong_method", "this path takes %s", method)
		}
	}
	return newAPIError(http.StatusNotFound, "not_found", "no such path; /openapi.json lists them")
}

func sendJSON(w http.ResponseWriter, status int, value any) error {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // fails only if the client has disconnected
	return nil
}

// readBody returns the request body as UTF-8. It accepts any Content-Type, since curl -d sets a form type, and any
// encoding that textfile supports.
func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	var body []byte
	err := error(&http.MaxBytesError{})
	if r.ContentLength <= maxBodyBytes {
		body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, newAPIError(http.StatusRequestEntityTooLarge, "too_large",
			"the body is larger than the limit of %d MiB", maxBodyBytes>>20)
	} else if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, newAPIError(http.StatusRequestTimeout, "timeout", "the body did not arrive within %s",
			requestTimeout)
	} else if err != nil {
		return nil, newBadRequestError("the body is cut short")
	}
	body = textfile.ToUTF8(body)
	err = textfile.Validate(body)
	if err != nil {
		return nil, newBadRequestError("request body, %v", err)
	}
	return body, nil
}

// parseIntParameter returns the query parameter name, or defaultValue if it is absent. The value must be from minValue
// to maxValue.
func parseIntParameter(r *http.Request, name string, defaultValue, minValue, maxValue int) (int, error) {
	text := r.URL.Query().Get(name)
	if text == "" {
		return defaultValue, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < minValue || n > maxValue {
		return 0, newBadRequestError("%s must be a whole number from %d to %d", name, minValue, maxValue)
	}
	return n, nil
}
