// Package libc treats characters and numbers as the C library under Redis's Lua does.
package libc

import "strings"

// IsDigit and the other classes are those of C's default locale: bytes above 127 belong to none.
func IsDigit(c byte) bool { return '0' <= c && c <= '9' }

// IsLower is islower.
func IsLower(c byte) bool { return 'a' <= c && c <= 'z' }

// IsUpper is isupper.
func IsUpper(c byte) bool { return 'A' <= c && c <= 'Z' }

// IsLetter is isalpha.
func IsLetter(c byte) bool { return IsLower(c | 0x20) }

// IsAlphanumeric is isalnum.
func IsAlphanumeric(c byte) bool { return IsLetter(c) || IsDigit(c) }

// IsHexDigit is isxdigit.
func IsHexDigit(c byte) bool { return IsDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f' }

// IsSpace is isspace.
func IsSpace(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }

// Span counts the leading bytes of s that are in a class.
func Span(s string, in func(byte) bool) int {
	n := 0
	for n < len(s) && in(s[n]) {
		n++
	}
	return n
}

// UntilZero is the part of s that C code would see.
func UntilZero(s string) string {
	before, _, _ := strings.Cut(s, "\x00")
	return before
}

// HasPrefixFold is strings.HasPrefix in any letter case.
func HasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}
