package detect

import (
	"slices"
	"strings"
	"sync"

	"github.com/skillroute/skillroute/internal/ngram"
	"github.com/skillroute/skillroute/internal/trust/strutil"
)

// Keywords for a statement's side effects. Every rule about code requires one, so a text without any is skipped.
var (
	evalCalls = keywordGroup{substrings: []string{"eval(", "exec(", "new function(", "function(atob(",
		"function(buffer.from(", "eval decode_base64(", "runinnewcontext(", "runinthiscontext(", "instance_eval(",
		"scriptblock]::create(", "loadstring(", "system(", "execsync(", "getoutput(", "popen(", "cp.exec(",
		"child_process.exec("}}
	evalWords    = keywordGroup{"iex", []string{"invoke-expression"}}
	shellOptions = keywordGroup{substrings: []string{"shell=true", `sh", "-c"`, `sh', '-c'`}}
	spawnCalls   = keywordGroup{identifiers: "subprocess system popen spawn spawnsync exec execsync execfile execv " +
		"execl execve shell_exec passthru proc_open processbuilder"}
	sendCalls = keywordGroup{"urlopen sendall sendmail uploadstring uploadfile irm iwr",
		[]string{`file_get_contents("http`, ".post(", ".put(", ".patch(", ".post_form(", ".postform(", "requests.get(",
			"fetch(", "request(", ".send(", "invoke-webrequest", "invoke-restmethod"}}
	writeCalls = keywordGroup{"write_text write_bytes writefile writefilesync appendfile appendfilesync " +
		"file_put_contents", []string{"file.write(", "add-content", "set-content", "out-file"}}
	copyCalls     = keywordGroup{substrings: []string{"shutil.copy", "shutil.move(", "copyfilesync(", "fileutils.cp("}}
	openCalls     = keywordGroup{substrings: []string{"open("}}
	deleteOptions = keywordGroup{substrings: []string{"-recurse", " /s"}}
	deleteCalls   = keywordGroup{substrings: []string{"rmtree(", "rmsync(", "rmdirsync(", ".rm(", "rm_rf", "rm_r(",
		"remove_dir_all(", "rimraf", "removeall("}}

	effectFinder = sync.OnceValue(func() *keywordFinder {
		return newKeywordFinder(&evalCalls, &evalWords, &shellOptions, &spawnCalls, &sendCalls, &writeCalls, &copyCalls,
			&openCalls, &deleteOptions, &deleteCalls)
	})
)

// Keywords for the origins of a statement's data.
var (
	decodeCalls = keywordGroup{"b64decode b85decode b32decode a85decode urlsafe_b64decode fromhex unhexlify atob " +
		"base64_decode gzinflate str_rot13 frombase64string decode64 decode_base64 fromcharcode rot13 rot_13",
		[]string{"zlib.decompress(", `decodeuricomponent("%`, `unescape("%`, "gzip.decompress(", "lzma.decompress(",
			"bz2.decompress(", "encoding.decodestring(", "codecs.decode(", "marshal.loads(", "join(chr(", "map(chr,"}}
	bufferCalls  = keywordGroup{substrings: []string{"buffer.from("}}
	connectCalls = keywordGroup{"tcpsocket tcpclient fsockopen create_connection",
		[]string{"socket.socket(", "net.dial(", "new socket(", "net.createconnection(", "socket::inet", "sockaddr_in(",
			"net.socket(", "net.connect(", `net").connect(`, `net').connect(`}}
	downloadCalls = keywordGroup{"urlopen downloadstring iwr irm",
		[]string{"requests.get(", "fetch(", "invoke-webrequest", "invoke-restmethod"}}
	environmentDumps = keywordGroup{substrings: []string{"dict(os.environ)", "dumps(os.environ)", "str(os.environ)",
		"json=os.environ)", "data=os.environ)", "os.environ.items()", "os.environ.copy()", "...process.env })",
		"os.environ()", "env.to_h", "get-childitem env:", "gci env:", "stringify(process.env)", ", process.env)",
		"entries(process.env)"}}

	originFinder = sync.OnceValue(func() *keywordFinder {
		return newKeywordFinder(&decodeCalls, &bufferCalls, &connectCalls, &downloadCalls, &environmentDumps)
	})
)

// keywordGroup is the lower-case keywords that identify one kind of statement.
type keywordGroup struct {
	identifiers string   // space-separated; matched as whole identifiers
	substrings  []string // matched at any offset
}

func (c *keywordGroup) matchesStatement(statement string, names nameList) bool {
	return names.hasAny(c.identifiers) || strutil.ContainsAny(statement, c.substrings...)
}

// keywordFinder searches for many keywords in one pass, using the first trigram of each as a prefilter.
type keywordFinder struct {
	trigrams ngram.LargeSet
	buckets  [256][]keyword // by the low byte of the hash
}

type keyword struct {
	text         string
	isIdentifier bool
}

// hashFoldedTrigram hashes the first three bytes of text, ignoring ASCII letter case.
func hashFoldedTrigram(text string) ngram.Hash {
	return ngram.HashPacked(uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16 | 0x202020)
}

func newKeywordFinder(groups ...*keywordGroup) *keywordFinder {
	f := &keywordFinder{}
	for _, group := range groups {
		for i, text := range slices.Concat(group.substrings, strings.Fields(group.identifiers)) {
			hash := hashFoldedTrigram(text)
			f.trigrams.Add(hash)
			f.buckets[uint8(hash)] = append(f.buckets[uint8(hash)], keyword{text, i >= len(group.substrings)})
		}
	}
	return f
}

// matchesText reports whether text contains a keyword, in any letter case.
func (f *keywordFinder) matchesText(text string) bool {
	for offset := range len(text) - 2 {
		hash := hashFoldedTrigram(text[offset : offset+3])
		if !f.trigrams.Has(hash) {
			continue
		}
		for _, candidate := range f.buckets[uint8(hash)] {
			if candidate.matchesAt(text, offset) {
				return true
			}
		}
	}
	return false
}

func (k *keyword) matchesAt(text string, offset int) bool {
	end := offset + len(k.text)
	if end > len(text) {
		return false
	}
	isInsideWord := offset > 0 && isAlphanumeric(text[offset-1]) || end < len(text) && isAlphanumeric(text[end])
	return (!k.isIdentifier || !isInsideWord) && strings.EqualFold(text[offset:end], k.text)
}
