package lua

// landmarks are the lines of tokens that the syntax tree leaves out, and that decide which line an error
// names: the start and the end of a call's arguments, the end of a table, and each do.
type landmarks struct {
	// ahead has them in the order of the source, which is also the compiler's.
	ahead []int32
	// open has the brackets that have not been closed.
	open []bracket
	// callable means that arguments may come next.
	callable bool
	// declaring means that a local's name comes next, and declared that one has just come.
	declaring, declared bool
	// inHeading lasts from the word function to its parameters.
	inHeading bool
}

type bracket struct{ hasArguments, hasParameters bool }

func (l *landmarks) mark(line int) { l.ahead = append(l.ahead, int32(line)) }

func (l *landmarks) follow(kind tokenKind, token string, line int) {
	if kind == blankToken {
		return
	}
	wasCallable, wasDeclaring, wasDeclared := l.callable, l.declaring, l.declared
	l.callable, l.declaring, l.declared = false, false, false
	switch token {
	case "(", "{":
		b := bracket{hasArguments: wasCallable && !l.inHeading, hasParameters: l.inHeading}
		if b.hasArguments {
			l.mark(line)
		}
		l.open, l.inHeading = append(l.open, b), false
	case ")", "}":
		l.close(token == "}", line)
	case "]":
		l.callable = true
	case "do":
		l.mark(line)
	case "function":
		l.inHeading = true
	case "local":
		l.declaring = true
	case ",":
		l.declaring = wasDeclared
	case "and", "break", "else", "elseif", "end", "false", "for", "if", "in", "nil", "not", "or", "repeat", "return", "then", "true", "until", "while":
	default:
		if kind == wordToken {
			l.callable, l.declared = !wasDeclaring, wasDeclaring
		} else if wasCallable && (kind == quotedToken || kind == bracketedToken) {
			l.mark(line)
			l.mark(line)
			l.callable = true
		}
	}
}

func (l *landmarks) close(isTable bool, line int) {
	if len(l.open) == 0 {
		return // the parser will refuse it
	}
	b := l.open[len(l.open)-1]
	l.open = l.open[:len(l.open)-1]
	if isTable {
		l.mark(line)
	}
	if b.hasArguments {
		l.mark(line)
	}
	l.callable = b.hasArguments || !isTable && !b.hasParameters
}

// pass returns the line of the next landmark.
func (l *landmarks) pass() int {
	if len(l.ahead) == 0 {
		return 0
	}
	line := l.ahead[0]
	l.ahead = l.ahead[1:]
	return int(line)
}
