package textfile

import (
	"bytes"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Editable is a file's text together with the way it was saved, so that an edit keeps every other byte.
type Editable struct {
	Text    string // UTF-8 without a byte order mark; line ends are as saved
	Newline string // the line end to use in new text

	mark     string
	encoding encoding.Encoding
}

// NewEditable decodes raw for editing. Unless it is UTF-16, bytes that are not valid UTF-8 pass through unchanged.
func NewEditable(raw []byte) Editable {
	e := Editable{Newline: "\n"}
	e.mark, e.encoding = byteOrderMark(raw)
	e.Text, _, _ = transform.String(e.encoding.NewDecoder(), string(raw[len(e.mark):]))
	if strings.Contains(e.Text, "\r\n") {
		e.Newline = "\r\n"
	}
	return e
}

func byteOrderMark(raw []byte) (mark string, rest encoding.Encoding) {
	switch {
	case bytes.HasPrefix(raw, []byte("\xef\xbb\xbf")):
		return string(raw[:3]), encoding.Nop
	case bytes.HasPrefix(raw, []byte("\xff\xfe")):
		return string(raw[:2]), unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(raw, []byte("\xfe\xff")):
		return string(raw[:2]), unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return "", encoding.Nop
}

// Encode returns text in the encoding that the file was saved in.
func (e Editable) Encode(text string) []byte {
	raw, _, _ := transform.Append(e.encoding.NewEncoder(), []byte(e.mark), []byte(text))
	return raw
}
