package words

import "bytes"

// Is reports whether arg is the given lower-case word, in any letter case.
func Is(arg []byte, word string) bool {
	if len(arg) != len(word) {
		return false
	}
	for i, b := range arg {
		if Lower(b) != word[i] {
			return false
		}
	}
	return true
}

// Lower knows only ASCII, as Redis does.
func Lower(b byte) byte {
	if b-'A' < 26 {
		return b + 'a' - 'A'
	}
	return b
}

// MaxQuoted is how much of a request Redis repeats in an error.
const MaxQuoted = 128

// Quote returns an argument as Redis's errors show it: up to its first zero
// byte, and at most MaxQuoted bytes.
func Quote(arg []byte) string {
	text, _, _ := bytes.Cut(arg[:min(len(arg), MaxQuoted)], []byte{0})
	return string(text)
}

// IsPlain is true of a word that cannot forge a field of INFO or CLIENT LIST.
func IsPlain(word []byte) bool {
	return !bytes.ContainsFunc(word, func(r rune) bool { return r < '!' || r > '~' })
}
