package collector

import (
	"errors"
	"net"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/pflag"
)

// byConvention is the value of a bare --node-from-path.
const byConvention = "true"

// NodeFromPathFlag declares --node-from-path, whose value NodeFromPath reads.
func NodeFromPathFlag(flags *pflag.FlagSet, value *string) {
	flags.StringVar(value, "node-from-path", "", "take the node of lines that name no host from their file's path, "+
		"as in cn01/dmesg.txt or cn01.log; with =`REGEXP`, from its first group")
	flags.Lookup("node-from-path").NoOptDefVal = byConvention
}

// NodeFromPath returns what finds a node's name in a path, or "" if there is none.
// It returns nil if the setting is off.
func NodeFromPath(setting string) (func(path string) string, error) {
	switch setting {
	case "", "false":
		return nil, nil
	case byConvention:
		return conventionalNode, nil
	}
	pattern, err := regexp.Compile(setting)
	if err != nil || pattern.NumSubexp() == 0 {
		return nil, errors.New("--node-from-path= needs a regular expression with a group, such as 'hosts/([^/]+)/'")
	}
	return func(path string) string {
		if groups := pattern.FindStringSubmatch(path); groups != nil {
			return groups[1]
		}
		return ""
	}, nil
}

const fileKinds = `dmesg|kern|kernel|kmsg|messages|syslog|journal|console|mmfs|fabricmanager|slurmd|logs?|txt|out|iso|latest|previous|gz|xz|zst|bz2|tar|tgz|var|adm|ras`

// pathNoise matches a kind of file, a date or a rotation number at either end of a name, but not
// a number after a hyphen, as in node-12.
var pathNoise = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(` + fileKinds + `)([-_.]|$)|[-_.](` + fileKinds + `|\d{8,}|\d{4}-\d\d-\d\d)$|\.\d+$|^[\d_-]+$`)
})

// conventionalNode takes the last part of a path that says more than what kind of file it is.
func conventionalNode(path string) string {
	for _, part := range slices.Backward(strings.Split(filepath.ToSlash(path), "/")) {
		for net.ParseIP(part) == nil && pathNoise().MatchString(part) {
			part = pathNoise().ReplaceAllString(part, "")
		}
		if part != "" {
			return part
		}
	}
	return ""
}
