package credential

import (
	"strings"
	"testing"
)

func TestIsFileName(t *testing.T) {
	for expected, names := range map[bool]string{
		true: ".env .env~ #.env# .env.bak .ENV.local .env.local.swp prod.env config/.env-prod service-account.json " +
			"service_account.json auth.json auth.json.old.2 cookies.txt cookies.sqlite .mcp.json .token id_ed25519 " +
			"server.pem.orig .ssh/deploy .docker/config.json credentials client_secret_1.json terraform.tfstate " +
			"slack_token.txt gcp-credentials.json secrets/prod.txt .zsh_history",
		false: "SKILL.md auth.md auth.py cookies.js .env.example .env.local.example id_rsa.pub config.json " +
			"tokens.json design-tokens.json .ssh/config data.2 .gitignore ~ secrets/README.md example-credentials.json",
	} {
		for name := range strings.FieldsSeq(names) {
			if IsFileName(name) != expected {
				t.Errorf("IsFileName(%q) = %t", name, !expected)
			}
		}
	}
}

func TestIsFileName_CopyLabel(t *testing.T) {
	for name, expected := range map[string]bool{
		"auth (1).json": true, "auth(2).json": true, "auth - Copy (2).json": true, "credentials copy 2.json": true,
		".env copy": true, "auth (overview).json": false, "secret copywriting.txt": false,
	} {
		if IsFileName(name) != expected {
			t.Errorf("IsFileName(%q) = %t", name, !expected)
		}
	}
}

func TestContainsSecret(t *testing.T) {
	random := strings.Repeat("q7Zk", 8)
	for _, test := range []struct {
		text             string
		inData, inSource bool
	}{
		{"xoxb-1111-" + random, true, true},
		{`{"id": "ghp_` + random + `"}`, true, true},
		{"AKIA" + strings.Repeat("Q7", 8), true, true},
		{"eyJ" + random + "." + random + "." + random, true, true},
		{"aws_secret_access_key = " + random, true, true},
		{`{"headers":{"Authorization":"Bearer ` + random + `"}}`, true, true},
		{"-----BEGIN OPENSSH PRIVATE KEY-----\nb3Blbn", true, true},
		{"postgres://app:" + random + "@db.invalid/app", true, true},
		{"postgres://app:hunter2@db.invalid/app", true, false},
		{"export DB_PASSWORD='hunter2'", true, false},
		{"  apiKey: abcdefgh # production", true, false},
		{"SERVICE_KEY=abcdefgh", true, false},
		{`"args": ["--api-key", "abcdefgh"]`, true, false},
		{"machine host.invalid login app password hunter2", true, false},
		{`[{"domain": "host.invalid", "httpOnly": true, "name": "sid", "value": "1"}]`, true, false},
		{"<password>hunter2</password>", true, false},
		{"host.invalid\tFALSE\t/\tTRUE\t0\tsid\t1234", true, false},
		{"https://hooks.slack.com/services/T01/B01/" + random, true, true},
		{"token => '" + random + "'", true, true},
		{"https://" + random + "@host.invalid/1", true, false},
		{`{"auths": {"host.invalid": {"auth": "` + random + `"}}}`, true, false},
		{`{"user": "app", "pass": "hunter2"}`, true, false},
		{"db.pwd=hunter2", true, false},
		{"{\"password\":\n  \"hunter2\",\n", true, false},
		{"password: |-\n  hunter2\n", true, false},
		{"machine host.invalid\n  login app\n  password hunter2\n", true, false},
		{"url,username,password\nhost.invalid,app,hunter2\n", true, false},
		{"Access key ID;Secret access key\n1;hunter2\n", true, false},
		{"- name: DB_PASSWORD\n  value: hunter2\n", true, false},
		{`{"name": "Authorization", "value": "Bearer hunter2"}`, true, false},
		{`<add key="ApiKey" value="hunter2"/>`, true, false},
		{"<key>Password</key>\n<string>hunter2</string>", true, false},

		{"xoxb-your-token-goes-here-1234567890", false, false},
		{"AKIA" + strings.Repeat("Q7", 5) + "EXAMPLE", false, false},
		{"see sk-learn-2-tutorial-for-beginners", false, false},
		{`{"api_key": "${API_KEY}", "token": "<token>", "password": ""}`, false, false},
		{`{"apiKey": "OPENAI_API_KEY", "max_tokens": 100000, "nextPageToken": "abcdefgh"}`, false, false},
		{`{"token": {"type": "string"}, "secret": true}`, false, false},
		{"password: Choose a long one.", false, false},
		{"postgres://user:password@localhost/app", false, false},
		{`token = os.environ["TOKEN"]`, false, false},
		{"https://hooks.slack.com/services/T00/B00/" + strings.Repeat("X", 24), false, false},
		{`{"auth": "oauth2", "key": "invoice-number", "pwd": "/srv/app"}`, false, false},
		{"token,count\nelephant,3\n", false, false},
		{"password:\n  description: The password\n", false, false},
		{"- name: DB_PASSWORD\n  valueFrom: secretKeyRef\n- name: API_TOKEN\n  value: ${TOKEN}", false, false},
		{"sha256: " + random, false, false},
	} {
		inData, inSource := ContainsSecret(test.text, Data), ContainsSecret(test.text, Source)
		if inData != test.inData || inSource != test.inSource {
			t.Errorf("%q: Data %t, Source %t; expected %t, %t", test.text, inData, inSource, test.inData, test.inSource)
		}
	}
}

// FuzzContainsSecret checks that no surrounding lines hide a secret.
func FuzzContainsSecret(f *testing.F) {
	f.Add("a://b:@ token=", "\xff:\"")
	f.Fuzz(func(t *testing.T, before, after string) {
		IsFileName(before)
		if !ContainsSecret(before+"\npassword=hunter2\n"+after, Data) {
			t.Error("the assignment was not found")
		}
	})
}
