package config

import (
	"regexp"

	"github.com/spf13/pflag"
)

var password = regexp.MustCompile(`^(\w+://)?[^/:@\s]*:(?:[^/].*)@[^@]+$|[?&]password=.`)

// HoldsPassword reports whether a value is an address with a password in it.
func HoldsPassword(value string) bool { return password.MatchString(value) }

// ExposedPasswords returns a warning for each setting that holds a password. Call it before Apply,
// when the only settings made are those that a process list shows.
func ExposedPasswords(flags *pflag.FlagSet) (warnings []string) {
	flags.Visit(func(flag *pflag.Flag) {
		if flags.Lookup(flag.Name+"-password-file") != nil && HoldsPassword(flag.Value.String()) {
			warnings = append(warnings, "other users can read the password in --"+flag.Name+" from the process list: put it in a file, and name that with --"+flag.Name+"-password-file")
		}
	})
	return warnings
}
