package redact

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestAddArguments(t *testing.T) {
	for _, testCase := range []struct{ arguments, output, expected string }{
		{"postgres://me:hunter2@db/shop", "", "postgres://me:[redacted]@db/shop"},
		{"postgres://me:pw@db", "", "postgres://me[redacted]db"},
		{"postgres://me:p@ss/w#rd@db", "bad p@ss/w#rd", "bad [redacted]"},
		{"--url=redis://:p%40ss@db", "password 'p@ss' failed", "password '[redacted]' failed"},
		{"https://me:hunter2@host", "Basic bWU6aHVudGVyMg==", "Basic [redacted]"},
		{"https://0a1b2c3d4e@host/1", "", "https://[redacted]@host/1"},
		{"https://host/s/Zk39dk20aa/mcp?api_key=abc&v=2", "", "https://host/s/[redacted]/mcp?api_key=[redacted]&v=2"},
		{"me:hunter2@tcp(db)/shop", "bad hunter2", "bad [redacted]"},
		{"scott/tiger@db", "bad tiger", "bad [redacted]"},
		{"Server=db;Pwd=s3c;Encrypt=true", "bad s3c", "bad [redacted]"},
		{"--password|open sesame|--port|5432", "", "--password [redacted] --port 5432"},
		{"--api-key=abc|abcdef", "", "--api-key=[redacted] abcdef"},
		{"--password|a\"b\\c", `["a\"b\\c"] ['a"b\\c'] a%22b%5Cc`, `["[redacted]"] ['[redacted]'] [redacted]`},
		{"--token|-abc", "", "--token [redacted]"},
		{"-p|tiger|-p|8080:80", "", "-p [redacted] -p 8080:80"},
		{"-a|sesame|-P|scott|-n|5432", "", "-a [redacted] -P [redacted] -n 5432"},
		{"admin|hunter2|--transport|stdio", "", "admin [redacted] --transport stdio"},
		{"-ptiger", "", "[redacted]"},
		{"-u|me:tiger", "bad tiger", "bad [redacted]"},
		{"-e|DB_PASS=tiger", "", "-e DB_PASS=[redacted]"},
		{"--header|Authorization: Bearer abc.def", "bad abc.def", "bad [redacted]"},
		{`--config|{"apiKey": "abc"}`, "bad abc", "bad [redacted]"},
		{"-c|run --secret 'a b c' --fast", "bad a b c", "bad [redacted]"},
		{"correct-horse|c2VjcmV0MQ==", "", "[redacted] [redacted]"},
		{"-y|@scope/server-files@2.0|/srv/notes|./data/2024", "", "-y @scope/server-files@2.0 /srv/notes ./data/2024"},
		{"mcp-server-git|--use-auth|true", "", "mcp-server-git --use-auth true"},
		{"--key-file|/etc/a.pem", "", "--key-file /etc/a.pem"},
	} {
		var secrets Secrets
		secrets.AddArguments(strings.Split(testCase.arguments, "|"))
		if testCase.output == "" {
			testCase.output = strings.ReplaceAll(testCase.arguments, "|", " ")
		}
		if actual := secrets.Values.Redact(testCase.output); actual != testCase.expected {
			t.Errorf("arguments %s: got %s, expected %s", testCase.arguments, actual, testCase.expected)
		}
	}
}

func TestAddVariable(t *testing.T) {
	var secrets Secrets
	for name, value := range map[string]string{
		"DATABASE_URL": "mysql://me:tiger@db", "DB_PASSWORD": "lion", "Authorization": "Basic bWU6cHVtYQ==",
		"PRIVATE_KEY": "-----BEGIN-----\nMIIEvQIBADANBg\n-----END-----\n", "Cookie": "theme=dark; session=a1b2c3d4e5",
		"REPOSITORY": "acme/website", "REGION": "us-east-1",
	} {
		secrets.AddVariable(name, value)
	}
	const output = "tiger lion puma MIIEvQIBADANBg a1b2c3d4e5 million, acme/website in us-east-1"
	prefix := strings.Repeat("[redacted] ", 5) + "million, "
	if actual := secrets.Credentials.Redact(output); actual != prefix+"acme/website in us-east-1" {
		t.Errorf("Credentials: got %s", actual)
	}
	if actual := secrets.Values.Redact(output); actual != prefix+"[redacted] in [redacted]" {
		t.Errorf("Values: got %s", actual)
	}
}

func TestRedactPrefix_SecretAcrossTheLimit(t *testing.T) {
	var redactor Redactor
	redactor.addSecret("correct-horse")
	if actual := redactor.RedactPrefix("use correct-horse now", 10); actual != "use [redacted]" {
		t.Errorf("got %s", actual)
	}
}

func TestRedactJSON_ChangesOnlyStringValues(t *testing.T) {
	var redactor Redactor
	redactor.addSecret("text")
	const raw = `{"z": 1.0, "type": "text", "text" : "a te\u0078t",` +
		` "list": ["text", {"n": 9007199254740993}, "\u00e9"]}`
	const expected = `{"z": 1.0, "type": "text", "text" : "a [redacted]",` +
		` "list": ["[redacted]", {"n": 9007199254740993}, "\u00e9"]}`
	if actual := string(redactor.RedactJSON([]byte(raw))); actual != expected {
		t.Errorf("got %s", actual)
	}
}

func FuzzPasswordIsRedacted(f *testing.F) {
	f.Add("correct-horse", "postgres://me:x@db")
	f.Add(`a"b\c é 🙂`, "-p")
	f.Fuzz(func(t *testing.T, password, otherArgument string) {
		var secrets Secrets
		secrets.AddArguments([]string{"--password=" + password, otherArgument})
		raw, _ := json.Marshal([]string{"login with " + password + " failed"})
		var output []string
		if err := json.Unmarshal(secrets.Credentials.RedactJSON(raw), &output); err != nil {
			t.Fatal(err)
		}
		isExempt := len(password) < minValueLength || isPath(password) || strings.ContainsAny(password, "\n[]") ||
			strings.TrimSpace(password) != password || strings.Contains(placeholder+" failed login with ", password)
		if !isExempt && strings.Contains(output[0], password) {
			t.Errorf("%q remains in %q", password, output[0])
		}
	})
}
