package engine

import "errors"

// A source is where requests come from. All of them take one route, and this is
// everything that differs on it.
type source struct {
	checks checks
	// A command must have one of needs, unless that is empty, and none of bars.
	needs, bars Flags
	// explain turns a refusal into the source's own words.
	explain func(c *Call, refusal error) error
	// countsRefusals makes them a command's rejected_calls.
	countsRefusals bool
	// scriptChecks are those of checkServer that apply to a script from here.
	scriptChecks checks
}

var (
	fromClient = &source{
		checks:  checkConnection | checkAccess | checkServer | checkSlot | makeRoom | passGate,
		explain: explainToClient, countsRefusals: true, scriptChecks: checkServer,
	}
	// A queued request was admitted once. Since then the rules or the role may have changed.
	fromQueue = &source{
		checks:  checkAccess | checkPrimary,
		explain: explainInQueue, scriptChecks: checkServer,
	}
	// A request that has waited for a key runs inside the one that brought it.
	fromLine = &source{checks: checkAccess, explain: explainToClient}
	// A script's commands also get the scriptChecks of the script's own source.
	fromScript = &source{
		checks: checkAccess | checkScript | checkScriptSlot, bars: NoScript,
		explain: explainToScript, countsRefusals: true,
	}
	// A primary sends a script's effects, never the script.
	fromPrimary = &source{needs: Write | Logged | Publishes, bars: RunsScript, explain: explainInReplay}
	fromLog     = &source{needs: Write | Logged, explain: explainInReplay}
	// Another front door has no session, and looks after access itself.
	fromDoor = &source{
		checks:  checkServer | checkSlot | makeRoom | passGate,
		explain: func(_ *Call, refusal error) error { return refusal },
	}
)

func explainToClient(c *Call, refusal error) error {
	switch {
	case errors.Is(refusal, errUnknown):
		return c.Engine.table.errUnknown(c.Args)
	case errors.Is(refusal, errWrongArity):
		return ErrArity(c.Cmd.Name)
	}
	return c.explainDenial(refusal, "NOPERM")
}

func explainInQueue(_ *Call, refusal error) error {
	denied, isDenial := errors.AsType[denial](refusal)
	if !isDenial {
		return refusal
	}
	reason := [...]string{
		commandDenied: "execute the command or subcommand",
		keyDenied:     "touch the specified keys",
		channelDenied: "access one of the channels used as arguments",
	}[denied]
	return ReplyError("NOPERM ACLs rules changed between the moment the transaction was accumulated and the EXEC call. " +
		"This command is no longer allowed for the following reason: no permission to " + reason)
}

func explainToScript(c *Call, refusal error) error {
	switch {
	case errors.Is(refusal, errUnknown):
		return ReplyError("ERR Unknown Redis command called from script")
	case errors.Is(refusal, errWrongArity):
		return ReplyError("ERR Wrong number of args calling Redis command from script")
	case errors.Is(refusal, errBarred):
		return ReplyError("ERR This Redis command is not allowed from script")
	case errors.Is(refusal, ErrPrimaryDown):
		return ReplyError("ERR Can not execute the command on a stale replica")
	}
	return c.explainDenial(refusal, "ERR ACL failure in script:")
}

func explainInReplay(*Call, error) error { return errNotServed }
