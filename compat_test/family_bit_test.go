package compat_test

func bitFamily() family {
	const (
		field = "<fieldtype> <fieldoffset>"
		write = "(SET|INCRBY) " + field + " <integer>"
	)
	return family{
		name: "bits",
		pools: map[string]pool{
			"bit":       mostly(oneOf("0", "1"), oneOf("2", "-1")),
			"bitoffset": mostly(oneOf("0", "1", "7", "8", "13", "63", "64", "100", "2500"), oneOf("-1", "4294967296", "#1")),
			"fieldtype": mostly(
				oneOf("u1", "u2", "u8", "u13", "u32", "u63", "i1", "i4", "i8", "i17", "i63", "i64"),
				oneOf("u64", "i65", "i0", "U8", "I8", "u", "i08")),
			"fieldoffset": mostly(oneOf("0", "1", "7", "61", "200", "#0", "#1", "#9"), oneOf("-1", "#-1", "#", "4294967296", "#4294967296")),
		},
		templates: []template{
			{"SETBIT <key> <bitoffset> <bit>", exactly},
			{"GETBIT <key> <bitoffset>", exactly},
			{"BITCOUNT <key> [<index> <index> [BYTE|BIT]]", exactly},
			{"BITPOS <key> <bit> [<index>]", exactly},
			{"BITPOS <key> <bit> <index> <index> [BYTE|BIT]", exactly},
			{"BITOP (AND|OR|XOR|NOT|DIFF|DIFF1|ANDOR|ONE) <key> {<key>}", exactly},
			{"BITFIELD <key> {GET " + field + "|[OVERFLOW (WRAP|SAT)] " + write + "}", exactly},
			// One write succeeds: if all fail, Redis grows the string without telling WATCH.
			{"BITFIELD <key> INCRBY u1 0 1 OVERFLOW FAIL {" + write + "|" + write + " OVERFLOW SAT}", exactly},
			{"BITFIELD_RO <key> {GET " + field + "} [OVERFLOW SAT|" + write + "]", exactly},
		},
	}
}
