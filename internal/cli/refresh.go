package cli

import (
	"errors"
	"os"
	"os/exec"

	"github.com/spf13/cobra"

	"github.com/skillroute/skillroute/internal/router"
)

// newRefreshCommand is the refresher: the short-lived process that does what must outlive a command.
func newRefreshCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "refresh",
		Short:   "Bring the index up to date, and move recorded outcomes into the store",
		Example: "  skillroute refresh",
		Hidden:  true,
		Args:    cobra.NoArgs,
	}
	source := addSourceFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		r, err := source.openRouter(cmd)
		if err != nil {
			return err
		}
		defer r.Close()
		err = r.Refresh()
		_, _ = r.View(router.Scope{}) // a view may index the skills of other hosts; the next request reports an error
		r.Gate().RunDeferredScans()
		return errors.Join(err, r.RunMaintenance(cmd.Context()))
	}
	return cmd
}

// startRefresher runs refresh on the same skills, detached and with its streams closed.
// If that fails, a later command tries again.
func (s *sourceOptions) startRefresher() {
	self, err := os.Executable()
	if err != nil {
		return
	}
	args := []string{"refresh", "--config=" + s.ConfigFile}
	for _, dir := range s.SkillDirs {
		args = append(args, "--skills-dir="+dir)
	}
	if s.Host != "" {
		args = append(args, "--for="+s.Host)
	}
	refresher := exec.Command(self, args...)
	refresher.Env = append(os.Environ(), router.StoreVariable+"="+s.Store)
	refresher.Dir = s.WorkDir
	refresher.SysProcAttr = newDetachedAttributes()
	if refresher.Start() == nil {
		go func() { _ = refresher.Wait() }()
	}
}
