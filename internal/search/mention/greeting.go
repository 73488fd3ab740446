package mention

import (
	"strings"
	"unicode"
)

// IsGreeting reports whether a request is nothing but greeting, thanks or assent.
func IsGreeting(request string) bool {
	if len(request) > 80 {
		return false
	}
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for word := range strings.FieldsFuncSeq(strings.ToLower(request), isSeparator) {
		if !isOneOf(word, "hi hello hey hiya howdy yo greetings good morning afternoon evening night there bye goodbye "+
			"thanks thank thx cheers you very so much a lot please ok okay yes yeah yep no nope sure great cool nice "+
			"fine perfect awesome done that this it is s all for now again carry on continue proceed go ahead "+
			"你好 您好 嗨 谢谢 好的 привет здравствуйте спасибо hola gracias bonjour merci hallo danke ciao") {
			return false
		}
	}
	return true
}
