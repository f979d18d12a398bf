package hyperloglog

import "slices"

// A Union is the registers of any number of sketches together. The zero value has none.
type Union struct {
	ranks    [registerCount]uint8
	anyDense bool
}

// Include adds the elements of a sketch. After an error the union is of no use.
func (u *Union) Include(s Sketch) error {
	if !s.IsDense() {
		return u.includeSparse(s)
	}
	u.anyDense = true
	for first := 0; first < registerCount; first += 4 {
		_, value, _ := s.group(first)
		ranks := u.ranks[first:][:4]
		for i, rank := range ranks {
			ranks[i] = max(rank, uint8(value&registerMask))
			value >>= registerBits
		}
	}
	return nil
}

func (u *Union) includeSparse(s Sketch) error {
	return s.eachRun(func(firstIndex int, r run) {
		if r.rank == 0 {
			return
		}
		for index := firstIndex; index < firstIndex+r.length; index++ {
			u.ranks[index] = max(u.ranks[index], r.rank)
		}
	})
}

// Onto returns a copy of a sketch that the union includes, with all the union's elements.
// It is dense if any of the sketches was, or if it would grow past maxSparse bytes.
func (u *Union) Onto(s Sketch, maxSparse int64) (merged Sketch, err error) {
	if u.anyDense {
		merged = u.dense(s)
		merged.forgetCount()
		return merged, nil
	}
	merged = slices.Clone(s)
	merged.forgetCount()
	for index, rank := range &u.ranks {
		if rank == 0 {
			continue
		}
		merged, err = merged.raise(index, rank, maxSparse)
		if err != nil {
			return nil, err
		}
	}
	return merged, nil
}

// dense returns the registers behind the header of another sketch.
func (u *Union) dense(header Sketch) Sketch {
	s := make(Sketch, denseSize)
	copy(s, header[:headerSize])
	s[formAt] = denseForm
	for index, rank := range &u.ranks {
		s.setRegister(index, rank)
	}
	return s
}
