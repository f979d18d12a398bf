package luaprograms

// sound programs never fail. They mix the constructs for which a compiler has to share out registers.
func sound() Kind {
	const frame = `local u, log, fs = 9, {}, {function() return 1 end}
		local function id(x) return x end
		local function two(x) return x, 2 end
		local o = {add = function(self, x) return x + 1 end}
		local function main(p, ...)
			local a, b, c, k, t = 1, 2, 3, 1, {4, 5, x = 6}
			%s
			return table.concat({a, b, c, p, u, t[1], t[2], t.x}, ' ')
		end
		return {main(7, 8, 9), log}`
	return Kind{Name: "sound", frame: frame, start: "S;", grammar: grammar{
		"V": {"a", "b", "c", "p", "t[1]", "t.x", "t[k]", "u"},
		"N": {"V", "3", "V", "0.1", "010", "'7'", "(N + N)", "N - N", "N * 2", "N % 7", "-(N + 0.37)", "#t", "#(N .. 'x')", "(...)",
			"id(N)", "(two(N))", "o:add(N)", "(C and N or N)", "(nil or N)", "(N and N)", "({N, N})[2]", "({x = two(N), N}).x",
			"(function(...) return N end)(N)", "select('#', L)", "(select(2, pcall(id, N)))", "fs[#fs]()"},
		"C": {"V", "false", "nil", "true", "N == N", "N + 0 < N + 0", "N + 0 >= 3", "not (C)", "(C and C)", "(C or C)", "not V"},
		"L": {"N", "N, N", "two(N)", "N, two(N)", "...", "N, ...", "two(N), N", "unpack({N, N})"},
		"S": {"V = N", "V, V = N, N", "V = C and N or N", "V, V, V = N, two(N)", "V = N, N", "V, V = ...", "k, t[k] = 3 - k, N",
			"local a, b = N, N", "local c = N", "log[#log + 1] = tostring(C)", "log[#log + 1] = N .. '|' .. N", "log[#log + 1] = #{L}",
			"do local z = C log[#log + 1] = tostring(z) z = C log[#log + 1] = tostring(z) end", "t.y = C log[#log + 1] = tostring(t.y)",
			"if C then B end", "if C then B elseif C then B else B end", "do B end",
			"for c = 1, '2' do B if C then B break end end", "for _, b in next, {1, 2} do B end",
			"for _, a in ipairs({4, 5}) do B end", "repeat B until true", "for _ in pairs(t) do if false then B end break end",
			"do local n = 0 while n < 2 and (C or n < 1) do n = n + 1 B end end",
			"do local n = 0 while (false and C) or n < 2 do n = n + 1 end log[#log + 1] = n end",
			"do local n = 0 repeat if nil then B end n = n + 1 until n > 1 and (C or n > 2) log[#log + 1] = n end",
			"while C do B break end",
			"fs[#fs + 1] = function() a = a + 1 return a end", "pcall(function(...) B error() end, 1, 2)",
			"coroutine.wrap(function(...) B end)(5, 6)", "do local function f(p, ...) B end f(N, 8, 9) end"},
		"B": {"S;", "S; S;", "S; S; S;"},
	}}
}
