// Package bulk is the quick way through a request's arguments, which the parser and a batch share.
package bulk

// Short locates the bulk string whose "$n" line begins at input[at], if it has arrived whole and is under 100 bytes long.
func Short(input []byte, at int) (start, end int, ok bool) {
	if len(input)-at < 5 || input[at] != '$' {
		return 0, 0, false
	}
	first, second := input[at+1]-'0', input[at+2]-'0'
	switch {
	case first <= 9 && input[at+2] == '\r':
		start, end = at+4, at+4+int(first)
	case first-1 <= 8 && second <= 9 && input[at+3] == '\r':
		start, end = at+5, at+5+int(first*10+second)
	default:
		return 0, 0, false
	}
	return start, end, end+2 <= len(input)
}
