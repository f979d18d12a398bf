package domains

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// OwnLimitsPlace stands for a domain's OwnLimits. No limit has it, since a key with a ( is quoted.
const OwnLimitsPlace = "(own limits)"

const (
	maxPlaceSize     = 512
	placeDigestBytes = 16
)

// placeOf takes the parent's place, which is empty for a domain's root.
func placeOf(parent, key, value string) string {
	place := label(key)
	if value != "" {
		place += "=" + label(value)
	}
	if parent != "" {
		place = parent + "," + place
	}
	if len(place) <= maxPlaceSize {
		return place
	}
	// Still longer than any place that is whole, so it cannot be one of those.
	digest := sha256.Sum256([]byte(place))
	return fmt.Sprintf("%s…%x", strings.ToValidUTF8(place[:maxPlaceSize], ""), digest[:placeDigestBytes])
}

// label quotes text that could be taken for other text.
func label(text string) string {
	isOdd := func(r rune) bool { return r == utf8.RuneError || !strconv.IsPrint(r) }
	if strings.ContainsAny(text, `=,"( `) || strings.ContainsFunc(text, isOdd) {
		return strconv.Quote(text)
	}
	return text
}
