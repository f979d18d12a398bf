package lualib

import (
	"math"
	"math/rand/v2"

	"github.com/cellserver/cellserver/internal/script/libc"
	"github.com/cellserver/cellserver/internal/script/lua"
)

const radiansPerDegree = math.Pi / 180

func newMath(L *lua.State, random *generator) *lua.Table {
	library := NewLibrary(L, Functions{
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
		"fmod":       binary(libc.Fmod),
		"frexp":      mathFrexp,
		"ldexp":      func(L *lua.State) int { return returnNumber(L, math.Ldexp(L.NumberArg(1), L.IntArg(2))) },
		"log":        unary(math.Log),
		"log10":      unary(log10),
		"max":        extreme(func(x, best float64) bool { return x > best }),
		"min":        extreme(func(x, best float64) bool { return x < best }),
		"modf":       mathModf,
		"pow":        binary(libc.Pow),
		"rad":        unary(func(x float64) float64 { return x * radiansPerDegree }),
		"random":     random.draw,
		"randomseed": random.seed,
		"sin":        unary(signedNaN(math.Sin)),
		"sinh":       unary(math.Sinh),
		"sqrt":       unary(signedNaN(math.Sqrt)),
		"tan":        unary(signedNaN(math.Tan)),
		"tanh":       unary(math.Tanh),
	})
	Define(L, library, "mod", library.Get(lua.String("fmod")))
	Define(L, library, "huge", lua.Number(math.Inf(1)))
	Define(L, library, "pi", lua.Number(math.Pi))
	return library
}

func unary(f func(float64) float64) lua.GoFunction {
	return func(L *lua.State) int { return returnNumber(L, f(L.NumberArg(1))) }
}

// binary complains of the second argument first, as Redis's usual builds do.
func binary(f func(x, y float64) float64) lua.GoFunction {
	return func(L *lua.State) int {
		y := L.NumberArg(2)
		return returnNumber(L, f(L.NumberArg(1), y))
	}
}

func extreme(better func(x, best float64) bool) lua.GoFunction {
	return func(L *lua.State) int {
		best := L.NumberArg(1)
		for n := 2; n <= L.Top(); n++ {
			if x := L.NumberArg(n); better(x, best) {
				best = x
			}
		}
		return returnNumber(L, best)
	}
}

func signedNaN(f func(float64) float64) func(float64) float64 {
	return func(x float64) float64 { return libc.WithSignedNaN(f(x)) }
}

// log10 is exact for powers of ten, as C's is and Go's is not.
func log10(x float64) float64 {
	result := math.Log10(x)
	if whole := math.Round(result); math.Abs(result-whole) < 1e-9 && libc.Pow(10, whole) == x {
		return whole
	}
	return result
}

func mathFrexp(L *lua.State) int {
	fraction, exponent := math.Frexp(L.NumberArg(1))
	return returnNumber(L, fraction) + returnNumber(L, exponent)
}

func mathModf(L *lua.State) int {
	whole, fraction := math.Modf(L.NumberArg(1))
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

func (g *generator) seed(L *lua.State) int {
	*g = generator{state: uint64(uint32(L.IntArg(1)))<<16 | 0x330e, seeded: true}
	return 0
}

func (g *generator) fraction() float64 {
	if !g.seeded {
		return float64(rand.Int32N(math.MaxInt32)) / math.MaxInt32
	}
	g.state = (g.state*0x5deece66d + 0xb) % (1 << 48)
	return float64(g.state>>17%math.MaxInt32) / math.MaxInt32
}

func (g *generator) draw(L *lua.State) int {
	fraction, low := g.fraction(), 1
	switch L.Top() {
	case 0:
		return returnNumber(L, fraction)
	case 1:
	case 2:
		low = L.IntArg(1)
	default:
		L.Raise("wrong number of arguments")
	}
	high := L.IntArg(L.Top())
	if low > high {
		L.ArgumentError(L.Top(), "interval is empty")
	}
	return returnNumber(L, math.Floor(fraction*float64(int32(high-low+1)))+float64(low))
}
