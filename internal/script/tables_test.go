package script

import (
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
	"github.com/cellserver/cellserver/internal/reply"
)

// evaluate returns a script's reply if that is a string, or else its error.
func evaluate(text string) string {
	var runner Runner
	var out reply.Writer
	s, err := newScript(SHA{}, text)
	if err == nil {
		err = runner.Run(Job{Script: s, MaxMemory: 1 << 30}, &out)
	}
	if err != nil {
		return err.Error()
	}
	_, reply, _ := strings.Cut(string(out.Buf), "\r\n")
	return strings.TrimSuffix(reply, "\r\n")
}

func TestSparseTablesAreSmallAndActAsInRedis(t *testing.T) {
	const prelude = `local t, k = {}, 20261225 local function all(...) local r = {} ` +
		`for i = 1, select('#', ...) do r[i] = tostring((select(i, ...))) end return table.concat(r, ' ') end `
	cases := map[string]string{
		`return all(pcall(function() return unpack(1) end))`:                                                        "false user_script:1: bad argument #1 to 'unpack' (table expected, got number)",
		`return all(pcall(function() t.f=select t.f() end))`:                                                        "false user_script:1: bad argument #1 to 'f' (number expected, got no value)",
		`return all(pcall(ipairs))`:                                                                                 "false bad argument #1 to '?' (table expected, got no value)",
		`t[20261225]=1 return all(t[k], t[20261225], rawget(t,k), #t, next(t))`:                                     "1 1 1 0 20261225 1",
		`t={[k]='a', 'b', x=1} return all(t[k], #t, t.x, table.maxn(t))`:                                            "a 1 1 20261225",
		`rawset(t,k,1) table.insert(t,k+1,2) return all(t[k], unpack(t,k,k+1))`:                                     "1 1 2",
		`t[k], t.x, t[2] = 1, 2, 3 return all(t[k], t.x, t[2], #t)`:                                                 "1 2 3 0",
		`t=cmsgpack.unpack(cmsgpack.pack({[k]=5})) return all(t[k], next(t))`:                                       "5 20261225 5",
		`ARGV[k]='a' ARGV[3]='b' return all(ARGV[k], ARGV[3], ARGV[2])`:                                             "a b nil",
		`t[k]='a' return all(setmetatable({}, {__index=t})[k], ('x'):gsub('()x', {[1]='y'}))`:                       "a y 1",
		`setmetatable({}, {__newindex=t})[k]=1 return all(t[k])`:                                                    "1",
		`t={1,2} table.insert(t,5,3) return all(next(t,2))`:                                                         "5 3",
		`t[1001]='a' return all(#t, table.concat(t), unpack(t))`:                                                    "0 ",
		`t={1,2,3} t[10]=1 table.insert(t,'x') return all(t[4], #t)`:                                                "x 4",
		`return all(#{nil,2}, #{1,nil,3,[9]=1}, #{1,2,nil}, ({'a',[1]='b'})[1], #{[2]=2,1})`:                        "2 3 2 a 2",
		`for i=5,1,-1 do t[i]=i end return all(#t, cjson.encode(t))`:                                                "5 [1,2,3,4,5]",
		`t={1,[5]=1,[k]=1,a=1} local n=0 for i in pairs(t) do t[i]=nil n=n+1 end return all(n, next(t))`:            "4 nil",
		`for i=1,20000 do t[#t+1]=i end local n=0 while #t>0 do t[#t]=nil n=n+1 end return all(n)`:                  "20000",
		`t={1,2,3,a=1,b=2} local n=0 for i in pairs(t) do n=n+1 if i==3 then table.remove(t) end end return all(n)`: "5",
		`return all(pcall(function() local u; return u[k] end))`:                                                    "false user_script:1: attempt to index local 'u' (a nil value)",
		`return all(pcall(function() t[0/0]=1 end))`:                                                                "false user_script:1: table index is NaN",
		`setmetatable(t, {__index=function() error('no', 2) end}) return all(pcall(function() return t[k] end))`:    "false user_script:1: no",
		`return all(pcall(tostring, setmetatable(t, {__tostring=tostring})))`:                                       "false C stack overflow",
		`return all(#"\255\\300\0300", #[[\300]], #'\'"') -- "\300"`:                                                "7 4 2",
	}
	for text, want := range cases {
		var got string
		if size := testkit.AllocatedBy(func() { got = evaluate(prelude + text) }); got != want || size > 32<<20 {
			t.Errorf("%s\n got %q in %d bytes\nwant %q", text, got, size, want)
		}
	}
	t.Run("Redis agrees", func(t *testing.T) {
		redis := testkit.Connect(t, testkit.RunRedis(t).Addr)
		for text, want := range cases {
			if got := redis.Must("EVAL", prelude+text, "0").Text; got != want {
				t.Errorf("%s\n got %q\nwant %q", text, got, want)
			}
		}
	})
}

func TestExcessNestingIsRefusedBeforeParsing(t *testing.T) {
	for _, level := range []string{"{", "(", "- ", "not ", "a..", "2^", "function() return "} {
		text, got := "return "+strings.Repeat(level, 200_000), ""
		if size := testkit.AllocatedBy(func() { got = evaluate(text) }); !strings.Contains(got, "too many syntax levels") || size > 16<<20 {
			t.Errorf("%q: %s, in %d bytes", level, got, size)
		}
	}
}

func TestWhatCannotBeCompiledIsAnError(t *testing.T) {
	for text, want := range map[string]string{
		`return "\300"`:       "escape sequence too large",
		`return 'a\'\\\256b'`: "escape sequence too large",
	} {
		if got := evaluate(text); !strings.Contains(got, want) {
			t.Errorf("%.40s: got %q, want %q", text, got, want)
		}
	}
}
