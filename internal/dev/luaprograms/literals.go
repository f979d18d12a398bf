package luaprograms

// literals programs spell numbers and strings in all ways, and calculate with constants.
func literals() Kind {
	return Kind{Name: "literals", frame: recorder + "local z = 0 %s return log", start: "note( E , E ) note( E ) S", grammar: grammar{
		"N": {"0", "1", "3", "007", "08", "0.0", "00.5", ".5", "5.", "1e2", "1E+2", "0e0", "1e-2", "3.e1", ".1e1", "0x10", "0XfF", "0xe", "0x1p4",
			"1e308", "1e309", "5e-324", "9007199254740993", "0xffffffffffffffffff", "1e15", "123456789012345678", "0.1", "z"},
		"D": {"'10'", "'0x1F'", "'\\t5\\n'", "'1e1'", "'-0'", "'.5'", "'inf'"},
		"C": {"-", "a", `\n`, `\a\b\f\r\t\v`, `\\`, `\"`, `\'`, `\0`, `\65`, `\0659`, `\255`, `\q`, `\x41`, `\z`, "\\\n", "\\\r\n", "\xff", "\x00", "--", "]]"},
		"R": {"-", "a", "\n", "\r\n", "\n\r", "\r", `\n`, `\300`, "]", "]=", "[", "'", "--", "goto"},
		"Q": {"'C'", `"C.C.C"`, "[[R.R.]]", "[=[R.R.]=]", "[==[R]]R]==]"},
		"O": {"+", "-", "*", "/", "%"},
		"M": {"N", "- N", "D", "M O M", "(M O M)", "- (M)", "# Q", "2 ^ - 2"},
		"E": {"M", "Q", "M .. Q", "M == M", "M + 0 < M + 0", "M + 0 >= M + 0", "Q < Q", "Q == Q", "not M", "1 / (M)"},
		"S": {"note( E )", "note( pcall( function() error( Q ) end ) )", "local goto = { goto = E } note( goto.goto )", "z = Q .. nil", "z( Q )", "z Q"},
	}}
}
