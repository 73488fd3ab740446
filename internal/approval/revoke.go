package approval

import (
	"cmp"
	"context"
	"fmt"

	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/store"
	"github.com/skillroute/skillroute/internal/trust"
)

// Revoke deletes every approval of the skill or tool called name, and returns its canonical name. hadApproval is false
// if it exists but was not approved.
func Revoke(
	ctx context.Context, r *router.Router, view *router.View, name string,
) (_ string, hadApproval bool, err error) {
	var digest string
	e := view.Find(name)
	if e != nil {
		name = e.Name
		digest = cmp.Or(view.CheckTrust(e).ApprovedDigest, view.CheckTrust(e).Digest)
	}
	hadSkill, err := r.Gate().Revoke(ctx, name, digest)
	if err != nil {
		return name, false, err
	}
	toolCount, err := r.Store().Revoke(ctx, store.Tool, name, "")
	switch {
	case err != nil:
		return name, false, err
	case e != nil && view.CheckTrust(e).State == trust.Approved:
		return name, false, fmt.Errorf("%s is still approved by a file of exported approvals; remove it from that file",
			name)
	case hadSkill || toolCount > 0:
		return name, true, nil
	}
	_, err = r.FindCapability(ctx, view, name)
	return name, false, err
}
