package hook

import (
	"path/filepath"
	"time"

	"github.com/skillroute/skillroute/internal/feedback/history"
	"github.com/skillroute/skillroute/internal/fsutil/gitrepo"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/search/intent"
	"github.com/skillroute/skillroute/internal/search/model"
	"github.com/skillroute/skillroute/internal/search/prompt"
	"github.com/skillroute/skillroute/internal/transcript"
)

// Limits on one import, which takes the newest transcripts first.
const (
	maxImportedFiles = 1000
	maxImportedBytes = 1 << 30
)

// ImportHistory learns from the transcripts that h wrote before the hook was recording, once per host.
// It returns the number of suggestions and loads that it found.
func ImportHistory(view *router.View, h *host.Host) (int, error) {
	store, hasTranscripts := h.Adapter.(host.TranscriptStore)
	if !hasTranscripts || h.Dir == "" || view.Config.IsRecordingDisabled() {
		return 0, nil
	}
	return router.GetHistory().ImportOnce(h.Name, func(before time.Time) (events []history.Event) {
		var totalBytes int64
		for i, file := range transcript.Find(h.Dir, store.GetTranscriptPattern()) {
			if !file.Modified.Before(before) {
				continue
			}
			totalBytes += file.Size
			if i >= maxImportedFiles || totalBytes > maxImportedBytes {
				break
			}
			events = append(extractEvents(view, file), events...)
		}
		return events
	})
}

// extractEvents returns the events that the hook would have recorded during one conversation.
func extractEvents(view *router.View, file transcript.File) (events []history.Event) {
	var latest transcript.Event // the latest prompt
	var reply, replyBeforeLatest string
	isSuggested := map[string]bool{}
	isLoaded := map[string]bool{}
	record := func(kind history.Kind, skill string) {
		project := ""
		if root := gitrepo.FindRoot(latest.WorkDir); root != "" && filepath.IsAbs(latest.WorkDir) {
			project = filepath.Base(root)
		}
		intents := classifyPrompt(prompt.StripHostMarkup(latest.Text), replyBeforeLatest)
		events = append(events, history.NewEvent(kind, skill, project, intents, file.Modified))
	}
	for event := range transcript.Scan(file.Path) {
		switch event.Kind {
		case transcript.Prompt:
			latest = event
			replyBeforeLatest = reply
			reply = ""
		case transcript.Reply:
			reply = event.Text
		case transcript.Suggestion, transcript.SkillLoad:
			e := view.Find(event.Text)
			switch {
			case e == nil || isLoaded[e.Name]:
			case event.Kind == transcript.SkillLoad && isSuggested[e.Name]:
				isLoaded[e.Name] = true
				record(history.Followed, e.Name)
			case event.Kind == transcript.SkillLoad:
				isLoaded[e.Name] = true
				record(history.Unprompted, e.Name)
			case !isSuggested[e.Name]:
				isSuggested[e.Name] = true
				record(history.Suggested, e.Name)
			}
		}
	}
	return events
}

func classifyPrompt(text, reply string) intent.Sketch {
	analysis := prompt.AnalyzeTurn(text, reply)
	if analysis.Subject == "" && analysis.Pasted == "" {
		return intent.Sketch{}
	}
	return new(analysis.GetIntentText().Classify(model.Shipped())).Sketch()
}
