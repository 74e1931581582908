package sim

import (
	"math"
	"math/rand/v2"
	"time"
)

const day = 24 * time.Hour

// dice is a seeded source of the distributions that the simulator draws from.
type dice struct{ *rand.Rand }

// newDice gives each stream its own sequence, so that more chatter does not change which jobs die.
func newDice(seed, stream uint64) dice { return dice{rand.New(rand.NewPCG(seed, stream))} }

func (d dice) chance(p float64) bool { return d.Float64() < p }

func (d dice) uniform(low, high float64) float64 { return low + (high-low)*d.Float64() }

// between includes both ends.
func (d dice) between(low, high int) int { return low + d.IntN(high-low+1) }

func (d dice) span(low, high time.Duration) time.Duration {
	return time.Duration(d.uniform(float64(low), float64(high)))
}

// wait is the time to the next arrival of a Poisson process.
func (d dice) wait(mean time.Duration) time.Duration {
	return time.Duration(min(d.ExpFloat64()*float64(mean), float64(10000*day)))
}

func (d dice) logNormal(median time.Duration, sigma float64) time.Duration {
	return time.Duration(float64(median) * math.Exp(sigma*d.NormFloat64()))
}

func pick[T any](d dice, choices []T) T { return choices[d.IntN(len(choices))] }

func pickWeighted[T any](d dice, choices []T, weight func(T) float64) T {
	total := 0.0
	for _, choice := range choices {
		total += weight(choice)
	}
	left := d.Float64() * total
	for _, choice := range choices {
		if left -= weight(choice); left < 0 {
			return choice
		}
	}
	return choices[len(choices)-1]
}
