package limiter

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/cellserver/cellserver/internal/number"
)

// A state is "CL", the algorithm's letter, the version, and varints.
const (
	statePrefix  = "CL"
	stateVersion = 1
	headerSize   = len(statePrefix) + 2
)

var errNoState = errors.New("holds a string that is not a limiter's state")

func appendState(dst []byte, a Algorithm, numbers ...int64) []byte {
	dst = append(dst, statePrefix[0], statePrefix[1], byte(a), stateVersion)
	return appendNumbers(dst, numbers)
}

func appendNumbers(dst []byte, numbers []int64) []byte {
	for _, n := range numbers {
		dst = binary.AppendUvarint(dst, uint64(n))
	}
	return dst
}

// readState fills the start of numbers, none of which is negative, and returns how many there are.
func readState(state []byte, a Algorithm, numbers []int64) (count int, err error) {
	if len(state) < headerSize || string(state[:len(statePrefix)]) != statePrefix || Algorithm(state[2]).String() == "" {
		if _, ok := throttleState(state); ok {
			return 0, fmt.Errorf("holds a limiter of CL.THROTTLE, which only BUCKET adopts, not %v", a)
		}
		return 0, errNoState
	}
	if held := Algorithm(state[2]); held != a {
		return 0, fmt.Errorf("holds a %v limiter, not %v", held, a)
	}
	if state[3] != stateVersion {
		return 0, fmt.Errorf("holds a limiter's state of the unknown version %d", state[3])
	}
	for rest := state[headerSize:]; len(rest) > 0; count++ {
		n, size := binary.Uvarint(rest)
		if size <= 0 || n > math.MaxInt64 || count == len(numbers) {
			return 0, errNoState
		}
		numbers[count], rest = int64(n), rest[size:]
	}
	return count, nil
}

// throttleState reads what CL.THROTTLE stores. A shorter number is somebody's counter.
func throttleState(state []byte) (fullAt int64, ok bool) {
	const digits = 19
	if len(state) != digits {
		return 0, false
	}
	fullAt, ok = number.ParseInt(state)
	return fullAt, ok && fullAt > 0
}
