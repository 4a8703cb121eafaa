package document

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	maxNumberBytes = 128
	byteOrderMark  = "\xef\xbb\xbf"
)

type jsonDecoder struct {
	*Input
	text []byte
}

// NewJSONDecoder reads JSON, with XGBoost's bare NaN and Infinity.
func NewJSONDecoder(in *Input) Decoder {
	if string(in.Peek(len(byteOrderMark))) == byteOrderMark {
		in.take(len(byteOrderMark))
	}
	return &jsonDecoder{Input: in}
}

func (d *jsonDecoder) accept(c byte) bool {
	if d.at < len(d.buf) && d.buf[d.at] == c || d.skipSpace() == c {
		d.at++
		return true
	}
	return false
}

// open enters a container and reports whether it has a first item.
func (d *jsonDecoder) open(first, last byte, what string) bool {
	if !d.accept(first) {
		d.unexpected(what)
		return false
	}
	if d.accept(last) {
		return false
	}
	d.enter()
	return d.err == nil
}

// more reports whether another item follows, and leaves the container if not.
func (d *jsonDecoder) more(last byte) bool {
	if d.accept(',') {
		return true
	}
	if !d.accept(last) {
		d.unexpected("a comma or " + string(last))
	}
	d.leave()
	return false
}

func (d *jsonDecoder) Object(member func(key string)) {
	for ok := d.open('{', '}', "an object"); ok; ok = d.more('}') {
		key := d.String()
		if !d.accept(':') {
			d.unexpected("a colon")
			return
		}
		d.key = key
		member(key)
	}
}

func (d *jsonDecoder) Array(element func()) {
	for ok := d.open('[', ']', "an array"); ok; ok = d.more(']') {
		element()
	}
}

func (d *jsonDecoder) String() string {
	if !d.accept('"') {
		d.unexpected("a string")
		return ""
	}
	d.text = d.text[:0]
	for len(d.text) <= maxStringBytes {
		next := d.take(1)
		switch {
		case next == nil:
			return ""
		case next[0] == '"':
			return string(d.text)
		case next[0] == '\\':
			d.unescape()
		default:
			d.text = append(d.text, next[0])
		}
	}
	d.damaged("a string is longer than 256 MiB")
	return ""
}

func (d *jsonDecoder) unescape() {
	const letters, meanings = `"\/bfnrt`, "\"\\/\b\f\n\r\t"
	next := d.Peek(len(`uD83D\uDE00`))
	if char, ok := hexEscape(next); ok {
		size := len("uD83D")
		if rest, isEscape := bytes.CutPrefix(next[size:], []byte{'\\'}); isEscape {
			if low, ok := hexEscape(rest); ok && utf16.DecodeRune(char, low) != utf8.RuneError {
				char, size = utf16.DecodeRune(char, low), len(next)
			}
		}
		d.text = utf8.AppendRune(d.text, char)
		d.at += size
		return
	}
	switch {
	case len(next) > 0 && next[0] == 'u':
		// XGBoost never escapes a backslash that stands before a u, as in "C:\users".
		d.text = append(d.text, '\\')
	case len(next) > 0 && strings.IndexByte(letters, next[0]) >= 0:
		d.text = append(d.text, meanings[strings.IndexByte(letters, next[0])])
		d.at++
	default:
		d.unexpected("an escape sequence")
	}
}

func hexEscape(text []byte) (rune, bool) {
	if len(text) < 5 || text[0] != 'u' {
		return 0, false
	}
	code, err := strconv.ParseUint(string(text[1:5]), 16, 16)
	return rune(code), err == nil
}

// word returns the bare number or literal that comes next, without consuming it.
func (d *jsonDecoder) word() []byte {
	d.skipSpace()
	next := d.Peek(maxNumberBytes)
	end := bytes.IndexAny(next, ",]} \n\r\t")
	if end < 0 {
		if len(next) < maxNumberBytes {
			d.truncated()
		}
		return nil
	}
	return next[:end]
}

func (d *jsonDecoder) Int() int64 {
	if value, size := quickInt(d.buf[d.at:]); size > 0 {
		d.at += size
		return value
	}
	word := d.word()
	value, err := strconv.ParseInt(string(word), 10, 64)
	switch {
	case string(word) == "true": // flags, before XGBoost 1.6
		value = 1
	case string(word) == "false":
	case err != nil:
		d.unexpected("a whole number")
		return 0
	}
	d.at += len(word)
	return value
}

func (d *jsonDecoder) float() float32 {
	if value, size := quickFloat(d.buf[d.at:]); size > 0 {
		d.at += size
		return value
	}
	word := d.word()
	value, err := strconv.ParseFloat(string(word), 32)
	if err != nil && !math.IsInf(value, 0) {
		d.unexpected("a number")
		return 0
	}
	d.at += len(word)
	return float32(value)
}

func (d *jsonDecoder) Floats(buf []float32) []float32 {
	buf = buf[:0]
	for ok := d.open('[', ']', "an array"); ok; ok = d.more(']') {
		d.skipSpace()
		buf = append(d.quickFloats(buf), d.float())
		d.checkArrayLength(int64(len(buf)))
	}
	return buf
}

// quickFloats reads numbers for as long as a comma follows each at once.
func (d *jsonDecoder) quickFloats(buf []float32) []float32 {
	text := d.buf[d.at:]
	for {
		value, size := quickFloat(text)
		if size == 0 || text[size] != ',' {
			d.at = len(d.buf) - len(text)
			return buf
		}
		buf, text = append(buf, value), text[size+1:]
	}
}

func (d *jsonDecoder) Ints(buf []int64) []int64 {
	buf = buf[:0]
	for ok := d.open('[', ']', "an array"); ok; ok = d.more(']') {
		d.skipSpace()
		buf = append(d.quickInts(buf), d.Int())
		d.checkArrayLength(int64(len(buf)))
	}
	return buf
}

func (d *jsonDecoder) quickInts(buf []int64) []int64 {
	text := d.buf[d.at:]
	for {
		value, size := quickInt(text)
		if size == 0 || text[size] != ',' {
			d.at = len(d.buf) - len(text)
			return buf
		}
		buf, text = append(buf, value), text[size+1:]
	}
}

func (d *jsonDecoder) Skip() {
	switch d.skipSpace() {
	case '{':
		d.Object(func(string) { d.Skip() })
	case '[':
		d.Array(d.Skip)
	case '"':
		_ = d.String()
	case 't', 'f':
		d.Int()
	case 'n':
		if string(d.word()) == "null" {
			d.at += len("null")
			return
		}
		d.unexpected("a value")
	default:
		d.float()
	}
}
