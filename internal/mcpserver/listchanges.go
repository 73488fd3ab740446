package mcpserver

import (
	"cmp"
	"context"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillroute/skillroute/internal/config"
	"github.com/skillroute/skillroute/internal/mcpserver/backend"
)

const (
	watchInterval = time.Second
	// ticksPerSkillCheck is the number of intervals between checks of the skills, once a client has listed them.
	ticksPerSkillCheck = 5
	// announceDelay merges simultaneous changes into one notification.
	announceDelay = 20 * time.Millisecond
	notifyTimeout = 10 * time.Second
)

// watchLists notifies clients when a list has changed, until ctx is done.
func (s *Server) watchLists(ctx context.Context) {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	mode := s.getMode()
	ticks := 0
	for changed := s.pool.Changed(); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			s.reloadIfChanged()
			s.reloadApprovals()
			if s.watcher.Version() != "" && ticks%ticksPerSkillCheck == 0 {
				_ = s.runWithRecovery(s.announceSkillChanges)
			}
			ticks++
		case <-changed:
			time.Sleep(announceDelay)
		}
		if s.announced.Load() == nil {
			s.pool.WaitForList(ctx, backend.Tools)
		}
		changed = s.pool.Changed()
		if !s.pool.IsOpen() {
			continue
		}
		current := s.getInventory()
		previousMode := mode
		mode = s.getMode()
		previous := cmp.Or(s.announced.Swap(current), current)
		if mode != previousMode || mode == config.ModeTransparent && !current.hasSameItems(previous, backend.Tools) ||
			s.haveInteractiveToolsChanged(previous, current) {
			s.announceListChange("tools")
		}
		if !current.hasSameItems(previous, backend.Prompts) {
			s.announceListChange("prompts")
		}
		if mode != previousMode || !current.hasSameItems(previous, backend.Resources) ||
			!current.hasSameItems(previous, backend.Templates) {
			s.announceListChange("resources")
		}
	}
}

func (s *Server) announceSkillChanges() {
	if view, err := s.getSkillView(); err == nil && s.watcher.UpdateVersion(view.Snapshot.ID) {
		s.announceListChange("resources")
	}
}

func (s *Server) announceListChange(capability string) {
	for session := range s.sdk.Sessions() {
		go func() {
			ctx, cancel := context.WithTimeout(context.Background(), notifyTimeout)
			defer cancel()
			switch _, hasSession := s.sessions.Load(session); {
			case hasSession:
				if s.stdio == nil || s.initialized.Err() != nil {
					_, _ = s.send(ctx, "notifications/"+capability+"/list_changed",
						&mcp.ServerRequest[*rawParams]{Session: session, Params: &rawParams{}})
				}
			case capability == "tools":
				_ = session.NotifyToolListChanged(ctx, nil)
			case capability == "prompts":
				_ = session.NotifyPromptListChanged(ctx, nil)
			default:
				_ = session.NotifyResourceListChanged(ctx, nil)
			}
		}()
	}
}
