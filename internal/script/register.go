package script

import (
	"strings"

	"github.com/cellserver/cellserver/internal/script/libc"
	"github.com/cellserver/cellserver/internal/script/lua"
	"github.com/cellserver/cellserver/internal/script/lualib"
	"github.com/cellserver/cellserver/internal/util/words"
)

// A draft is a library whose body is running.
type draft struct {
	*Library
	names map[string]bool
}

// newLoadingGlobals makes all that the body of a library can see. None of it belongs to one
// machine, as the settings of cjson do, so whatever the library keeps of it works on any.
func newLoadingGlobals(L *lua.State) *lua.Table {
	redis := lualib.NewLibrary(L, lualib.Functions{"register_function": registerFunction, "log": writeLog})
	defineLevelsAndVersion(L, redis)
	sealGlobals(L, redis)
	globals := L.NewTable(0, 1)
	lualib.Define(L, globals, "redis", redis.Value())
	sealGlobals(L, globals)
	return globals
}

// registerFunction is redis.register_function.
func registerFunction(L *lua.State) int {
	library := machineOf(L).draft
	if library == nil {
		return refuse(L, "ERR redis.register_function can only be called on FUNCTION LOAD command")
	}
	f := &Function{library: library.Library}
	f.function, f.Flags = f, Declared
	switch L.Top() {
	case 1:
		f.readNamedArguments(L)
	case 2:
		f.Name = textArgument(L, L.Arg(1), "first argument to redis.register_function must be a string")
		f.callback = L.Arg(2)
		require(L, f.callback.IsFunction(), "second argument to redis.register_function must be a function")
	default:
		return refuse(L, "ERR wrong number of arguments to redis.register_function")
	}
	if !isValidName(f.Name) {
		return refuse(L, string(errBadName))
	}
	require(L, !library.names[f.Name], "Function already exists in the library")
	L.Charge(len(ballast.Text()))
	library.names[f.Name] = true
	library.Functions = append(library.Functions, f)
	return 0
}

func require(L *lua.State, holds bool, problem string) {
	if !holds {
		L.Throw(errorTable(L, "ERR "+problem))
	}
}

// textArgument takes a number too.
func textArgument(L *lua.State, v lua.Value, problem string) string {
	text, ok := L.ToText(v)
	require(L, ok, problem)
	return text
}

func (f *Function) readNamedArguments(L *lua.State) {
	require(L, L.Arg(1).IsTable(), "calling redis.register_function with a single argument is only applicable "+
		"to Lua table (representing named arguments).")
	named := false
	for key, v := range L.Arg(1).Table().All() {
		word := []byte(libc.UntilZero(textArgument(L, key, "named argument key given to redis.register_function is not a string")))
		switch {
		case words.Is(word, "function_name"):
			f.Name, named = textArgument(L, v, "function_name argument given to redis.register_function must be a string"), true
		case words.Is(word, "description"):
			f.Description = new(textArgument(L, v, "description argument given to redis.register_function must be a string"))
		case words.Is(word, "callback"):
			require(L, v.IsFunction(), "callback argument given to redis.register_function must be a function")
			f.callback = v
		case words.Is(word, "flags"):
			require(L, v.IsTable(), "flags argument to redis.register_function must be a table representing function flags")
			f.Flags |= readFlags(L, v.Table())
		default:
			require(L, false, "unknown argument given to redis.register_function")
		}
	}
	require(L, named, "redis.register_function must get a function name argument")
	require(L, !f.callback.IsNil(), "redis.register_function must get a callback argument")
}

func readFlags(L *lua.State, list *lua.Table) (flags Flags) {
	for i := 1; !list.Item(i).IsNil(); i++ {
		flag := flagNamed(strings.ToLower(libc.UntilZero(list.Item(i).Text())))
		require(L, flag != 0, "unknown flag given")
		flags |= flag
	}
	return flags
}
