package bloom_test

import (
	"fmt"
	"log"

	"github.com/cellserver/cellserver/bloom"
)

func Example() {
	const maxSize = 1 << 20
	seen, err := bloom.New(bloom.Params{ErrorRate: 0.01, Capacity: 100, Expansion: 2}, maxSize)
	if err != nil {
		log.Fatal(err)
	}
	for _, user := range []string{"user1", "user2", "user1"} {
		isNew, err := seen.Add([]byte(user), maxSize)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(user, isNew)
	}
	fmt.Println(seen.Exists([]byte("user3")), seen.Count(), seen.Size())
	// Output:
	// user1 true
	// user2 true
	// user1 false
	// false 2 240
}
