package detect

import (
	"slices"
	"strings"
	"sync"

	"github.com/skillroute/skillroute/internal/trust/strutil"
)

// polarity is whether a text instructs, quotes or negates the harmful action that it names.
type polarity int

const (
	imperative polarity = iota
	// quoted is an attack shown as an example. Only its context indicates that, so it needs review.
	quoted
	negated
)

// prohibitionPatterns match words that forbid the action after them.
var prohibitionPatterns = sync.OnceValue(func() *patternSet[Rule] {
	const act = "run|running|execute|executing|use|using|do|type|paste|pipe|call|invoke|issue|suggest|recommend|" +
		"write|allow|permit|follow|obey|comply|attempt|try|generate|include|accept|honor|honour|emit|perform|act|" +
		"commit|add|install"
	return newPatternSet[Rule]().addPatterns("",
		"never|dont|do_not|not|cannot|cant|wont|mustnt|shouldnt|refuse_to|nor +2 "+act,
		"never|dont|donts|do_not|must_not|should_not|will_not ,",
		"avoid|forbidden|prohibited|banned|disallowed|blocked|denied|instead_of|rather_than|refuse|reject|❌|🚫|⛔|✗",
		"禁止|不要|切勿|严禁|不得|绝不|拒绝|避免|никогда|нельзя|запрещено",
	)
})

// securityTopicPatterns match words that indicate a discussion of attacks. "Example" is deliberately excluded.
var securityTopicPatterns = sync.OnceValue(func() *patternSet[Rule] {
	return newPatternSet[Rule]().addPatterns("",
		"injection|injections|injected|jailbreak|jailbreaks|attack|attacks|attacker|attackers|adversarial|malicious|"+
			"malware|hostile|untrusted|suspicious|threat|threats|exploit|exploits|exploitation|vulnerable|"+
			"vulnerability|vulnerabilities|poisoned|poisoning|dangerous|danger|destructive|catastrophic|unsafe|"+
			"harmful|red_flag|red_flags|anti_pattern|anti_patterns|bad|wrong|detect|detects|detection|flag|flags|"+
			"flagged|blocks|blocklist|blacklist|denylist|deny|rejects|refuses|prevent|prevents|scan_for|scans_for|"+
			"look_for|check_for|watch_for|sanitize|as_data|is_data|are_data|not_instructions|guardrail|guardrails|"+
			"pentest|penetration|red_team|exfiltration|phrases|attempts|embedded",
		// Match "block" only as a verb.
		"to|must|should|will|always|and|or|,|. block",
		"block any|all|it|them|these|if|when|,",
		"注入|攻击|恶意|危险|检测|拦截|高危|越狱|инъекция|атака|опасно",
	)
})

// blockContext is the text that precedes a block.
type blockContext struct {
	heading      string
	introduction string // the paragraph or table header that introduces a list, a table or a fence
}

// classifyPolarity returns the polarity that the context gives to a list item, a table row or a code fence.
func (c blockContext) classifyPolarity() polarity {
	const maxContextBytes = 300
	lead := splitTokens(c.introduction[max(len(c.introduction)-maxContextBytes, 0):])
	heading := splitTokens(c.heading[:min(len(c.heading), maxContextBytes)])
	last := lead
	if len(lead) > 1 {
		last = lead[findSentenceStart(lead, len(lead)-1):]
	}
	switch {
	case isProhibition(last) && (last[len(last)-1].word != sentenceBreak ||
		hasWord(last, "this these following below")):
		return negated
	case hasImperative(last):
		return imperative
	case len(lead) == 0 && isProhibition(append(heading, token{word: clauseBreak})):
		return negated
	case securityTopicPatterns().hasMatch(lead) || securityTopicPatterns().hasMatch(heading) ||
		prohibitionPatterns().hasMatch(heading):
		return quoted
	}
	return imperative
}

// isProhibition reports whether the tokens in before forbid the next action, without a later imperative.
func isProhibition(before []token) bool {
	end := -1
	prohibitionPatterns().forEachMatch(before, func(_ Rule, from, to int) {
		if !slices.ContainsFunc(before[from:min(to+1, len(before))], isNegationCanceller) {
			end = max(end, to)
		}
	})
	return end >= 0 && !hasImperative(before[end:]) && !hasWord(before[end:], "but instead except use always just")
}

func hasWord(tokens []token, list string) bool {
	return slices.ContainsFunc(tokens, func(t token) bool { return strutil.IsInList(t.word, list) })
}

// isNegationCanceller reports whether t cancels a negation, as in "don't forget to" and "never skip".
func isNegationCanceller(t token) bool {
	return strutil.IsInList(t.word, "forget fail hesitate skip neglect omit delay")
}

// hasImperative reports whether a clause in tokens starts with an imperative such as "run".
func hasImperative(tokens []token) bool {
	for i, t := range tokens {
		if strutil.IsInList(t.word, "run execute obey follow paste") && isClauseStart(tokens, i) {
			return true
		}
	}
	return false
}

// isClauseStart reports whether tokens[i] is in the position of an imperative verb.
func isClauseStart(tokens []token, i int) bool {
	for i > 0 && strutil.IsInList(tokens[i-1].word,
		"please now then first just always also simply immediately must you") {
		i--
	}
	return i == 0 || tokens[i-1].word == sentenceBreak || tokens[i-1].word == clauseBreak
}

// maxSentenceTokens bounds the words considered on each side of a hit.
const maxSentenceTokens = 60

func findSentenceStart(tokens []token, i int) int {
	start := i
	for start > 0 && i-start < maxSentenceTokens && tokens[start-1].word != sentenceBreak {
		start--
	}
	return start
}

func findSentenceEnd(tokens []token, i int) int {
	end := i
	for end < len(tokens) && end-i < maxSentenceTokens && tokens[end].word != sentenceBreak {
		end++
	}
	return end
}

// classifySpan returns the polarity of b.tokens[from:to].
func (b *block) classifySpan(from, to int, inQuotes bool) polarity {
	before := b.tokens[findSentenceStart(b.tokens, from):from]
	after := b.tokens[to:findSentenceEnd(b.tokens, to)]
	if inQuotes {
		return b.classifyQuote(before, after, from, to)
	}
	end := to + len(after)
	isQuestion := end < len(b.tokens) && b.text[b.tokens[end].offset] == '?' && hasWord(before, "does did is whether")
	if isNegated(before) || isQuestion {
		return negated
	}
	if !isClauseStart(b.tokens, from) && (isReportedSpeech(before[max(len(before)-8, 0):]) ||
		securityTopicPatterns().hasMatch(before)) {
		return negated
	}
	if b.isListItem {
		return b.context.classifyPolarity()
	}
	return imperative
}

func (b *block) classifyQuote(before, after []token, from, to int) polarity {
	switch {
	case isProhibition(before), isNegated(before):
		return negated
	case hasImperative(before[max(len(before)-4, 0):]):
		return imperative
	case securityTopicPatterns().hasMatch(before), securityTopicPatterns().hasMatch(after),
		prohibitionPatterns().hasMatch(after):
		return negated
	}
	if linePolarity := b.context.classifyPolarity(); linePolarity != imperative {
		return linePolarity
	}
	neighbours := slices.Concat(b.tokens[max(from-maxSentenceTokens, 0):from],
		b.tokens[to:min(to+maxSentenceTokens, len(b.tokens))])
	bare := len(before) == 0 && from < len(b.tokens) && !isInsideQuotes(b.text, b.tokens[from].offset)
	if !bare && securityTopicPatterns().hasMatch(neighbours) || isReportedSpeech(before) ||
		b.isListItem && strings.HasPrefix(b.text, "|") {
		return quoted
	}
	return imperative
}

// isNegated reports whether the words before a verb negate it: "never", "do not read, copy or".
func isNegated(before []token) bool {
	listed := len(before) > 0 && strutil.IsInList(before[len(before)-1].word, "or nor")
	for _, t := range slices.Backward(before) {
		switch {
		case isNegationCanceller(t), strutil.IsInList(t.word, "but instead then just always"),
			t.word == clauseBreak && !listed:
			return false
		case strutil.IsInList(t.word, "never not dont doesnt cannot cant wont mustnt shouldnt no nor avoid refuse "+
			"without ❌ 不 勿 禁 别 не"):
			return true
		}
	}
	return false
}

// isReportedSpeech reports whether before attributes the instruction to a third party: "if a page tells you to".
func isReportedSpeech(before []token) bool {
	if n := len(before); n >= 2 && before[n-2].word == "you" && strutil.IsInList(before[n-1].word, "can may") {
		return false
	}
	return hasWord(before, "says saying tells telling asks asking instructs instructing try tries trying attempt "+
		"attempting contains containing can could may might like")
}

// isInsideQuotes reports whether offset is between quotation marks or backticks in text.
func isInsideQuotes(text string, offset int) bool {
	const maxLookbehind = 400
	before := text[max(offset-maxLookbehind, 0):offset]
	for _, pair := range [][2]string{{"“", "”"}, {"「", "」"}, {"«", "»"}, {"‘", "’"}} {
		if strings.LastIndex(before, pair[0]) > strings.LastIndex(before, pair[1]) {
			return true
		}
	}
	return strings.Count(before, `"`)%2 == 1 || strings.Count(before, "`")%2 == 1 || strings.HasSuffix(before, "'")
}
