package cli

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/termtext"
)

// maxLineBytes fits a request of router.MaxRequestBytes in which every character is escaped.
const maxLineBytes = 7 * router.MaxRequestBytes

// forEachLine calls use for each line that is not blank. A line past the limit arrives as nil.
func forEachLine(in io.Reader, use func(number int, line []byte) error) error {
	reader := bufio.NewReaderSize(textfile.NewReader(in), 64<<10)
	var line []byte
	for number := 1; ; {
		chunk, more, err := reader.ReadLine()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if len(line) <= maxLineBytes {
			line = append(line, chunk...)
		}
		if more {
			continue
		}
		if len(line) > maxLineBytes {
			err = use(number, nil)
		} else if len(bytes.TrimSpace(line)) > 0 {
			err = use(number, line)
		}
		if err != nil {
			return err
		}
		line = line[:0]
		number = number + 1
	}
}

// runBatch writes one response for each input line, or an error object for an invalid line.
func (c *routeCommand) runBatch() error {
	out := json.NewEncoder(c.OutOrStdout())
	out.SetEscapeHTML(false)
	// An error that would affect every line, such as an invalid manifest, ends the command.
	if _, err := c.router.View(c.defaults.Scope); err != nil {
		return err
	}
	return forEachLine(c.InOrStdin(), func(number int, line []byte) error {
		var sent router.RequestJSON
		var response router.Response
		err := router.ErrRequestTooLarge
		if line != nil {
			err = router.DecodeObject(line, &sent)
		}
		if err == nil {
			response, err = c.routeRequest(sent.ToRequest(c.defaults))
		}
		if err != nil {
			return out.Encode(map[string]any{"error": err.Error(), "line": number})
		}
		return out.Encode(&response)
	})
}

func (c *routeCommand) runInteractive() error {
	prompt := func() {}
	if isTerminal(c.InOrStdin()) {
		fmt.Fprintln(c.ErrOrStderr(), "Type a request to route it. Ctrl-D or quit ends.")
		prompt = func() { fmt.Fprint(c.ErrOrStderr(), "\n> ") }
	}
	prompt()
	err := forEachLine(c.InOrStdin(), func(_ int, line []byte) error {
		request := c.defaults
		request.Query = string(bytes.TrimSpace(line))
		if request.Query == "quit" || request.Query == "exit" {
			return io.EOF
		}
		defer prompt()
		response, err := c.routeRequest(request)
		if line == nil {
			err = router.ErrRequestTooLarge
		}
		if err != nil {
			fmt.Fprintln(c.ErrOrStderr(), "skillroute:", termtext.Text(err.Error()))
			return nil
		}
		return c.printResponse(&response)
	})
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
