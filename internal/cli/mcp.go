package cli

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/skillroute/skillroute/internal/config"
	"github.com/skillroute/skillroute/internal/mcpserver"
	"github.com/skillroute/skillroute/internal/router"
)

func newMCPCommand() *cobra.Command {
	var mode string
	var source *sourceOptions
	options := mcpserver.Options{}
	cmd := &cobra.Command{
		Use:     "mcp",
		GroupID: groupConnect,
		Short:   "Serve skills and your MCP servers' tools as one MCP server, over stdio",
		Long: `Serve skills and your MCP servers' tools as one MCP server, over stdio.

Five mode lists three tools: draft finds the best tools and skills for a need,
describe gives one's full schema, and call runs it. Transparent mode lists every
server's tools as SERVER__TOOL. The default is transparent if servers are
configured, and five if none are.`,
		Example: `  skillroute mcp --mode five --servers ~/.cursor/mcp.json`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options.Version = getVersion()
			options.Mode = config.Mode(mode)
			options.Log = func(line string) { fmt.Fprintln(cmd.ErrOrStderr(), "skillroute:", line) }
			source.AfterBuild = releaseBuildMemory
			skills, err := router.Open(source.Options)
			if err != nil {
				return err
			}
			defer skills.Close()
			server, err := mcpserver.New(skills, options)
			if err != nil {
				return err
			}
			defer server.Close()
			if isTerminal(os.Stdin) {
				options.Log("waiting for MCP messages on standard input; an agent host normally starts this command")
			}
			// Handling SIGPIPE keeps the process alive if the host closes standard error.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			return server.ServeStdio(ctx, os.Stdin, os.Stdout)
		},
	}
	source = addSourceFlags(cmd)
	addChoiceFlag(cmd, &mode, "mode", "how to offer tools", string(config.ModeTransparent), string(config.ModeSearch))
	cmd.Flags().StringVar(&options.ServersFile, "servers", "",
		"offer the MCP servers in `FILE`, in place of the configuration's")
	return cmd
}
