package lualib

import (
	"math"
	"math/rand/v2"

	lua "github.com/yuin/gopher-lua"
)

const radiansPerDegree = math.Pi / 180

func newMath(L *lua.LState, random *generator) *lua.LTable {
	library := newLibrary(L, functions{
		"abs":        unary(math.Abs),
		"acos":       unary(math.Acos),
		"asin":       unary(math.Asin),
		"atan":       unary(math.Atan),
		"atan2":      binary(math.Atan2),
		"ceil":       unary(math.Ceil),
		"cos":        unary(signedNaN(math.Cos)),
		"cosh":       unary(math.Cosh),
		"deg":        unary(func(x float64) float64 { return x / radiansPerDegree }),
		"exp":        unary(math.Exp),
		"floor":      unary(math.Floor),
		"fmod":       binary(fmod),
		"frexp":      mathFrexp,
		"ldexp":      func(L *lua.LState) int { return returnNumber(L, math.Ldexp(numberArg(L, 1), IntArg(L, 2))) },
		"log":        unary(math.Log),
		"log10":      unary(log10),
		"max":        extreme(func(x, best float64) bool { return x > best }),
		"min":        extreme(func(x, best float64) bool { return x < best }),
		"modf":       mathModf,
		"pow":        binary(pow),
		"rad":        unary(func(x float64) float64 { return x * radiansPerDegree }),
		"random":     random.draw,
		"randomseed": random.seed,
		"sin":        unary(signedNaN(math.Sin)),
		"sinh":       unary(math.Sinh),
		"sqrt":       unary(signedNaN(math.Sqrt)),
		"tan":        unary(signedNaN(math.Tan)),
		"tanh":       unary(math.Tanh),
	})
	library.RawSetString("mod", library.RawGetString("fmod"))
	library.RawSetString("huge", lua.LNumber(math.Inf(1)))
	library.RawSetString("pi", lua.LNumber(math.Pi))
	return library
}

func unary(f func(float64) float64) lua.LGFunction {
	return func(L *lua.LState) int { return returnNumber(L, f(numberArg(L, 1))) }
}

func binary(f func(x, y float64) float64) lua.LGFunction {
	return func(L *lua.LState) int { return returnNumber(L, f(numberArg(L, 1), numberArg(L, 2))) }
}

func extreme(better func(x, best float64) bool) lua.LGFunction {
	return func(L *lua.LState) int {
		best := numberArg(L, 1)
		for n := 2; n <= L.GetTop(); n++ {
			if x := numberArg(L, n); better(x, best) {
				best = x
			}
		}
		return returnNumber(L, best)
	}
}

// withSignedNaN makes the result of an invalid operation print as "-nan", as it does on x86-64.
func withSignedNaN(result float64) float64 {
	if math.IsNaN(result) {
		return math.Copysign(result, -1)
	}
	return result
}

func signedNaN(f func(float64) float64) func(float64) float64 {
	return func(x float64) float64 { return withSignedNaN(f(x)) }
}

func fmod(x, y float64) float64 { return withSignedNaN(math.Mod(x, y)) }

// pow and log10 are exact for powers of ten, as C's are and Go's are not.
func pow(x, y float64) float64 {
	if x == 10 && y == math.Trunc(y) && math.Abs(y) < 400 {
		f, _ := ParseNumber("1e" + NumberText(y))
		return f
	}
	return withSignedNaN(math.Pow(x, y))
}

func log10(x float64) float64 {
	result := math.Log10(x)
	if whole := math.Round(result); math.Abs(result-whole) < 1e-9 && pow(10, whole) == x {
		return whole
	}
	return result
}

func mathFrexp(L *lua.LState) int {
	fraction, exponent := math.Frexp(numberArg(L, 1))
	return returnNumber(L, fraction) + returnNumber(L, exponent)
}

func mathModf(L *lua.LState) int {
	whole, fraction := math.Modf(numberArg(L, 1))
	if math.IsInf(whole, 0) {
		fraction = math.Copysign(0, whole)
	}
	return returnNumber(L, whole) + returnNumber(L, fraction)
}

// generator gives Redis's sequence, that of POSIX lrand48, once a script has chosen a seed.
// Until then it is unpredictable: with a fixed start, scripts would all draw the same numbers.
type generator struct {
	state  uint64
	seeded bool
}

func (g *generator) seed(L *lua.LState) int {
	*g = generator{state: uint64(uint32(IntArg(L, 1)))<<16 | 0x330e, seeded: true}
	return 0
}

func (g *generator) fraction() float64 {
	if !g.seeded {
		return float64(rand.Int32N(math.MaxInt32)) / math.MaxInt32
	}
	g.state = (g.state*0x5deece66d + 0xb) % (1 << 48)
	return float64(g.state>>17%math.MaxInt32) / math.MaxInt32
}

func (g *generator) draw(L *lua.LState) int {
	fraction, low := g.fraction(), 1
	switch L.GetTop() {
	case 0:
		return returnNumber(L, fraction)
	case 1:
	case 2:
		low = IntArg(L, 1)
	default:
		raise(L, "wrong number of arguments")
	}
	high := IntArg(L, L.GetTop())
	if low > high {
		ArgumentError(L, L.GetTop(), "interval is empty")
	}
	return returnNumber(L, math.Floor(fraction*float64(int32(high-low+1)))+float64(low))
}
