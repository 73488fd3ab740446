package mcpserver

import (
	"context"
	"fmt"

	"github.com/skillroute/skillroute/internal/mcpserver/backend"
	"github.com/skillroute/skillroute/internal/mcpserver/rawjson"
	"github.com/skillroute/skillroute/internal/termtext"
)

// logf queues a line for Options.Log. It drops the line if the queue is full, so that a host that never reads standard
// error blocks nothing.
func (s *Server) logf(format string, args ...any) {
	select {
	case s.logs <- termtext.Text(fmt.Sprintf(format, args...)):
	default:
	}
}

func (s *Server) writeLogs(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case line := <-s.logs:
			if s.options.Log != nil {
				s.options.Log(line)
			}
		}
	}
}

// sendWarning logs message, and sends it to the stdio client if that has a session.
func (s *Server) sendWarning(message string) {
	s.logf("%s", message)
	if client := s.stdioClient.Load(); client != nil && !client.isStateless() {
		event := &backend.Event{
			Method: "notifications/message",
			Params: rawjson.Encode(map[string]string{"level": "warning", "logger": "skillroute", "data": message}),
		}
		context.AfterFunc(s.initialized, func() { client.forwardNotification(context.Background(), event) })
	}
}
