package mcpserver

import (
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/mcpserver/toolid"
)

// A search that names a manual-only skill grants it to that client alone. The server stores the grant if the client has
// a session. Otherwise the grant is part of the search ID, so that any replica can check it. A grant separates clients
// and is not a credential, since every client may send such a search.

// grantSeparator precedes each grant in a search ID.
const grantSeparator = "."

type sessionGrant struct {
	session   *mcp.ServerSession
	skillName string
}

// searchGrants is a search ID, split at its first grantSeparator.
type searchGrants struct{ searchID, grants string }

func computeGrant(searchID, skillName string) string {
	return toolid.ComputeNameDigest(searchID + "\x00" + skillName)
}

// hasPersistentSession reports whether c.session lasts beyond this request.
func (c *caller) hasPersistentSession() bool {
	_, hasSession := c.server.sessions.Load(c.session)
	return hasSession || c.server.stdio != nil
}

// grantSkills grants skillNames to the client, and returns the search ID to send to it.
func (c *caller) grantSkills(searchID string, skillNames []string) string {
	components := []string{searchID}
	for _, name := range skillNames {
		if c.hasPersistentSession() {
			c.server.sessionGrants.Store(sessionGrant{c.session, name}, true)
		} else {
			components = append(components, computeGrant(searchID, name))
		}
	}
	return strings.Join(components, grantSeparator)
}

func (c *caller) isGranted(skillName string) bool {
	_, isStored := c.server.sessionGrants.Load(sessionGrant{c.session, skillName})
	return isStored || strings.Contains(c.grants.grants, computeGrant(c.grants.searchID, skillName))
}

func (c *caller) revokeSessionGrants() {
	for grant := range c.server.sessionGrants.Range {
		if grant.(sessionGrant).session == c.session {
			c.server.sessionGrants.Delete(grant)
		}
	}
}

func (c *caller) newManualOnlyError(e *catalog.Entry) error {
	hint := ""
	if !c.hasPersistentSession() {
		hint = "; if the user did, use call with the draft_id of that draft"
	}
	return fmt.Errorf("skill %s is manual-only (%s): only the user may ask for it, as /%[1]s%[3]s",
		e.Name, e.ManualOnly, hint)
}
