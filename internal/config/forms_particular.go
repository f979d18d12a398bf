package config

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
)

// The forms that only one or two settings have.

// matches compiles its pattern only when a value is given.
func matches(pattern string) func(string) bool {
	return func(value string) bool { return regexp.MustCompile(pattern).MatchString(value) }
}

// numberIn is for a value that a form of numbers has read.
func numberIn(value string) int64 {
	n, _ := strconv.ParseInt(value, 10, 64)
	return n
}

func frequency() form {
	return between(0, math.MaxInt32).then(func(_ *Settings, value string) (string, error) {
		return fmt.Sprint(min(max(numberIn(value), 1), 500)), nil
	})
}

func sliceSize() form {
	isPower := func(value string) bool { return bits.OnesCount64(uint64(numberIn(value))) == 1 }
	return between(256, 65536).where(isPower, "array-slice-size must be a power of two")
}

const defaultSparseLeast, defaultSparseMost = "5", "10"

func sparseLeast() form {
	return between(0, 256).then(func(s *Settings, value string) (string, error) {
		if most := numberIn(s.keptOr("array-sparse-kmax", defaultSparseMost)); most != 0 && numberIn(value) >= most {
			return "", errors.New("array-sparse-kmin must be less than array-sparse-kmax")
		}
		return value, nil
	})
}

func sparseMost() form {
	return between(0, 256).then(func(s *Settings, value string) (string, error) {
		if least := numberIn(s.keptOr("array-sparse-kmin", defaultSparseLeast)); value != "0" && numberIn(value) <= least {
			return "", errors.New("array-sparse-kmax must be greater than array-sparse-kmin when non-zero")
		}
		return value, nil
	})
}

func sizeOrPercent() form {
	return form{read: func(s *Settings, value string) (string, error) {
		if !matches(`^[0-9]+%$`)(value) {
			value, err := size(0).read(s, value)
			if err != nil {
				return "", errors.New("argument must be a memory or percent value")
			}
			return value, nil
		}
		switch percent := numberIn(strings.TrimSuffix(value, "%")); {
		case percent > 100:
			return "", errors.New("percentage argument must be less or equal to 100")
		case percent == 0:
			return "0", nil
		}
		return value, nil
	}}
}

// sizeOrUnlimited takes -1 for no limit.
func sizeOrUnlimited() form {
	return form{kind: numberKind, read: func(s *Settings, value string) (string, error) {
		if matches(`^-[0-9]+$`)(value) {
			return atLeast(-1).read(s, value)
		}
		return size(0).read(s, value)
	}}
}

func killScores() form {
	return form{manyWords: true, read: func(_ *Settings, value string) (string, error) {
		scores := strings.SplitN(value, " ", 4)
		if len(scores) != 3 {
			return "", errors.New("wrong number of arguments")
		}
		for i, word := range scores {
			score, err := strconv.Atoi(word)
			if err != nil || score < -2000 || score > 2000 {
				return "", redisError("Invalid oom-score-adj-values, elements must be between -2000 and 2000.")
			}
			scores[i] = strconv.Itoa(score)
		}
		return strings.Join(scores, " "), nil
	}}
}

func titleTemplate() form {
	const variables = "title|listen-addr|server-mode|port|tls-port|unixsocket|config-file"
	const refusal = "template format is invalid or contains unknown variables"
	return anyText().where(matches(`[^ ]`), refusal).where(matches(`^([^{]|\{\{|\{(`+variables+`)\})*$`), refusal)
}

// byteOrderLocale is the locales in which strings compare as they always do here.
func byteOrderLocale() form {
	return anyText().where(matches(`^(|POSIX|C|C\.(?i:utf-?8))$`), "Invalid locale name")
}

const errHostName = "Hostnames may only contain alphanumeric characters, hyphens or dots"

func isHostName(value string) bool { return matches(`^[A-Za-z0-9.-]*$`)(value) }

func hostName() form {
	isShort := func(value string) bool { return len(value) < 256 }
	return anyText().where(isShort, "Hostnames must be less than 256 characters").where(isHostName, errHostName)
}

func hostNameOrAddress() form {
	isShort := func(value string) bool { return len(value) < 46 }
	isEither := func(value string) bool { return isHostName(value) || isAddress(netip.Addr.IsValid)(value) }
	return anyText().where(isShort, "Hostnames for cluster-announce-ip must be less than 46 characters").where(isEither, errHostName)
}

func nodeName() form {
	return anyText().where(matches("^([\\w./`-]|[^[:ascii:]])*$"), "Announced human node name contained invalid character")
}

// isAddress also takes the empty value, which is no address.
func isAddress(inFamily func(netip.Addr) bool) func(string) bool {
	return func(value string) bool {
		address, err := netip.ParseAddr(value)
		return value == "" || err == nil && inFamily(address)
	}
}
