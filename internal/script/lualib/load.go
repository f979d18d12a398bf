package lualib

import "github.com/cellserver/cellserver/internal/script/lua"

func loadstring(L *lua.State) int {
	source := L.StringArg(1)
	return loadChunk(L, source, source)
}

func load(L *lua.State) int {
	reader, source := L.FunctionArg(1), L.NewBuffer()
	for source.Len() <= lua.MaxSourceSize {
		L.Push(reader)
		if failure := L.Try(0, 1); failure != nil {
			source.Finish()
			return L.Return(lua.Nil) + L.Return(failure.Value)
		}
		result := L.Pop()
		piece, ok := L.ToText(result)
		if !ok && !result.IsNil() {
			source.Finish()
			return L.Return(lua.Nil) + L.Return(L.Locate(1, "reader function must return a string"))
		}
		if piece == "" {
			break
		}
		source.Add(piece)
	}
	return loadChunk(L, source.Finish().Text(), "=(load)")
}

func loadChunk(L *lua.State, source, name string) int {
	const compilingPerByte = 100 // about what the syntax tree takes
	L.Charge(compilingPerByte * min(len(source), lua.MaxSourceSize))
	chunk, err := lua.Compile(source, lua.Optional(L, 2, (*lua.State).StringArg, name))
	if err != nil {
		return L.Return(lua.Nil) + returnString(L, err.Error())
	}
	L.Charge(chunk.Size())
	return L.Return(L.Load(chunk))
}
