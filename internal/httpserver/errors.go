package httpserver

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/skillroute/skillroute/internal/router"
)

// apiError is the body and the HTTP status of an error response.
type apiError struct {
	Message string `json:"error"`
	Code    string `json:"code"`
	Fix     string `json:"fix,omitempty"`
	status  int
}

func (f *apiError) Error() string { return f.Message }

func newAPIError(status int, code, format string, args ...any) *apiError {
	return &apiError{status: status, Code: code, Message: fmt.Sprintf(format, args...)}
}

func newBadRequestError(format string, args ...any) *apiError {
	return newAPIError(http.StatusBadRequest, "bad_request", format, args...)
}

func newClientTimeoutError() *apiError {
	return newAPIError(http.StatusRequestTimeout, "timeout", "the client stopped waiting")
}

// toAPIError maps err to a response. An unrecognized error means that a file or the store is unavailable (503).
func toAPIError(err error) *apiError {
	if apiErr, ok := errors.AsType[*apiError](err); ok {
		return apiErr
	}
	switch {
	case errors.Is(err, router.ErrEmptyRequest):
		return newBadRequestError(`%v; send {"query": "…"}`, err)
	case errors.Is(err, router.ErrUnknownProject):
		return newAPIError(http.StatusNotFound, "unknown_project", "%v", err)
	case errors.Is(err, router.ErrRequestTooLarge):
		return newAPIError(http.StatusRequestEntityTooLarge, "too_large", "%v", err)
	}
	return newAPIError(http.StatusServiceUnavailable, "unavailable", "%v", err)
}
