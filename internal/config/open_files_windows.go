package config

import "math"

func openFileLimit() int64 { return math.MaxInt64 }
