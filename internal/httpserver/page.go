package httpserver

import (
	"cmp"
	"embed"
	"net/http"
	"path"

	"go.yaml.in/yaml/v3"
)

//go:embed page openapi.yaml
var embedded embed.FS

// pagePolicy allows only same-origin files. With Trusted Types required and no policy, the browser rejects parsing any
// string as HTML, so a skill's text cannot become markup even through a bug in the page.
const pagePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
	"require-trusted-types-for 'script'; trusted-types 'none'"

func (s *Server) handlePage(w http.ResponseWriter, r *http.Request) error {
	name := cmp.Or(r.PathValue("file"), "index.html")
	content, err := embedded.ReadFile("page/" + name)
	if err != nil {
		return newAPIError(http.StatusNotFound, "not_found", "the page has no such file")
	}
	// The system's MIME table is unreliable: Windows may map .js to text/plain.
	types := map[string]string{
		".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml",
	}
	w.Header().Set("Content-Type", types[path.Ext(name)]+"; charset=utf-8")
	w.Header().Set("Content-Security-Policy", pagePolicy)
	w.Header().Set("Referrer-Policy", "no-referrer")
	_, _ = w.Write(content)
	return nil
}

func (s *Server) handleOpenAPI(w http.ResponseWriter, _ *http.Request) error {
	text, _ := embedded.ReadFile("openapi.yaml")
	var document map[string]any
	if err := yaml.Unmarshal(text, &document); err != nil {
		return err
	}
	document["info"].(map[string]any)["version"] = s.options.Version
	return sendJSON(w, http.StatusOK, document)
}
