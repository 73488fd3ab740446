package router

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/skillroute/skillroute/internal/termtext"
	"github.com/skillroute/skillroute/internal/trust"
)

// Environment variables that set TrustOptions, where a flag cannot be passed or would expose a password.
const (
	StoreVariable     = "SKILLROUTE_STORE"
	approvalsVariable = "SKILLROUTE_APPROVALS"
	overrideVariable  = "SKILLROUTE_ALLOW_UNAPPROVED"
)

// ApplyEnvironment completes o from the environment. Store and AllowUnapproved take precedence over
// their variables, and approval files are appended. An active or invalid override is reported to log.
func (o *TrustOptions) ApplyEnvironment(log io.Writer) {
	o.Store = cmp.Or(o.Store, os.Getenv(StoreVariable))
	for _, file := range filepath.SplitList(os.Getenv(approvalsVariable)) {
		if file != "" {
			o.ApprovalFiles = append(o.ApprovalFiles, file)
		}
	}
	origin := "--allow-unapproved"
	if o.AllowUnapproved == "" {
		origin = overrideVariable
		o.AllowUnapproved = trust.State(strings.ToLower(os.Getenv(overrideVariable)))
	}
	switch state := string(o.AllowUnapproved); o.AllowUnapproved {
	case "":
	case trust.Review, trust.Danger:
		fmt.Fprintf(log, "skillroute: the trust gate is overridden by %s: unapproved skills up to %q are allowed\n",
			origin, state)
	default:
		fmt.Fprintf(log, "skillroute: ignoring %s=%s; expected review or danger\n", origin, termtext.Line(state))
		o.AllowUnapproved = ""
	}
}
