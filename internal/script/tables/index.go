package tables

import lua "github.com/yuin/gopher-lua"

// Index is object[key], with metamethods.
func Index(L *lua.LState, object, key lua.LValue) lua.LValue {
	for range lua.MaxTableGetLoop {
		t, ok := object.(*lua.LTable)
		if !ok {
			return L.GetTable(object, key)
		}
		value := Get(t, key)
		if value != lua.LNil {
			return value
		}
		object = L.GetMetaField(t, "__index")
		switch object.Type() {
		case lua.LTNil:
			return lua.LNil
		case lua.LTFunction:
			return L.GetTable(t, key) // misses too, and calls the function
		default:
		}
	}
	L.RaiseError("loop in gettable")
	return nil
}

// Assign is object[key] = value, with metamethods.
func Assign(L *lua.LState, object, key, value lua.LValue) {
	for range lua.MaxTableGetLoop {
		t, ok := object.(*lua.LTable)
		if !ok {
			L.SetTable(object, key, value)
			return
		}
		if problem := KeyProblem(key); problem != "" {
			L.RaiseError("%s", problem)
		}
		object = L.GetMetaField(t, "__newindex")
		if object == lua.LNil || Get(t, key) != lua.LNil {
			Set(t, key, value)
			return
		}
		if object.Type() == lua.LTFunction {
			L.SetTable(t, key, value) // misses too, and calls the function
			return
		}
	}
	L.RaiseError("loop in settable")
}
