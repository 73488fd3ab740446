package httpserver

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/skillroute/skillroute/internal/diagnostic/suggest"
	"github.com/skillroute/skillroute/internal/router"
)

// Limits of POST /route.
const (
	maxBatchSize = 1000
	maxTop       = 100
	batchTimeout = 30 * time.Second
)

type routeRequest struct {
	router.RequestJSON
	Snapshot string `json:"snapshot"`
	Record   *bool  `json:"record"`
}

// handleRoute routes one request object, or an array of them.
func (s *Server) handleRoute(w http.ResponseWriter, r *http.Request) error {
	body, err := readBody(w, r)
	if err != nil {
		return err
	}
	query := r.URL.Query()
	call := routeCall{server: s, project: query.Get("project"), snapshot: query.Get("snapshot")}
	if bytes.HasPrefix(bytes.TrimSpace(body), []byte("[")) {
		return call.routeBatch(w, r, body)
	}
	response, err := call.routeItem(body)
	if err != nil {
		return err
	}
	w.Header().Set(snapshotHeader, response.Snapshot)
	return sendJSON(w, http.StatusOK, response)
}

// routeCall is the state of one POST /route. All items of a batch use the same snapshot.
type routeCall struct {
	server            *Server
	project, snapshot string
}

func (c *routeCall) routeItem(text []byte) (*router.Response, error) {
	var decoded routeRequest
	if err := router.DecodeObject(text, &decoded); err != nil {
		return nil, newBadRequestError("%v", err)
	}
	if err := checkSpelling(text); err != nil {
		return nil, err
	}
	request := decoded.ToRequest(router.Request{Scope: router.Scope{Project: c.project}})
	if request.Top < 0 || request.Top > maxTop {
		return nil, newBadRequestError("top must be from 0 to %d", maxTop)
	}
	snapshot := cmp.Or(decoded.Snapshot, c.snapshot)
	response, isStale, err := c.server.routeOnce(request, snapshot)
	if isStale {
		c.server.views.Refresh()
		response, _, err = c.server.routeOnce(request, snapshot)
	}
	if err != nil {
		return nil, err
	}
	if decoded.Snapshot == "" {
		c.snapshot = response.Snapshot
	}
	if decoded.Record == nil || *decoded.Record {
		c.server.options.Router.RecordSuggestion(&response)
		c.server.metrics.recordRoute(len(response.Results) > 0)
	}
	return &response, nil
}

// checkSpelling rejects a misspelt project or snapshot key, which would otherwise be ignored. Other unknown keys are
// allowed.
func checkSpelling(object []byte) error {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(object, &fields) // it has been decoded once
	delete(fields, "query")
	for key := range fields {
		suggestion := suggest.Closest(key, []string{"project", "snapshot"})
		if suggestion != "" && !strings.EqualFold(key, suggestion) {
			return newBadRequestError("unknown key %q; did you mean %q?", key, suggestion)
		}
	}
	return nil
}

// routeOnce also reports whether response includes a skill that was edited since the last refresh. In that case the
// trust check used the new files, but response contains the old description.
func (s *Server) routeOnce(
	request router.Request, snapshot string,
) (response router.Response, isStale bool, err error) {
	view, err := s.resolveView(request.Scope, snapshot)
	if err != nil {
		return response, false, err
	}
	if view.pinned != nil {
		response, err = view.pinned.Route(request)
		return response, false, err
	}
	response, err = view.Route(request)
	edited := func(result router.Result) bool { return view.Snapshot.IsEdited(result.Entry.ID) }
	return response, slices.ContainsFunc(response.Results, edited) || slices.ContainsFunc(response.Ranked, edited), err
}

// routeBatch routes each item of the array in body. An invalid item yields an error object at its index.
func (c *routeCall) routeBatch(w http.ResponseWriter, r *http.Request, body []byte) error {
	if !json.Valid(body) {
		return newBadRequestError("the body is not valid JSON")
	}
	var requests []json.RawMessage
	decoder := json.NewDecoder(bytes.NewReader(body))
	for _, _ = decoder.Token(); decoder.More(); {
		if len(requests) == maxBatchSize {
			return newAPIError(http.StatusRequestEntityTooLarge, "too_large", "a batch may contain %d requests",
				maxBatchSize)
		}
		var request json.RawMessage
		_ = decoder.Decode(&request) // it is valid
		requests = append(requests, request)
	}
	responses := make([]any, len(requests))
	start := time.Now()
	for i, request := range requests {
		if r.Context().Err() != nil || time.Since(start) > batchTimeout {
			return newAPIError(http.StatusServiceUnavailable, "timeout",
				"the batch took longer than %s; send smaller ones", batchTimeout)
		}
		var err error
		if responses[i], err = c.routeItem(request); err != nil {
			responses[i] = toAPIError(err)
		}
	}
	return sendJSON(w, http.StatusOK, responses)
}
