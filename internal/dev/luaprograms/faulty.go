package luaprograms

// recorder notes values without their addresses. Its spend ends any recursion long before a stack does.
const recorder = `local log, fuel = {}, 60
	local function id(...) return ... end
	local function show(v)
		local kind = type(v)
		if kind == 'table' then return 'table' .. #v end
		if kind == 'function' or kind == 'thread' then return kind end
		return kind:sub(1, 1) .. ':' .. tostring(v)
	end
	local function note(...)
		local shown = {}
		for i = 1, select('#', ...) do shown[i] = show((select(i, ...))) end
		log[#log + 1] = table.concat(shown, ' ')
		return ...
	end
	local function spend() fuel = fuel - 1 if fuel < 0 then error('spent', 0) end end
`

// faulty programs use any value for anything, and note the errors.
func faulty() Kind {
	const frame = recorder + `local meta, fs = {}, {}
		for _, event in ipairs({'add', 'sub', 'mul', 'div', 'mod', 'unm', 'concat', 'call', 'index', 'newindex', 'eq', 'lt', 'len'}) do
			meta['__' .. event] = function(x, y, ...)
				note(event, x, y, ...)
				if y == 0 then error(event, 2) end
				if y == 'y' then coroutine.yield() end
				return y, event
			end
		end
		local m, m2, u, none = setmetatable({}, meta), setmetatable({}, meta), 9, nil
		local co = coroutine.create(function(...) while true do note(coroutine.yield(...)) end end)
		local function fail(v, level) error(v, level) end
		local function relay(v, level) return fail(v, level) end
		local function main(p, ...)
			local a, b, c, t = 1, '2', nil, {4, 5, x = 6, y = {x = 'z'}, f = id}
			%s
			note(a, b, c, p, u, t)
		end
		main(7, 8, nil)
		for _, f in ipairs(fs) do note(pcall(f)) end
		return log`
	return Kind{Name: "faulty", frame: frame, start: "P; P; P; Q;", grammar: grammar{
		"P": {"note( pcall( function(...) S end, 3, nil ) )", "note( pcall( function(...) return L end, 3, 'x' ) )"},
		"Q": {"P", "P", "S"},
		"V": {"a", "b", "c", "p", "u", "none", "t.x", "t.y.x", "t.z", "t[ 1 ]", "t[ 3 ]", "t[ 'w' ]", "m.x"},
		"K": {"1", "2", "0", "-0", "3", "-1", "0.5", "'x'", "'y'", "'10'", "''", "nil", "true", "false", "(0/0)", "(1/0)", "[[\nx]]"},
		"A": {"V", "K", "V", "t", "m", "m2", "id", "co", "cjson.null", "..."},
		"O": {"+", "-", "*", "/", "%", "..", "..", "==", "~=", "<", "<=", ">", ">=", "and", "and", "or", "or"},
		"X": {"V", "t", "m", "(E)", "(E)", "X .x", "X [ E ]", "C"},
		"E": {"A", "A", "A", "E O E", "E O E", "A O A", "(E O E)", "- E", "not E", "# E", "X .y", "X [ E ]", "C", "(C)", "T", "F", "(E) ^ 2"},
		"T": {"{ }", "{ L }", "{ x = E , L }", "{ [ K ] = E ; E ,}", "setmetatable( { } , { __index = E , __newindex = E } )",
			"setmetatable( { } , { __call = E , __le = E , __concat = E , __metatable = E } )"},
		"F": {"function(...) spend() return L end", "function(p, ...) spend() B end", "function(a, b, ...) spend() B return C end",
			"function(...) spend() note( arg and arg.n , arg and arg[ 1 ] ) end"},
		"L": {"E", "E , E", "E , C", "E , ...", "E , E , E"},
		"G": {"tonumber", "type", "select", "unpack", "rawget", "rawequal", "ipairs", "assert", "getmetatable", "math.floor", "math.max",
			"math.fmod", "string.sub", "string.len", "string.byte", "string.upper", "string.find", "table.concat", "table.remove", "table.getn",
			"bit.band", "bit.tohex", "coroutine.status", "coroutine.resume", "coroutine.wrap", "struct.size", "redis.sha1hex", "redis.status_reply"},
		"C": {"id( L )", "note( L )", "X( L )", "X( )", "X :f( L )", "X :sub( L )", "X 'x'", "X { L }", "G( L )", "G( L )", "G( )", "pcall( G , L )",
			"error( E )", "error( E , K )", "fail( E , 2 )", "relay( 'x' , K )", "relay( 'x' , 3 )", "error( { err = E } )", "missing( L )",
			"pcall( F , L )", "xpcall( F , F )", "xpcall( F , A )", "(F)( L )", "coroutine.wrap( F )( L )", "coroutine.yield( L )",
			"coroutine.resume( co , L )", "coroutine.status( coroutine.running() or co )", "string.gsub( 'xy' , '.' , F )",
			"redis.call( 'echo' , E )", "redis.pcall( 'incr' , L , 1 )"},
		"S": {"V = E", "note( L )", "V , V = L", "X .x = E", "X [ K ] = E", "X .x , X [ K ] = L", "global = E", "string.x = E", "C", "C",
			"local a , c = L", "local b", "local function c(...) spend() B end", "function t.z.f() end", "function t.y:f(...) spend() B end",
			"if E then B end", "if E then B elseif E then B else B end", "do return L end", "do return C end",
			"for a = E , E do spend() B end", "for a = 1 , 2 , E do spend() B end", "for a , b in id( L ) do spend() B end",
			"for a , b , c in ipairs( E ) do spend() B end", "for a in F , E do spend() B end",
			"for a = 1 , 3 do local b = E fs[#fs + 1] = function() a = a + 1 return a , b end if E then break end B end",
			"while E do spend() local c = E fs[#fs + 1] = function() return c end B if E then break end c = 5 end",
			"repeat spend() local a = E fs[#fs + 1] = function() return a end B until a or E",
			"co = coroutine.create( function(...) spend() B note( coroutine.yield( L ) ) ; B end ) note( coroutine.resume( co , L ) )",
			"note( coroutine.resume( co , L ) ) note( coroutine.status( co ) )",
			"for a in coroutine.wrap( function(...) B coroutine.yield( L ) ; B end ) do spend() B end"},
		"B": {"S ;", "S ; S ;", "P ;"},
	}}
}
