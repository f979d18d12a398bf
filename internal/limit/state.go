package limit

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/cellserver/cellserver/internal/util/number"
)

// A state is "CL", the algorithm's letter, the version, and varints.
const (
	statePrefix  = "CL"
	stateVersion = 1
	headerSize   = len(statePrefix) + 2
)

var errNoState = errors.New("holds a string that is not a limiter's state")

func hasHeader(state []byte, a Algorithm) bool {
	return len(state) >= headerSize && string(state[:len(statePrefix)]) == statePrefix && state[2] == byte(a) && state[3] == stateVersion
}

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

// checkHeader returns nil for a state that the algorithm can read, or a missing one.
func (kind *descriptor) checkHeader(state []byte) error {
	a := kind.tag
	if state == nil || hasHeader(state, a) {
		return nil
	}
	switch _, throttled := throttleState(state); {
	case throttled && kind.adoptsThrottle:
		return nil
	case throttled:
		return fmt.Errorf("holds a limiter of CL.THROTTLE, which only BUCKET adopts, not %v", a)
	case len(state) < headerSize || string(state[:len(statePrefix)]) != statePrefix || Algorithm(state[2]).descriptor() == nil:
		return errNoState
	case Algorithm(state[2]) != a:
		return fmt.Errorf("holds a %v limiter, not %v", Algorithm(state[2]), a)
	}
	return fmt.Errorf("holds a limiter's state of the unknown version %d", state[3])
}

// readNumbers fills the start of numbers, none of which is negative, and returns
// how many it read. It stops before a malformed one.
func readNumbers(data []byte, numbers []int64) (count int, rest []byte) {
	for ; count < len(numbers) && len(data) > 0; count++ {
		n, size := binary.Uvarint(data)
		if size <= 0 || n > math.MaxInt64 {
			break
		}
		numbers[count], data = int64(n), data[size:]
	}
	return count, data
}

// readState reads all that follows the header, and returns how many numbers it has.
func readState(state []byte, numbers []int64) (count int, err error) {
	count, rest := readNumbers(state[headerSize:], numbers)
	if len(rest) > 0 {
		return 0, errNoState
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
