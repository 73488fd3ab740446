package mcpserver

import (
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
)

// configuration contains the active settings and the paths of their files.
type configuration struct {
	current atomic.Pointer[settings]
	paths   []string

	mu sync.Mutex
}

func (s *Server) getSettings() *settings { return s.configuration.current.Load() }

// reloadIfChanged runs before each request, so that a new deny rule applies to the next call. After a parse error the
// last valid backends continue to run, but every tool is rejected if the file may contain a tool list.
func (s *Server) reloadIfChanged() {
	s.configuration.mu.Lock()
	defer s.configuration.mu.Unlock()
	if !s.watcher.HaveFilesChanged() {
		return
	}
	if err := s.reloadSettings(); err != nil {
		retained := *s.getSettings()
		retained.isPolicyUnreadable = slices.ContainsFunc(s.configuration.paths, mayContainPolicy)
		retained.reloadError = fmt.Sprintf("%v; the last valid configuration stays in force", err)
		if retained.isPolicyUnreadable {
			retained.reloadError = fmt.Sprintf("%v; no tool is offered until that is corrected", err)
		}
		if retained.reloadError != s.getSettings().reloadError {
			s.configuration.current.Store(&retained)
			s.logf("%s", retained.reloadError)
		}
	}
}

func (s *Server) reloadSettings() error {
	s.watcher.WatchFiles(s.configuration.paths...)
	loaded, err := loadSettings(s.router.Options().ConfigFile, s.options.ServersFile)
	if err != nil {
		return err
	}
	if s.options.SkillsOnly {
		loaded.servers = nil
		loaded.warnings = nil
	}
	if reflect.DeepEqual(loaded, s.getSettings()) {
		return nil
	}
	for _, note := range loaded.warnings {
		s.logf("%s", note)
	}
	s.configuration.current.Store(loaded)
	s.pool.Configure(loaded.servers)
	return nil
}
