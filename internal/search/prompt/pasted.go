package prompt

import (
	"slices"
	"strings"
	"unicode"
)

// A request is at the start or the end of a long prompt, so only so many bytes at each end count.
const (
	maxScannedBytes = 8 << 10
	maxTypedBytes   = 2 << 10
)

// minLogLines is how many lines must look like program output before any is treated as pasted.
const minLogLines = 3

// SplitPasted returns what the user typed, and the fenced blocks and program output that they pasted.
func SplitPasted(text string) (typed, pasted string) {
	unfenced, fenced := splitFences(text)
	lines := slices.DeleteFunc(slices.Collect(strings.Lines(cutMiddleLines(unfenced))), func(line string) bool {
		return strings.TrimSpace(line) == ""
	})
	isOutput := classifyLines(lines)
	var typedLines, pastedLines strings.Builder
	for i, line := range lines {
		isBetweenOutput := i > 0 && i+1 < len(lines) && isOutput[i-1] && isOutput[i+1]
		if !isOutput[i] && !isBetweenOutput {
			typedLines.WriteString(line)
			continue
		}
		// "why does this fail: " can share its line with the first line of the output.
		lead, rest, found := strings.Cut(line, ": ")
		if i == 0 && found && strings.Count(lead, " ") >= 2 && !isOutputLine(lead) {
			typedLines.WriteString(lead + "\n")
			line = rest
		}
		pastedLines.WriteString(line)
	}
	typed = strings.TrimSpace(typedLines.String())
	if len(typed) > 2*maxTypedBytes {
		typed = typed[:maxTypedBytes] + "\n" + typed[len(typed)-maxTypedBytes:]
	}
	return strings.ToValidUTF8(typed, ""), strings.TrimSpace(pastedLines.String() + cutMiddleLines(fenced))
}

// splitFences returns the text outside and inside fenced blocks. Text beside a fence on its line is outside.
func splitFences(text string) (outside, inside string) {
	if !strings.Contains(text, "```") {
		return text, ""
	}
	var outsideText, insideText strings.Builder
	isFenced := false
	for line := range strings.Lines(text) {
		before, after, _ := strings.Cut(line, "```")
		isFence := strings.Count(line, "```")%2 == 1
		switch {
		case isFence && isFenced:
			outsideText.WriteString(after)
		case isFence:
			outsideText.WriteString(before + "\n")
		case isFenced:
			insideText.WriteString(line)
		default:
			outsideText.WriteString(line)
		}
		isFenced = isFenced != isFence
	}
	return outsideText.String(), insideText.String()
}

// cutMiddleLines keeps up to maxScannedBytes at each end of text, in whole lines where it can.
func cutMiddleLines(text string) string {
	if len(text) <= 2*maxScannedBytes {
		return text
	}
	head, tail := text[:maxScannedBytes], text[len(text)-maxScannedBytes:]
	if end := strings.LastIndexByte(head, '\n'); end > maxScannedBytes/2 {
		head = head[:end]
	}
	if start := strings.IndexByte(tail, '\n'); start < maxScannedBytes/2 {
		tail = tail[start+1:]
	}
	return head + "\n" + tail
}

// classifyLines reports for each line whether it is program output.
func classifyLines(lines []string) []bool {
	prefixCounts := map[string]int{}
	for _, line := range lines {
		prefixCounts[maskFirstWord(strings.TrimSpace(line))]++
	}
	isOutput := make([]bool, len(lines))
	outputCount := 0
	for i, line := range lines {
		prefix := maskFirstWord(strings.TrimSpace(line))
		isOutput[i] = isOutputLine(line) || prefixCounts[prefix] >= minLogLines && isLogPrefix(prefix)
		if isOutput[i] {
			outputCount++
		}
	}
	if outputCount < minLogLines {
		clear(isOutput)
	}
	return isOutput
}

func maskFirstWord(line string) string {
	word, _, _ := strings.Cut(line, " ")
	return maskDigits(word)
}

// maskDigits writes every digit as 0.
func maskDigits(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) {
			return '0'
		}
		return r
	}, text)
}

// isLogPrefix is false for what people begin many lines with: a capitalised word, a bullet or a number.
func isLogPrefix(word string) bool {
	if isMarker := strings.Trim(word, "-*•#>0.)") == "" && len(word) <= 4; isMarker {
		return false
	}
	return strings.ContainsAny(word, "0[_/|") ||
		slices.Contains([]string{"at", "npm", "ok", "File", "Compiling", "Downloading", "Collecting", "warning:",
			"error:", "remote:"}, word)
}

func isOutputLine(line string) bool {
	trimmed := strings.TrimSpace(line)
	first := strings.Trim(maskFirstWord(trimmed), "[]():")
	switch first {
	case "TRACE", "DEBUG", "INFO", "WARN", "WARNING", "ERROR", "FATAL", "FAIL", "FAILED", "Traceback", "goroutine":
		return true
	}
	isListItem := strings.IndexAny(trimmed, "-*•") == 0 || strings.HasPrefix(first, "0")
	isIndented := strings.HasPrefix(line, "  ") || strings.HasPrefix(line, "\t")
	if strings.HasPrefix(first, "0000-00-00") ||
		strings.Contains(maskDigits(trimmed[:min(len(trimmed), 64)]), "00:00:00") ||
		strings.HasSuffix(first, "Error") || strings.HasSuffix(first, "Exception") ||
		isIndented && !isListItem && strings.ContainsAny(trimmed, `(){}=;/"^`) {
		return true
	}
	symbols := 0
	for _, r := range trimmed {
		if r < unicode.MaxASCII && r != ' ' && !unicode.IsLetter(r) {
			symbols++
		}
	}
	return len(trimmed) >= 12 && symbols*4 > len(trimmed)
}
