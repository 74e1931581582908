package framing

import (
	"fmt"
	"sync"
	"time"
	_ "time/tzdata" // Workers must know every collector's zone, whatever their host has installed.

	"github.com/inquest-hpc/inquest/schemas/wire"
)

// Stamp is a wall-clock reading with no zone. Year is 0 when the text gave none.
type Stamp struct {
	Year, Month, Day, Hour, Minute int
	// Micros is the time within the minute.
	Micros int64
}

// Valid reports whether the date and time exist, in the stamp's year or else in a leap year.
func (s Stamp) Valid() bool {
	return s.Month >= 1 && s.Month <= 12 && s.Day >= 1 && s.Day <= daysIn(s.Year, s.Month) &&
		uint(s.Hour) < 24 && uint(s.Minute) < 60 && uint64(s.Micros) < 61e6
}

func daysIn(year, month int) int {
	if month == 2 && year%4 == 0 && (year%100 != 0 || year%400 == 0) {
		return 29
	}
	return int("\x1f\x1c\x1f\x1e\x1f\x1e\x1f\x1f\x1e\x1f\x1e\x1f"[month-1])
}

// In returns the start of the stamp's minute in this year and zone.
func (s Stamp) In(year int, zone *time.Location) time.Time {
	return time.Date(year, time.Month(s.Month), s.Day, s.Hour, s.Minute, 0, 0, zone)
}

// Latest returns the last time that s can mean without being after limit.
func (s Stamp) Latest(limit time.Time, zone *time.Location) time.Time {
	for year := limit.In(zone).Year(); ; year-- {
		if t := s.In(year, zone); s.Day <= daysIn(year, s.Month) && !t.After(limit) {
			return t
		}
	}
}

// Clock turns a stream's stamps into instants, reading each in the light of the one before.
// Its whole state is that stamp's minute, so the result does not depend on where chunks are cut.
type Clock struct {
	zone   *time.Location
	minute time.Time
	last   Stamp
}

// NewClock returns a clock that stands at the header's anchor, in its zone.
func NewClock(header *wire.Header) (Clock, error) {
	zone, err := LoadZone(header.Zone)
	anchor := header.Anchor
	if anchor.IsZero() {
		anchor = header.ReadAt
	}
	return Clock{zone: zone, minute: anchor.Truncate(time.Minute)}, err
}

// Micros returns the instant of a valid stamp, in microseconds since 1970, and moves the clock there.
func (c *Clock) Micros(s Stamp) int64 {
	within := s.Micros
	if s.Micros = 0; s != c.last {
		c.minute, c.last = c.pickInDoubledHour(c.pickYear(s)), s
	}
	return c.minute.UnixMicro() + within
}

// Set moves the clock to an instant that a line stated in full.
func (c *Clock) Set(micros int64) {
	c.minute, c.last = time.UnixMicro(micros-micros%60e6), Stamp{}
}

// pickYear takes the year nearest the stamp before, which undoes a stray line's effect on the next.
func (c *Clock) pickYear(s Stamp) time.Time {
	if s.Year != 0 {
		return s.In(s.Year, c.zone)
	}
	previous := c.minute.In(c.zone)
	const halfYear, month = 183 * 24 * time.Hour, 31 * 24 * time.Hour
	t := s.Latest(previous.Add(halfYear), c.zone)
	// A log that goes from March to December was quiet; it did not run backwards. After a clock
	// that was reset to 1 January, though, going back is right.
	sameYear := previous.Year()
	if t.Year() == sameYear-1 && previous.Sub(t) > month && previous.YearDay() > 1 && s.Day <= daysIn(sameYear, s.Month) {
		return s.In(sameYear, c.zone)
	}
	return t
}

// pickInDoubledHour takes the earlier reading of an hour that occurs twice, unless the stream
// has already passed it.
func (c *Clock) pickInDoubledHour(t time.Time) time.Time {
	const skew = 5 * time.Minute
	_, before := t.Add(-3 * time.Hour).Zone()
	_, after := t.Add(3 * time.Hour).Zone()
	if before <= after {
		return t
	}
	shift := time.Duration(before-after) * time.Second
	sameReading := func(u time.Time) bool { return u.Hour() == t.Hour() && u.Minute() == t.Minute() }
	early, late := t, t.Add(shift)
	if !sameReading(late) {
		if early, late = t.Add(-shift), t; !sameReading(early) {
			return t
		}
	}
	if early.Before(c.minute.Add(-skew)) {
		return late
	}
	return early
}

var zones sync.Map // Zone name to *time.Location: loading one reads a file.

// LoadZone reads a header's Zone: an IANA name, an offset such as "+02:00", or empty for UTC.
func LoadZone(name string) (*time.Location, error) {
	if cached, ok := zones.Load(name); ok {
		return cached.(*time.Location), nil
	}
	zone, err := time.LoadLocation(name)
	if t, offsetErr := time.Parse("-07:00", name); offsetErr == nil {
		_, offset := t.Zone()
		zone, err = time.FixedZone(name, offset), nil
	}
	// "Local" would mean the worker's zone, not the reader's.
	if err != nil || name == "Local" {
		return time.UTC, fmt.Errorf("unknown time zone %q: give a name such as Europe/Berlin or an offset such as +02:00", name)
	}
	zones.Store(name, zone)
	return zone, nil
}
