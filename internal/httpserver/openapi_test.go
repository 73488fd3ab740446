package httpserver

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v3"

	"github.com/skillroute/skillroute/internal/testutil"
)

type documentedResponse struct {
	Content map[string]struct{ Schema *jsonschema.Schema }
}

type document struct {
	Paths map[string]map[string]struct {
		Security  *[]any
		Responses map[string]*documentedResponse
	}
	Components struct {
		Responses map[string]*documentedResponse
		Schemas   map[string]*jsonschema.Schema
	}
}

// loadDocument returns the OpenAPI document with additionalProperties false, so that an undocumented field fails a
// test.
var loadDocument = sync.OnceValues(func() (d document, err error) {
	var tree any
	if err := yaml.Unmarshal(testutil.Must(embedded.ReadFile("openapi.yaml")), &tree); err != nil {
		return d, err
	}
	text := strings.NewReplacer("#/components/schemas/", "#/$defs/", `"properties":`,
		`"additionalProperties":false,"properties":`).
		Replace(string(testutil.Must(json.Marshal(tree))))
	err = json.Unmarshal([]byte(text), &d)
	return d, err
})

var resolvedSchemas sync.Map // *jsonschema.Schema to *jsonschema.Resolved

func isOutsideAPI(pattern string) bool {
	return slices.Contains([]string{"/mcp", "GET /{$}", "GET /page/{file}"}, pattern)
}

func validateResponse(pattern string, r testResponse) error {
	if isOutsideAPI(pattern) {
		return nil
	}
	d := testutil.Must(loadDocument())
	method, path, _ := strings.Cut(strings.ReplaceAll(pattern, "...", ""), " ")
	response := d.Paths[path][strings.ToLower(method)].Responses[strconv.Itoa(r.StatusCode)]
	if r.StatusCode >= http.StatusBadRequest {
		response = cmp.Or(response, d.Components.Responses["Error"])
	} else if response == nil {
		return fmt.Errorf("status %d is not documented", r.StatusCode)
	}
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	content, isDocumented := response.Content[mediaType]
	if !isDocumented {
		return fmt.Errorf("type %q is not documented", mediaType)
	} else if content.Schema == nil {
		return nil
	}
	validator, ready := resolvedSchemas.Load(content.Schema)
	if !ready {
		validator = testutil.Must((&jsonschema.Schema{
			AllOf: []*jsonschema.Schema{content.Schema}, Defs: d.Components.Schemas,
		}).Resolve(nil))
		resolvedSchemas.Store(content.Schema, validator)
	}
	var value any
	if err := json.Unmarshal([]byte(r.body), &value); err != nil {
		return err
	}
	return validator.(*jsonschema.Resolved).Validate(value)
}

func TestOpenAPI_MatchesEndpoints(t *testing.T) {
	served := map[string]bool{}
	listed := map[string]bool{}
	for _, e := range (&Server{}).listEndpoints() {
		if !isOutsideAPI(e.pattern) && e.pattern != "/" {
			served[strings.ReplaceAll(e.pattern, "...", "")] = e.isPublic
		}
	}
	for path, operations := range testutil.Must(loadDocument()).Paths {
		for method, operation := range operations {
			listed[strings.ToUpper(method)+" "+path] = operation.Security != nil
		}
	}
	if !maps.Equal(served, listed) {
		t.Errorf("endpoints, and whether each is public:\nserved %v\nlisted %v", served, listed)
	}
	startFixture(t).sendGet("/openapi.json").assertField("info.version", "1.2.3")
}

func TestValidateResponse_UndocumentedField(t *testing.T) {
	response := &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}}
	if validateResponse("GET /health", testResponse{Response: response, body: `{"status": "ok", "uptime": 3}`}) == nil {
		t.Error("it conforms")
	}
}
