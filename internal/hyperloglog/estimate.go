package hyperloglog

import "math"

// A histogram says how many registers have each rank.
type histogram [registerMask + 1]int

// Count estimates the number of elements.
func (u *Union) Count() int64 {
	var withRank histogram
	for _, rank := range &u.ranks {
		withRank[rank&registerMask]++
	}
	return withRank.estimate()
}

// Count estimates the number of elements from the registers, whatever the header says.
func (s Sketch) Count() (int64, error) {
	var withRank histogram
	if s.IsDense() {
		for index := range registerCount {
			withRank[s.register(index)]++
		}
		return withRank.estimate(), nil
	}
	err := s.eachRun(func(_ int, r run) { withRank[r.rank] += r.length })
	return withRank.estimate(), err
}

// estimate is the improved estimator of Otmar Ertl's "New cardinality estimation algorithms for HyperLogLog
// sketches" (2017). Products are converted before they are added, so that no processor fuses the two and rounds differently.
func (withRank *histogram) estimate() int64 {
	const m = float64(registerCount)
	sum := float64(m * tau(1-float64(withRank[rankBits+1])/m))
	for rank := rankBits; rank > 0; rank-- {
		sum = (sum + float64(withRank[rank])) / 2
	}
	sum += float64(m * sigma(float64(withRank[0])/m))
	estimate := math.Round(m * m / (2 * math.Ln2) / sum)
	if estimate >= 1<<63 {
		return math.MaxInt64 // only of registers that were written by hand
	}
	return int64(estimate)
}

// sigma corrects for the share x of registers that are still zero.
func sigma(x float64) float64 {
	if x == 1 {
		return math.Inf(1)
	}
	sum := x
	for weight := 1.0; ; weight *= 2 {
		x *= x
		next := sum + float64(x*weight)
		if next == sum {
			return sum
		}
		sum = next
	}
}

// tau corrects for the registers that are full, x being the share of the others.
func tau(x float64) float64 {
	if x == 0 || x == 1 {
		return 0
	}
	sum := 1 - x
	for weight := 0.5; ; weight /= 2 {
		x = math.Sqrt(x)
		next := sum - float64((1-x)*(1-x)*weight)
		if next == sum {
			return sum / 3
		}
		sum = next
	}
}
