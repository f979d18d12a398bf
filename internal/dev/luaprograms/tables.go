package luaprograms

// tables programs show what Lua leaves unspecified, but scripts see: the order of keys, and the length of a table with holes.
func tables() Kind {
	const frame = recorder + `local t, long = {}, ('0123456789'):rep(40)
		local function list()
			local keys = {}
			for key in pairs(t) do keys[#keys + 1] = show(key):sub(-12) end
			note(#t, table.maxn(t), table.concat(keys, ' '), select(2, pcall(cjson.encode, t)))
		end
		-- Redis's collector would drop the keys of deleted entries, whenever it happens to run.
		collectgarbage('stop')
		local function main(...) %s list() end
		main(1, nil, 3, nil)
		return log`
	return Kind{Name: "tables", frame: frame, start: "t = T B B B B", grammar: grammar{
		"I": {"1", "2", "3", "4", "5", "6", "7", "8", "9", "12", "16", "17", "33", "70"},
		"W": {"'a'", "'b'", "'tokens'", "'last'", "''", "'\\200\\0'", "'1'", "0", "-0", "-1", "0.5", "-1e100", "-2^31", "2^31 + 0.5", "-math.huge"},
		"K": {"I", "W", "I", "#t + 1", "#t", "'k' .. I", "long:sub(1, I * 5) .. I", "I .. long", "I / 4", "I > 5"},
		"E": {"1", "nil", "true", "'v'"},
		"F": {"E", "[K] = E", "x = E", "F, F", "F, F, F", "F, F, F, F, F"},
		"T": {"{}", "{F}", "{F, F}", "{F, ...}", "{F, unpack(t, 1, I)}", "cjson.decode('{\"a\":1,\"b\":2,\"c\":[],\"last\":null}')",
			"cjson.decode('[1,2,3,4,5]')", "cmsgpack.unpack(cmsgpack.pack({F}))", "(function(...) return arg end)(E, E, E)",
			"redis.call('mget', 'a', 'b', 'c')", "KEYS", "ARGV"},
		"S": {"t[K] = E", "t[K] = 1", "t[K] = nil", "rawset(t, K, E)", "list()", "t = T", "table.insert(t, E)", "table.insert(t, I, E)",
			"table.remove(t)", "table.remove(t, I)", "for i = I, I do t[i] = E end", "for i = I, 1, -1 do t[i] = E end",
			"for i = 1, I do t['k' .. i] = E end", "for i = 1, I do t[i * I] = E end", "t[next(t) or 1] = nil",
			"for key in pairs(t) do fuel = fuel + 1 if fuel % 3 > 0 then t[key] = nil end end", "note(select('#', unpack(t)))"},
		"B": {"S;", "S; S;", "B B", "B B B"},
	}}
}
