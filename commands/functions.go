package commands

import (
	"errors"
	"slices"

	"github.com/cellserver/cellserver/internal/rdb"
	"github.com/cellserver/cellserver/internal/script"
	"github.com/cellserver/cellserver/internal/script/libc"
	"github.com/cellserver/cellserver/internal/util/glob"
)

// functionLanguage is what Redis calls the engine of a library.
const functionLanguage = "LUA"

func functionCommands() []command {
	const calls = noScript | stale | skipMonitor | noMandatoryKeys | exclusive | runsScript
	const operands = "function numkeys [key [key ...]] [arg [arg ...]]"
	const changes = write | noScript | exclusive
	return []command{
		{Name: "fcall", Arity: -3, Flags: calls, ACL: aclScripting, Keys: []keySpec{countedKeys(2, "RW access update")}, Run: fcall,
			Declares: functionFlags, Syntax: operands, Summary: "Runs a function atomically."},
		{Name: "fcall_ro", Arity: -3, Flags: calls | readOnly, ACL: aclScripting, Keys: []keySpec{countedKeys(2, "RO access")}, Run: fcall,
			Declares: functionFlags, Syntax: operands, Summary: "Runs a function that has the flag no-writes."},
		{Name: "function", Arity: -2, Summary: "Manages libraries of functions."},
		{Name: "function|load", Arity: -3, Flags: changes | denyOOM, ACL: aclScripting, Run: functionLoad,
			Syntax: "[REPLACE] function-code", Summary: "Adds a library and returns its name."},
		{Name: "function|delete", Arity: 3, Flags: changes, ACL: aclScripting, Run: functionDelete,
			Syntax: "library-name", Summary: "Removes a library."},
		{Name: "function|flush", Arity: -2, Flags: changes, ACL: aclScripting, Run: functionFlush,
			Syntax: "[ASYNC | SYNC]", Summary: "Removes every library."},
		{Name: "function|restore", Arity: -3, Flags: changes | denyOOM, ACL: aclScripting, Run: functionRestore,
			Syntax: "serialized-value [FLUSH | APPEND | REPLACE]", Summary: "Adds the libraries that FUNCTION DUMP gave, here or in Redis."},
		{Name: "function|dump", Arity: 2, Flags: noScript, ACL: aclScripting, Run: functionDump,
			Summary: "Gives all libraries in the form that FUNCTION RESTORE takes."},
		{Name: "function|list", Arity: -2, Flags: noScript, ACL: aclScripting, Run: functionList,
			Syntax: "[LIBRARYNAME library-name-pattern] [WITHCODE]", Summary: "Lists the libraries and their functions."},
		{Name: "function|stats", Arity: 2, Flags: noScript | allowBusy, ACL: aclScripting, Run: functionStats,
			Summary: "Counts the libraries and functions, and describes a function that has run for too long."},
		{Name: "function|kill", Arity: 2, Flags: noScript | allowBusy, ACL: aclScripting, Run: functionKill,
			Summary: "Ends a function that has run for too long, unless it has written."},
		helpCommand("function", aclScripting),
	}
}

func functionFlags(c *call) script.Flags {
	if f := c.Engine.Functions().Find(c.Args[1]); f != nil {
		return f.Flags
	}
	return 0
}

// fcall is FCALL function numkeys [key ...] [arg ...], and FCALL_RO.
func fcall(c *call) error {
	f := c.Engine.Functions().Find(c.Args[1])
	if f == nil {
		return replyError("ERR Function not found")
	}
	keyCount, err := parseKeyCount(c)
	switch {
	case err == nil:
		return runScript(c, &f.Script, keyCount)
	case errors.Is(err, errNotInteger):
		return replyError("ERR Bad number of keys provided")
	}
	return err
}

// emitFunctionChange passes the request on under its original name, whatever rename-command has made of that.
func emitFunctionChange(c *call, args ...[]byte) {
	c.Tx.Emit(slices.Concat([][]byte{[]byte("FUNCTION"), c.Args[1]}, args)...)
}

func functionLoad(c *call) error {
	last := len(c.Args) - 1
	options := c.Args[2:last]
	for _, option := range options {
		if !is(option, "replace") {
			return errorf("ERR Unknown option given: %s", libc.UntilZero(string(option)))
		}
	}
	name, err := c.Engine.Functions().Load(string(c.Args[last]), len(options) > 0, c.LibraryLoading())
	if err != nil {
		return err
	}
	emitFunctionChange(c, c.Args[2:]...)
	c.Out.BulkString(name)
	return nil
}

func functionDelete(c *call) error {
	if err := c.Engine.Functions().Delete(string(c.Args[2])); err != nil {
		return err
	}
	emitFunctionChange(c, c.Args[2])
	return c.OK()
}

func functionFlush(c *call) error {
	switch {
	case len(c.Args) > 3:
		return errSubcommandArity(c)
	case len(c.Args) == 3 && !is(c.Args[2], "sync") && !is(c.Args[2], "async"):
		return replyError("ERR FUNCTION FLUSH only supports SYNC|ASYNC option")
	}
	c.Engine.Functions().Flush()
	emitFunctionChange(c, c.Args[2:]...)
	return c.OK()
}

func functionDump(c *call) error {
	c.Out.Bulk(rdb.EncodeLibraries(c.Engine.Functions().Sources()))
	return nil
}

func functionRestore(c *call) error {
	policy, err := parseRestorePolicy(c)
	if err != nil {
		return err
	}
	payload := c.Args[2]
	if c.Settings().TriesNewerVersions() {
		payload = rdb.Relabel(payload)
	}
	sources, err := rdb.DecodeLibraries(payload, maxStringLength)
	if err != nil {
		return librariesError(err)
	}
	if err := c.Engine.Functions().Restore(sources, policy, c.LibraryLoading()); err != nil {
		return err
	}
	emitFunctionChange(c, slices.Concat([][]byte{rdb.Relabel(payload)}, c.Args[3:])...)
	return c.OK()
}

func parseRestorePolicy(c *call) (script.Policy, error) {
	switch {
	case len(c.Args) > 4:
		return 0, errSubcommandArity(c)
	case len(c.Args) == 3, is(c.Args[3], "append"):
		return script.Append, nil
	case is(c.Args[3], "replace"):
		return script.Replace, nil
	case is(c.Args[3], "flush"):
		return script.Flush, nil
	}
	return 0, replyError("ERR Wrong restore policy given, value should be either FLUSH, APPEND or REPLACE.")
}

func librariesError(err error) error {
	switch {
	case errors.Is(err, rdb.ErrVersion), errors.Is(err, rdb.ErrChecksum):
		return payloadError(err)
	case errors.Is(err, rdb.ErrDraftLibrary):
		return replyError("ERR Pre-GA function format not supported")
	case errors.Is(err, rdb.ErrNotLibrary):
		return replyError("ERR given type is not a function")
	}
	return replyError("ERR Failed loading library payload")
}

func functionList(c *call) error {
	pattern, hasPattern, withCode := []byte("*"), false, false
	for args := c.Args[2:]; len(args) > 0; args = args[1:] {
		switch {
		case !withCode && is(args[0], "withcode"):
			withCode = true
		case hasPattern || !is(args[0], "libraryname"):
			return errorf("ERR Unknown argument %s", libc.UntilZero(string(args[0])))
		case len(args) == 1:
			return replyError("ERR library name argument was not given")
		default:
			args = args[1:]
			pattern, hasPattern = args[0], true
		}
	}
	libraries := slices.DeleteFunc(c.Engine.Functions().Libraries(), func(library *script.Library) bool {
		return !glob.MatchFold(pattern, []byte(library.Name))
	})
	c.Out.Array(len(libraries))
	for _, library := range libraries {
		describeLibrary(c, library, withCode)
	}
	return nil
}

func describeLibrary(c *call, library *script.Library, withCode bool) {
	if withCode {
		c.Out.Map(4)
	} else {
		c.Out.Map(3)
	}
	textField(c, "library_name", library.Name)
	textField(c, "engine", functionLanguage)
	c.Out.BulkString("functions")
	c.Out.Array(len(library.Functions))
	for _, f := range library.Functions {
		describeFunction(c, f)
	}
	if withCode {
		textField(c, "library_code", library.Source)
	}
}

func describeFunction(c *call, f *script.Function) {
	c.Out.Map(3)
	textField(c, "name", f.Name)
	c.Out.BulkString("description")
	if f.Description == nil {
		c.Out.Null()
	} else {
		c.Out.BulkString(*f.Description)
	}
	c.Out.BulkString("flags")
	flags := f.Flags.Names()
	c.Out.Set(len(flags))
	for _, flag := range flags {
		c.Out.Status(flag)
	}
}

func functionStats(c *call) error {
	running, err := c.Engine.BusyFunction()
	if err != nil {
		return err
	}
	c.Out.Map(2)
	c.Out.BulkString("running_script")
	if running == nil {
		c.Out.Null()
	} else {
		c.Out.Map(3)
		textField(c, "name", running.Name)
		c.Out.BulkString("command")
		_ = c.ReplyStrings(running.Request) // never fails
		intField(c, "duration_ms", running.Duration.Milliseconds())
	}
	libraries, functions := c.Engine.Functions().Counts()
	c.Out.BulkString("engines")
	c.Out.Map(1)
	c.Out.BulkString(functionLanguage)
	c.Out.Map(2)
	intField(c, "libraries_count", libraries)
	intField(c, "functions_count", functions)
	return nil
}

func functionKill(c *call) error {
	if err := c.Engine.KillScript(script.Called); err != nil {
		return err
	}
	return c.OK()
}
