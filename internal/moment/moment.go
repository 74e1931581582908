// Package moment has min and max for times, which the built-in ones do not take.
package moment

import "time"

// Earlier returns the earlier time, or a if they are equal.
func Earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

// Later returns the later time, or a if they are equal.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
