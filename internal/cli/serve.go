package cli

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/skillroute/skillroute/internal/config"
	"github.com/skillroute/skillroute/internal/httpserver"
	"github.com/skillroute/skillroute/internal/mcpserver"
	"github.com/skillroute/skillroute/internal/router"
)

type serveCommand struct {
	*cobra.Command
	source            *sourceOptions
	options           httpserver.Options
	host, tokenFile   string
	mode, serversFile string
	port              int
}

func newServeCommand() *cobra.Command {
	c := &serveCommand{Command: &cobra.Command{
		Use:     "serve",
		Short:   "Serve the HTTP API, MCP over HTTP and the web page",
		GroupID: groupConnect,
		Long: `Serve the HTTP API, MCP over HTTP and the web page.

Listening beyond loopback, and calling your MCP servers' tools, both need a
token: set SKILLROUTE_TOKEN, or give --token-file.`,
		Example: `  skillroute serve --skills-dir examples/skills
  curl localhost:8900/route -d '{"query": "review this contract"}'`,
		Args: cobra.NoArgs,
	}}
	c.source = addSourceFlags(c.Command)
	c.source.Scoring = router.ScoringAuto
	addChoiceFlag(c.Command, &c.source.Scoring, "scoring",
		"score by text and rules together, or by the rules' formula alone", router.ScoringAuto, router.ScoringRules)
	flags := c.Flags()
	flags.StringVar(&c.source.Strategy, "strategy", "", "select by `NAME`: gap, fixed, top-k or pattern-gate")
	flags.StringVar(&c.host, "host", "127.0.0.1", "listen on `ADDRESS`")
	flags.IntVarP(&c.port, "port", "p", 8900, "listen on `PORT`; 0 picks a free one")
	flags.StringVar(&c.tokenFile, "token-file", "", "require the bearer token in `FILE`")
	flags.StringArrayVar(&c.options.AllowedHosts, "allow-host", nil,
		"also answer to `NAME` in Host and Origin headers, as behind a proxy (repeatable)")
	flags.BoolVar(&c.options.AccessLog, "access-log", false, "log each request's endpoint, status and duration")
	flags.StringVar(&c.serversFile, "servers", "", "offer the MCP servers in `FILE`, in place of the configuration's")
	addChoiceFlag(c.Command, &c.mode, "mode", "how /mcp offers tools", string(config.ModeTransparent),
		string(config.ModeSearch))
	c.RunE = func(*cobra.Command, []string) error { return c.runServer() }
	return c.Command
}

func (c *serveCommand) runServer() (err error) {
	c.options.Token, err = httpserver.ReadToken(c.tokenFile)
	if errors.Is(err, httpserver.ErrInvalidToken) {
		return usageError{err}
	} else if err != nil {
		return err
	}
	offersTools := c.serversFile != "" || c.mode == string(config.ModeTransparent)
	address, err := c.options.ConfigureAddress(c.host, c.port, offersTools)
	if err != nil {
		return usageError{err}
	}
	c.options.Version = getVersion()
	c.options.Log = c.ErrOrStderr()

	// Listening comes first, so that a port in use is reported before a long first build.
	listener, err := net.ListenTCP("tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("%s is in use; choose another with --port", address)
	} else if err != nil {
		return err
	}
	defer listener.Close()
	c.source.AfterBuild = releaseBuildMemory
	if c.options.Router, err = router.Open(c.source.Options); err != nil {
		return err
	}
	defer c.options.Router.Close()
	mcp, err := c.openMCP()
	if err != nil {
		return err
	}
	defer mcp.Close()
	// A session lives in one process, and replicas share a store so that any of them can answer.
	c.options.MCP = mcp.Handler(!c.options.Router.Store().IsShared())
	if isTerminal(c.ErrOrStderr()) {
		fmt.Fprintln(c.ErrOrStderr(), "Reading skills…")
	}
	s, err := httpserver.New(c.options)
	if err != nil {
		return err
	}
	defer s.Close()
	if view, err := c.options.Router.View(router.Scope{}); err == nil {
		warnIfNoSkills(c.Command, view)
		fmt.Fprintf(c.ErrOrStderr(), "Skills: %d. The address below is the API's, and the web page's.\n",
			view.Library().Size)
	}

	ctx, stop := signal.NotifyContext(c.Context(), os.Interrupt, syscall.SIGTERM)
	go func() { <-ctx.Done(); stop() }() // a second signal ends the process at once
	defer stop()
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	fmt.Fprintf(c.OutOrStdout(), "Serving on http://%s\n", net.JoinHostPort(c.options.Address, port))
	reserveHeap(serverHeapReserve)
	return s.Serve(ctx, listener)
}

// openMCP leaves the user's servers out unless there is a token: other users share loopback.
func (c *serveCommand) openMCP() (*mcpserver.Server, error) {
	options := mcpserver.Options{Version: c.options.Version, ServersFile: c.serversFile, Mode: config.Mode(c.mode),
		HostChecked: true,
		SkillsOnly:  c.options.Token == "", Log: func(line string) {
			fmt.Fprintln(c.ErrOrStderr(), "skillroute:", line)
		}}
	if options.SkillsOnly && len(c.options.Router.Config().Servers) > 0 {
		options.Log("/mcp offers skills alone; set SKILLROUTE_TOKEN to offer your MCP servers' tools too")
	}
	return mcpserver.New(c.options.Router, options)
}
