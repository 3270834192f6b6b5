package parallel_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/ingot/ingot/internal/host/parallel"
)

func TestEachVisitsEveryIndexOnce(t *testing.T) {
	for _, n := range []int{0, 1, 1000} {
		visits := make([]int, n)
		err := parallel.Each(n, func(i int) error { visits[i]++; return nil })
		if err != nil || !slices.Equal(visits, slices.Repeat([]int{1}, n)) {
			t.Errorf("%d indexes: %v, %v", n, visits, err)
		}
	}
}

func TestEachEndsAtAFailure(t *testing.T) {
	failure := errors.New("no room")
	if err := parallel.Each(1<<40, func(int) error { return failure }); !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
}
