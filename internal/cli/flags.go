package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillroute/skillroute/internal/trust"
)

// choiceValue is a flag that takes one of a few words.
type choiceValue struct {
	value   *string
	allowed []string
}

func (c choiceValue) String() string { return *c.value }
func (c choiceValue) Type() string   { return strings.Join(c.allowed, "|") }

func (c choiceValue) Set(value string) error {
	value = strings.ToLower(value)
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("want one of %s", strings.Join(c.allowed, ", "))
	}
	*c.value = value
	return nil
}

// addChoiceFlag adds a flag whose default is what value contains now.
func addChoiceFlag(cmd *cobra.Command, value *string, name, usage string, allowed ...string) {
	cmd.Flags().Var(choiceValue{value, allowed}, name, usage)
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp))
}

// addFormatFlag adds --format, with text, json and any others.
func addFormatFlag(cmd *cobra.Command, others ...string) *string {
	format := "text"
	addChoiceFlag(cmd, &format, "format", "output format", append([]string{"text", "json"}, others...)...)
	return &format
}

func (s *sourceOptions) addTrustFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&s.Store, "store", "", "keep approvals and outcomes in this SQLite `FILE` or postgres:// database")
	flags.StringArrayVar(&s.ApprovalFiles, "approvals", nil,
		"also accept the approvals exported to `FILE` (repeatable)")
	addChoiceFlag(cmd, (*string)(&s.AllowUnapproved), "allow-unapproved",
		"let skills up to this state through the trust gate", string(trust.Review), string(trust.Danger))
	cmd.PreRun = func(cmd *cobra.Command, _ []string) { s.ApplyEnvironment(cmd.ErrOrStderr()) }
}

func addRepoOnlyFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("repo-only", false,
		"ignore your own manifest and every skill outside this repository, as CI does")
}

// exclusiveAnnotation marks the flags that were passed to markFlagsExclusive.
const exclusiveAnnotation = "skillroute_exclusive"

// markFlagsExclusive allows at most one of the flags in names. A command can have one such group.
func markFlagsExclusive(cmd *cobra.Command, names ...string) {
	cmd.MarkFlagsMutuallyExclusive(names...)
	for _, name := range names {
		_ = cmd.Flags().SetAnnotation(name, exclusiveAnnotation, []string{}) // the call above has checked name
	}
}
