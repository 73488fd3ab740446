package usage

import "testing"

func TestClassifyText_NumbersAndArgumentNames(t *testing.T) {
	for expected, messages := range map[Class][]string{
		BadArguments: {
			"limit must be at most 500", "Error: 500 is too large for limit", "page_size cannot exceed 429",
			"Issue 502 not found", "No such order: 401", "Room #403 does not exist", "syntax error at line 503",
			"timeout must be less than 60", "'quota' should be a number", "expected at most 100, got 500",
			"ENOENT: no such file, open '/var/log/panic/timeout.log'", "credentials.json does not exist",
			"limit 1,500 exceeds the maximum", "HTTP 404", "status: 422", "MCP error -32602: bad",
		},
		Other: {
			"order 32602 is closed", "returned 500 rows, then stopped", "the build ran 404 tests", "it costs 4.500",
		},
		Internal: {
			"HTTP 500", "HTTP/1.1 503", "Request failed with status code 500", `{"statusCode": 502}`, `{"code":500}`,
			"500 Server Error: for url", "upstream returned 503", "API error (502): oops", "Error 500: oops",
			"[500] oops", "501 Not Implemented", "HTTP 500: the id must be a number", "the server gave a 502 error",
		},
		Quota:   {"429", "status_code=429", "HTTP 403: API rate limit exceeded"},
		Auth:    {"GitHub responded with 401", "403: you must be a member", "API key must be set"},
		Timeout: {"dial tcp: i/o timeout", "asyncio.TimeoutError", "504 Gateway Timeout"},
	} {
		for _, message := range messages {
			if actual := ClassifyText(message); actual != expected {
				t.Errorf("%q: got %s, expected %s", message, actual, expected)
			}
		}
	}
}

func TestClassifyText_CommonMessages(t *testing.T) {
	for text, expected := range map[string]Class{
		"Request timed out": Timeout, "HTTP 429": Quota, "502 Bad Gateway": Internal,
		"401: invalid API key": Auth, "boom": Other,
		"Invalid arguments: timeout must be a number": BadArguments, "ENOENT: no such file": BadArguments,
	} {
		if actual := ClassifyText(text); actual != expected {
			t.Errorf("%q is %s, expected %s", text, actual, expected)
		}
	}
}
