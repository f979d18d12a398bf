// Package glob matches Redis's patterns: * for any run of bytes, ? for one
// byte, [a-z] and [^a-z] for a class, and \ to take the next byte literally.
//
// No pattern is malformed. An unclosed class ends with the pattern, a range may
// run backwards, and a final backslash stands for itself. Matching allocates
// nothing and takes at most len(pattern) * len(text) steps.
package glob

// Match reports whether pattern matches the whole of text.
func Match(pattern, text []byte) bool { return match(pattern, text, false) }

// MatchFold is Match without regard to the case of ASCII letters. As in Redis,
// an escaped letter inside a class keeps its case.
func MatchFold(pattern, text []byte) bool { return match(pattern, text, true) }

func match(pattern, text []byte, fold bool) bool {
	if len(text) == 0 {
		// As in Redis, not even a star matches the empty text.
		return len(pattern) == 0
	}
	// Every element but a star takes exactly one byte, so after a mismatch it
	// is enough to let the latest star take one byte more.
	var afterStar, starText []byte
	for len(text) > 0 {
		if len(pattern) > 0 && pattern[0] == '*' {
			pattern = pattern[1:]
			if len(pattern) == 0 {
				return true
			}
			afterStar, starText = pattern, text
			continue
		}
		if rest, ok := matchElement(pattern, text[0], fold); ok {
			pattern, text = rest, text[1:]
			continue
		}
		if afterStar == nil {
			return false
		}
		starText = starText[1:]
		pattern, text = afterStar, starText
	}
	for _, c := range pattern {
		if c != '*' {
			return false
		}
	}
	return true
}

// matchElement compares c with the first element of pattern, which is no star.
func matchElement(pattern []byte, c byte, fold bool) (rest []byte, ok bool) {
	switch {
	case len(pattern) == 0:
		return nil, false
	case pattern[0] == '?':
		return pattern[1:], true
	case pattern[0] == '[':
		return matchClass(pattern[1:], c, fold)
	case pattern[0] == '\\' && len(pattern) > 1:
		pattern = pattern[1:]
	}
	return pattern[1:], rank(pattern[0], fold) == rank(c, fold)
}

// matchClass compares c with a class, given from just after its opening bracket.
func matchClass(class []byte, c byte, fold bool) (rest []byte, ok bool) {
	negated := len(class) > 0 && class[0] == '^'
	if negated {
		class = class[1:]
	}
	found, target := false, rank(c, fold)
	for len(class) > 0 {
		switch {
		case class[0] == ']':
			return class[1:], found != negated
		case class[0] == '\\' && len(class) > 1:
			found = found || class[1] == c
			class = class[2:]
		case len(class) > 2 && class[1] == '-':
			// The ends are put in order before their case is folded.
			low, high := class[0], class[2]
			if rank(low, false) > rank(high, false) {
				low, high = high, low
			}
			found = found || rank(low, fold) <= target && target <= rank(high, fold)
			class = class[3:]
		default:
			found = found || rank(class[0], fold) == target
			class = class[1:]
		}
	}
	return nil, found != negated
}

// rank orders bytes as Redis on x86 does, where those above 0x7f are negative.
func rank(c byte, fold bool) int8 {
	if fold && 'A' <= c && c <= 'Z' {
		c += 'a' - 'A'
	}
	return int8(c)
}
