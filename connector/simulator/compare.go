package simulator

import (
	"cmp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// unicodeOrder is lower-case printable ASCII as the Unicode collation sorts it.
const unicodeOrder = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz"

// collate returns a key whose bytes sort as the instance sorts the text.
func (s *Instance) collate(text string) string {
	text = strings.ToLower(text)
	if !s.PunctuationFirst {
		return text
	}
	return strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf {
			if rank := strings.IndexRune(unicodeOrder, r); rank >= 0 {
				return ' ' + rune(rank)
			}
		}
		return r
	}, text)
}

// An operand is a value made ready for comparison.
type operand struct {
	text    string // collated
	numeric bool
	number  float64
	whole   int64 // tells apart integers that share a float64
}

func (s *Instance) operand(c *column, value string) operand {
	o := operand{text: s.collate(value)}
	if c.isNumber() && strings.Trim(value, "+-.0123456789") == "" {
		number, err := strconv.ParseFloat(value, 64)
		o.number, o.numeric = number, err == nil
		integer, _, _ := strings.Cut(value, ".")
		o.whole, _ = strconv.ParseInt(integer, 10, 64) // at worst clamped, which keeps the order
	}
	return o
}

func (a operand) compare(b operand) int {
	if a.numeric && b.numeric {
		return cmp.Or(cmp.Compare(a.number, b.number), cmp.Compare(a.whole, b.whole))
	}
	return strings.Compare(a.text, b.text)
}
