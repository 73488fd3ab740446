package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/skillroute/skillroute/internal/approval"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/termtext"
)

func newRevokeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "revoke NAME",
		Short:   "Withdraw the approval of a skill or tool",
		Long:    "Withdraw the approval of every version of a skill or tool, whether or not it is still installed.",
		GroupID: groupTrust,
		Example: "  skillroute revoke pdf",
		Args:    cobra.ExactArgs(1),
	}
	source := addSourceFlags(cmd)
	cmd.ValidArgsFunction = source.completeSkills
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return source.withRouter(cmd, func(r *router.Router, view *router.View) error {
			name, hadApproval, err := approval.Revoke(cmd.Context(), r, view, args[0])
			if err != nil {
				return err
			}
			if hadApproval {
				fmt.Fprintf(cmd.OutOrStdout(), "Revoked %s.\n", termtext.Line(name))
			} else {
				fmt.Fprintf(cmd.OutOrStdout(), "%s had no approval.\n", termtext.Line(name))
			}
			source.warnStaleOverrides(cmd)
			return nil
		})
	}
	return cmd
}
